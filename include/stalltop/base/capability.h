/* File capabilities that override permissions. Whoever runs the program chooses the files that it
 * reads and writes, so these are in effect only for a few fixed paths. */
#ifndef STALLTOP_BASE_CAPABILITY_H
#define STALLTOP_BASE_CAPABILITY_H

#include <stdbool.h>

/* Removes them from the effective set, if exec gave them to a user other than root. Call it before
 * any thread starts. Returns false if they are still in effect. */
bool capability_set_aside(void);

/* These restore them for the calling thread, and remove them again. The second keeps errno. */
void capability_borrow(void);
void capability_return(void);

#endif
