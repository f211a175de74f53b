#include "stalltop/compat/tiptop/screens.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* In tiptop's order, so that a screen in config.ini moves none of its numbers. */
enum origin {
	ORIGIN_TIPTOP,
	ORIGIN_TIPTOPRC,
	ORIGIN_USER,
	ORIGIN_STALLTOP,
	ORIGIN_COUNT
};

static enum origin origin_of(const struct screen *screen)
{
	if (strcmp(screen->id, "tiptop_default") == 0 || strcmp(screen->id, "tiptop_branch") == 0)
		return ORIGIN_TIPTOP;
	if (screen->builtin)
		return ORIGIN_STALLTOP;
	return screen->from_tiptop ? ORIGIN_TIPTOPRC : ORIGIN_USER;
}

static bool is_users(enum origin origin)
{
	return origin == ORIGIN_TIPTOPRC || origin == ORIGIN_USER;
}

int screens_arrange(struct catalog *catalog, const struct config *config, struct error *err)
{
	const struct screen **listed = NULL, *screen;
	size_t count = 0;

	if (!config->like_tiptop && !config->only_own_screens)
		return 0;
	for (enum origin origin = 0; origin < ORIGIN_COUNT; origin++)
		for (size_t i = 0; (screen = catalog_screen(catalog, i)); i++)
			if (origin_of(screen) == origin &&
			    (is_users(origin) || !config->only_own_screens))
				*ARRAY_PUSH(listed, count) = screen;
	if (count == 0)
		return error_set(
			err, -ENOENT,
			"only-conf leaves no screen: no .tiptoprc or configuration file defines one");
	catalog_list_screens(catalog, listed, count);
	free(listed);
	return 0;
}

const struct screen *screens_find(const struct catalog *catalog, const char *typed,
				  struct error *err)
{
	const struct screen *screen;
	size_t count = 0;

	for (; (screen = catalog_screen(catalog, count)); count++)
		if (strcmp(screen->tiptop_name, typed) == 0)
			return screen;
	if (isdigit((unsigned char)*typed)) {
		screen = catalog_screen(catalog, strtoul(typed, NULL, 10));
		if (!screen)
			error_set(err, -ENOENT, "there is no screen %s; the last is %zu", typed,
				  count - 1);
		return screen;
	}

	const struct screen *by_id = catalog_find_screen(catalog, typed, err);

	for (size_t i = 0; !by_id && (screen = catalog_screen(catalog, i)); i++)
		if (strstr(screen->tiptop_name, typed))
			return screen;
	return by_id;
}
