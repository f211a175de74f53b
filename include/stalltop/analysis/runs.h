/* Include analysis/frame.h instead. */
#include "stalltop/analysis/frame.h"
