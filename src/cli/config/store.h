/* The one file that stalltop writes of a configuration. */
#ifndef STALLTOP_CLI_CONFIG_STORE_H
#define STALLTOP_CLI_CONFIG_STORE_H

#include "stalltop/error.h"

/* Its very bytes, or an empty text if there is no file. The caller frees it. NULL if the file
 * could not be written back as it is. */
char *store_read(const char *path, struct error *err);

/* Replaces the file at one stroke, or leaves it as it was. Makes the folder, follows a symbolic
 * link, and keeps the mode and the owner. */
int store_write(const char *path, const char *text, struct error *err);

#endif
