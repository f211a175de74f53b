/* How much more memory this process can touch without being swapped out or killed. */
#ifndef STALLTOP_VERIFY_HEADROOM_H
#define STALLTOP_VERIFY_HEADROOM_H

#include <stdint.h>

/* The least that the machine and the process's cgroups have left. */
uint64_t headroom_bytes(void);

#endif
