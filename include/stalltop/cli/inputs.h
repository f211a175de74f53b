/* Keeps an output from taking the place of a file that the same run reads. */
#ifndef STALLTOP_CLI_INPUTS_H
#define STALLTOP_CLI_INPUTS_H

#include "stalltop/cli/command.h"

/* Fails if `output`, which may be NULL, is `input` under any name. Only regular files count. */
int inputs_check_one(const char *output, const char *input, struct error *err);

/* The same for all that the run reads: the files that are named, standard input, the configuration,
 * and a launched command with its arguments. */
int inputs_check(const struct invocation *call, const char *output, struct error *err);

/* Whether two outputs are one file, which would keep only one of them. They may share a terminal or
 * a pipe. */
bool inputs_are_one_file(const char *one, const char *other);

#endif
