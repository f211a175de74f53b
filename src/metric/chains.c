/* Checks that formulas which use each other form no cycle, and do not nest too deeply. */
#include <errno.h>
#include <stdlib.h>

#include "definitions.h"

#define MAX_DEPTH 256

struct chain_link {
	enum {
		UNSEEN,
		OPEN,
		DONE
	} state;
	size_t height; /* Operations down to the deepest name, through other formulas. */
};

struct chain_search {
	const struct catalog *catalog;
	struct chain_link *links; /* By symbol. */
	size_t symbol;		  /* The one whose formula is being walked. */
	size_t depth;		  /* Of that formula. */
	enum {
		SOUND,
		CIRCULAR,
		TOO_DEEP
	} outcome;
	const struct ini_section *culprit; /* The user's definition that is nearest to the fault. */
};

static void descend(struct chain_search *search, size_t symbol, size_t depth);

static void follow(void *context, size_t name, size_t depth)
{
	struct chain_search *search = context;
	struct chain_link *own = &search->links[search->symbol];

	descend(search, name, search->depth + depth + 1);
	if (own->height < depth + 1 + search->links[name].height)
		own->height = depth + 1 + search->links[name].height;
}

static void descend(struct chain_search *search, size_t symbol, size_t depth)
{
	const struct symbol *definition = &search->catalog->symbols[symbol];
	const size_t parent = search->symbol, parent_depth = search->depth;
	struct chain_link *link = &search->links[symbol];

	if (search->outcome == SOUND && link->state == OPEN)
		search->outcome = CIRCULAR;
	if (search->outcome == SOUND && depth + link->height > MAX_DEPTH)
		search->outcome = TOO_DEEP;
	if (search->outcome != SOUND || link->state == DONE || !definition->formula)
		return;
	link->state = OPEN;
	search->symbol = symbol;
	search->depth = depth;
	formula_walk(definition->formula, follow, search);
	search->symbol = parent;
	search->depth = parent_depth;
	link->state = DONE;
	if (search->outcome != SOUND && !search->culprit && definition->users_formula)
		search->culprit = definition->section;
}

int catalog_check_chains(const struct catalog *catalog, struct error *err)
{
	struct chain_search search = {
		.catalog = catalog,
		.links = xcalloc(catalog->symbol_names.count, sizeof(struct chain_link)),
	};
	const struct ini_section *deepest = NULL;

	for (size_t i = 0; i < catalog->symbol_names.count && search.outcome == SOUND; i++) {
		deepest = catalog->symbols[i].section;
		descend(&search, i, 0);
	}
	free(search.links);
	if (search.outcome == SOUND || !deepest)
		return 0;

	const struct ini_section *culprit = search.culprit ? search.culprit : deepest;

	if (search.outcome == CIRCULAR)
		error_set(err, -ELOOP, "'%s' depends on itself", culprit->name);
	else
		error_set(err, -E2BIG,
			  "'%s' is more than %d operations deep, with the formulas that it uses",
			  culprit->name, MAX_DEPTH);
	return ini_blame(ini_find(culprit, "formula"), err);
}
