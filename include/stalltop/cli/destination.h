/* Checks and opens the files that the user names for output. An output must not follow a link that
 * another user has planted, or overwrite a file that the same run reads. */
#ifndef STALLTOP_CLI_DESTINATION_H
#define STALLTOP_CLI_DESTINATION_H

#include "stalltop/cli/command.h"

/* Resolves the symbolic links in `path`, which need not exist. A link in /proc is kept, as only the
 * kernel can follow it. Returns NULL if another user has planted the file or a link on the way. The
 * message does not name `path`. */
const char *destination_find(struct arena *arena, const char *path, struct error *err);

/* Resolves `path`. For a regular file or a new one, sets `*target` to the path to replace, which
 * the caller frees, and `*fd` to -1. Opens anything else for writing, and leaves `*target` NULL: a
 * pipe, a device, or a file that is already open, such as /dev/stdout. */
int destination_open(const char *path, int *fd, char **target, struct error *err);

/* Puts "cannot write to PATH" before the message, and returns the error's code. */
int destination_blame(const char *path, struct error *err);

/* Fails if `output`, which may be NULL, is `input` under any name. Only regular files count. */
int destination_check_input(const char *output, const char *input, struct error *err);

/* Checks `output` against all that the run reads: the named files, standard input, the
 * configuration, and a launched command with its arguments. */
int destination_check_inputs(const struct invocation *call, const char *output, struct error *err);

/* Returns whether two outputs would overwrite each other. They may share a terminal or a pipe. */
bool destination_is_same_file(const char *one, const char *other);

#endif
