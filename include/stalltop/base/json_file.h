/* A file that should hold one JSON object, with errors that say where it does not. */
#ifndef STALLTOP_BASE_JSON_FILE_H
#define STALLTOP_BASE_JSON_FILE_H

#include <json.h>

#include "stalltop/base/textfile.h"

/* Starts zeroed, apart from the name of `input`. */
struct json_file {
	struct textfile input;
	struct json_object *root;
};

/* "-" is standard input. Release it either way. */
int json_file_read(struct json_file *file, const char *path, size_t max_mib, struct error *err);
void json_file_release(struct json_file *file);

/* Puts the file's name before the message, and the first line that has `key`, or else line 1. */
int json_file_blame(const struct json_file *file, const char *key, struct error *err);

#endif
