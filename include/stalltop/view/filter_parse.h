/* Include view/query.h instead. */
#include "stalltop/view/query.h"
