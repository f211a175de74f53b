/* File capabilities that override permissions. Whoever runs the program chooses the files that it
 * reads and writes, so these are in effect only for a few fixed paths. */
#ifndef STALLTOP_BASE_CAPABILITY_H
#define STALLTOP_BASE_CAPABILITY_H

#include <stdbool.h>

/* Before any thread starts. Does nothing unless exec has raised the privilege of someone who is not
 * root. False if they are still in effect. */
bool capability_set_aside(void);

/* Brings back what was set aside, or puts it away again, for the calling thread. Keeps errno. */
void capability_borrow(void);
void capability_return(void);

#endif
