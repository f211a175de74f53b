/* What tiptop adds to a configuration: a .tiptoprc, and its built-in screens. */
#ifndef STALLTOP_COMPAT_TIPTOP_LAYERS_H
#define STALLTOP_COMPAT_TIPTOP_LAYERS_H

#include "stalltop/cli/config/setup.h"

/* Whether this is a batch run in the dialect, whose output must not change with what W has saved.
 */
bool tiptop_runs_script(const struct setup *setup);

/* Reads the file of -W, of $TIPTOP or, in the dialect, of $HOME. A toggle that was typed then
 * takes back what that file turned on, or in the dialect what any file did. */
int tiptop_read_file(struct setup *setup, struct error *err);

/* Once the settings are final. */
void tiptop_add_screens(struct setup *setup);

#endif
