/* The scanner's use of procps, whose library changed completely from release 3.3 to 4. */
#ifndef STALLTOP_PROC_PROCPS_H
#define STALLTOP_PROC_PROCPS_H

#include "stalltop/proc/scanner.h"

#define PROCLIB_MAX_PIDS 255

struct proclib;

/* Returns 0 or -errno. */
int proclib_open(struct proclib **library);
void proclib_close(struct proclib *library); /* Accepts NULL. */

/* Like scanner_describe(), for at most PROCLIB_MAX_PIDS. Bytes of a name
 * that are beyond ASCII may have become '?'. */
void proclib_describe(struct proclib *library, const pid_t *pids, size_t count,
		      description_handler *handler, void *context);

#endif
