/* The declarations are in system.h. */
#include "stalltop/proc/system.h"
