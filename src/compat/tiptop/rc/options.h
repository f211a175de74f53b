/* The <options> of a file as one [options] section. */
#ifndef STALLTOP_COMPAT_TIPTOP_RC_OPTIONS_H
#define STALLTOP_COMPAT_TIPTOP_RC_OPTIONS_H

#include "writer.h"

void options_translate(struct writer *writer, const struct element *root);

#endif
