/* tiptop's batch layout, as an output format. */
#ifndef STALLTOP_COMPAT_TIPTOP_BATCH_LAYOUT_H
#define STALLTOP_COMPAT_TIPTOP_BATCH_LAYOUT_H

#include "stalltop/export/output.h"

extern const struct output_ops tiptop_ops;

#endif
