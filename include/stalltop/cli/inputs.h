/* Keeps an output from taking the place of a file that the same run reads. */
#ifndef STALLTOP_CLI_INPUTS_H
#define STALLTOP_CLI_INPUTS_H

#include "stalltop/cli/config/setup.h"

/* Fails if `output`, which may be NULL, is `input` under any name. Only regular files count. */
int inputs_check_one(const char *output, const char *input, struct error *err);

/* The same for every output of the run and all that it reads: the files that are named, standard
 * input, the configuration, and a launched command with its arguments. */
int inputs_check(const struct setup *setup, const char *error_log, struct error *err);

#endif
