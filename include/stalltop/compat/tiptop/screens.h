/* Screens by number and by part of a name, as tiptop's users ask for them. */
#ifndef STALLTOP_COMPAT_TIPTOP_SCREENS_H
#define STALLTOP_COMPAT_TIPTOP_SCREENS_H

#include "stalltop/cli/config/config.h"

/* Applies tiptop's numbering and --only-conf, where the configuration asks for them. */
int screens_arrange(struct catalog *catalog, const struct config *config, struct error *err);

/* By its whole name, else by a leading number, else the first whose name has `typed` in it. */
const struct screen *screens_find(const struct catalog *catalog, const char *typed,
				  struct error *err);

#endif
