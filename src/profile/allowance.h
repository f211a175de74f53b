/* How much memory the names of a profile may take. A file that costs its owner nothing, being
 * sparse or compressed, can claim any size, and a process can map thousands of them. */
#ifndef STALLTOP_PROFILE_ALLOWANCE_H
#define STALLTOP_PROFILE_ALLOWANCE_H

#include <stdbool.h>
#include <stdint.h>

#define ALLOWANCE_MAX_BYTES (UINT64_C(4) << 30)

/* Whether the program, with so much more, stays within that maximum and within half of the memory
 * that it could have, or stays small. Ask just before loading. */
bool allowance_covers(uint64_t bytes);

#endif
