/* The inside of a catalog. Each array has as many elements as the list of names before it. */
#ifndef STALLTOP_METRIC_DEFINITIONS_H
#define STALLTOP_METRIC_DEFINITIONS_H

#include "document.h"
#include "names.h"
#include "stalltop/catalog.h"
#include "stalltop/formula.h"

/* What a name in a column's or rule's formula stands for. */
struct symbol {
	enum symbol_kind {
		SYMBOL_FIGURE,
		SYMBOL_MEASURED_SECONDS,
		SYMBOL_SECONDS,
		SYMBOL_KERNEL_MODE,
		SYMBOL_QUANTITY,
		SYMBOL_TERM,
		SYMBOL_COLUMN,
	} kind;
	size_t index;		       /* Of a figure or a quantity. */
	const struct formula *formula; /* Of a term or a column. */
};

/* Every catalog starts with these quantities, and they are also the names of their events. */
enum anchor {
	ANCHOR_CYCLES,
	ANCHOR_INSTRUCTIONS,
	ANCHOR_COUNT
};

extern const char *const anchor_names[ANCHOR_COUNT];

struct quantity {
	size_t set;
	size_t whole; /* The earlier quantity that it is part of, or NAME_NONE. */
};

struct column_definition {
	struct column *column;
	size_t symbol;		    /* NAME_NONE for a field. */
	const struct formula *warn; /* May be NULL. */
};

struct rule {
	const struct formula *when;
	const struct verdict *verdict;
	const char *reason;
};

struct catalog {
	struct arena arena;
	struct name_list symbol_names;
	struct symbol *symbols;
	struct name_list set_names;
	enum anchor *set_anchors;
	struct name_list quantity_names;
	struct quantity *quantities;
	struct name_list column_names;
	struct column_definition *columns;
	struct name_list screen_names;
	const struct screen **screens;
	struct name_list verdict_names;
	const struct verdict **verdicts;
	struct name_list rule_names;
	struct rule *rules;
	struct name_list cpu_names;
	const struct section **cpus; /* Compiled only for the CPUs that a model needs. */
	struct column_list script_columns;
	struct key_columns key_columns;
};

/* Adds `name` to `list` and yields the new, zeroed element of `array`. */
#define DEFINE(list, array, name)                                                   \
	((array) = array_grow((array), (list).count, sizeof(__typeof__(*(array)))), \
	 &(array)[name_list_add(&(list), (name))])

/* Adds what the section defines, which may use whatever was added before. */
int catalog_define(struct catalog *catalog, const struct section *section, struct error *err);

#endif
