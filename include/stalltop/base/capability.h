/* File capabilities that override permissions. Whoever runs the program chooses the files that it
 * reads and writes, so these are in effect only for a few fixed paths. */
#ifndef STALLTOP_BASE_CAPABILITY_H
#define STALLTOP_BASE_CAPABILITY_H

#include <stdbool.h>

/* Takes them out of effect. Call it before any thread starts. It does nothing unless exec has
 * raised the privilege of someone who is not root. Returns false if they are still in effect. */
bool capability_set_aside(void);

/* These raise and lower again what was set aside, for the calling thread. Lowering keeps errno. */
void capability_borrow(void);
void capability_return(void);

#endif
