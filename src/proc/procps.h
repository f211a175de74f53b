/* The part of the scanner that differs between procps 3.3 and 4, including scanner_free(). */
#ifndef STALLTOP_PROC_PROCPS_H
#define STALLTOP_PROC_PROCPS_H

#include "stalltop/proc/scanner.h"

#define SCANNER_BATCH_MAX 255

/* Returns 0 or -errno. In either case the scanner has to go to scanner_free(). */
int scanner_open(struct scanner **scanner);

/* Like scanner_describe(), for at most SCANNER_BATCH_MAX. Bytes of a name
 * that are beyond ASCII may have become '?'. */
void scanner_describe_batch(struct scanner *scanner, const pid_t *pids, size_t count,
			    description_handler *handler, void *context);

#endif
