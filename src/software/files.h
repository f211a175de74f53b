/* The files that a process has mapped as code. */
#ifndef STALLTOP_SOFTWARE_FILES_H
#define STALLTOP_SOFTWARE_FILES_H

#include "stalltop/sampling/maps.h"
#include "stalltop/software/known.h"

/* Returns the software whose `files` match, or 0 if the mapping is not code from a file. */
software_mask files_match(const struct software_list *known, const struct mapping *mapping);

/* Returns the first code of the executable, or NULL. `tid` is a living thread of the process. */
const struct mapping *files_find_executable(const struct maps *maps, pid_t tid);

#endif
