/* The declarations are in task.h. */
#include "stalltop/proc/task.h"
