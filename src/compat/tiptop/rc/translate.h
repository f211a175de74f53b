/* The translations of a .tiptoprc's three kinds of elements. */
#ifndef STALLTOP_COMPAT_TIPTOP_RC_TRANSLATE_H
#define STALLTOP_COMPAT_TIPTOP_RC_TRANSLATE_H

#include "stalltop/model/event.h"
#include "writer.h"

/* Writes one [options] section for all the <options> under `root`. */
void tiptoprc_translate_options(struct rc_writer *writer, const struct element *root);

/* Writes a <screen> as its events, its columns and the screen itself. */
void tiptoprc_translate_screen(struct rc_writer *writer, const struct element *element,
			       const struct core_type *cpu);

/* Sets the event's type and config from a <counter>. Fails if that is for another CPU. */
int tiptoprc_translate_counter(const struct element *counter, const struct core_type *cpu,
			       struct event *event, struct error *err);

#endif
