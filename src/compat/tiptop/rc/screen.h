/* A <screen> as events, columns and a screen. */
#ifndef STALLTOP_COMPAT_TIPTOP_RC_SCREEN_H
#define STALLTOP_COMPAT_TIPTOP_RC_SCREEN_H

#include "writer.h"

void screen_translate(struct writer *writer, const struct element *element,
		      const struct core_type *cpu);

#endif
