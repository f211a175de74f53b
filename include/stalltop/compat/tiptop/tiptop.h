/* Translates tiptop's command line and .tiptoprc into stalltop's own options and configuration.
 * doc/migrating.md says how the two differ. Only the live table is affected. */
#ifndef STALLTOP_COMPAT_TIPTOP_TIPTOP_H
#define STALLTOP_COMPAT_TIPTOP_TIPTOP_H

#include "stalltop/cli/command.h"

struct tiptop {
	bool dialect;				  /* The command line is read as tiptop reads it. */
	const struct option_spec *operand_option; /* Under the name ptiptop, -p. Otherwise NULL. */
	const char *path;			  /* Of the .tiptoprc that was read, or NULL. */
};

extern const struct output_ops tiptop_ops; /* tiptop's batch layout. */

/* Adds tiptop's flags, its batch layout and the keys of converted files. Call it first. */
void tiptop_register(void);

/* The steps, in the order in which main() takes them between those of the invocation. */

/* Detects the dialect from the program's name and --format. ptiptop always runs the live table. */
struct tiptop tiptop_detect(struct invocation *call, char *const argv[]);

/* Rewrites what was typed in the dialect. */
void tiptop_translate_arguments(struct invocation *call);

/* Adds the file of -W, of $TIPTOP or, in the dialect, of $HOME to the configuration. */
int tiptop_read_file(struct invocation *call, struct tiptop *tiptop, struct error *err);

/* Makes a typed toggle turn off what the .tiptoprc turned on (in the dialect, any file). */
void tiptop_invert_toggles(struct invocation *call, const struct tiptop *tiptop);

/* In the dialect or with tiptop's layout, adds tiptop's screens and sets `call->compat`. */
int tiptop_apply_rules(struct invocation *call, const struct tiptop *tiptop, struct error *err);

/* Sends later messages to the file of -E, if there is one. */
int tiptop_open_error_log(const struct invocation *call, struct error *err);

#endif
