/* The inside of a catalog, and the functions that fill it from INI sections. */
#ifndef STALLTOP_METRIC_DEFINITIONS_H
#define STALLTOP_METRIC_DEFINITIONS_H

#include "names.h"
#include "stalltop/metric/counts.h"
#include "stalltop/metric/formula.h"
#include "stalltop/model/user_event.h"

/* What a name in a column's or rule's formula stands for. */
struct symbol {
	enum symbol_kind {
		SYMBOL_FIGURE,
		SYMBOL_MEASURED_SECONDS,
		SYMBOL_SECONDS,
		SYMBOL_KERNEL_MODE,
		SYMBOL_EXACT_RUN,
		SYMBOL_VERDICT_WASTE,
		SYMBOL_LIMIT,
		SYMBOL_MACHINE,
		SYMBOL_QUANTITY,
		SYMBOL_TOTAL, /* Of the symbol before it. */
		SYMBOL_TERM,
		SYMBOL_COLUMN,
	} kind;
	/* Of a figure, a limit, a trait of the machine, a quantity or a total. NAME_NONE for a
	 * total that no formula uses. */
	size_t index;
	/* Of a term or a column. */
	const struct formula *formula;
	const struct ini_section *section;
	bool users_formula;
	bool reserved; /* A user's definition cannot take its name. */
};

enum machine_trait {
	TRAIT_NUMA_NODES,
	TRAIT_NOMINAL_GHZ,
	TRAIT_L2_BYTES,
	TRAIT_LLC_BYTES,
	TRAIT_HUGE_PAGES,
	TRAIT_COUNT
};

/* Every catalog starts with these quantities, and they are also the names of their events. */
enum leader {
	LEADER_CYCLES,
	LEADER_INSTRUCTIONS,
	LEADER_COUNT
};

extern const char *const leader_names[LEADER_COUNT];

/* What a quantity is in top-down level 1. */
enum level1_part {
	LEVEL1_NONE,
	LEVEL1_BACKEND, /* One of several counts of the back end. A later one is better. */
	LEVEL1_OTHER,
};

struct quantity {
	size_t set;
	size_t whole;	   /* The earlier quantity that it is part of, or NAME_NONE. */
	size_t user_event; /* The index of the user's event that it counts, or NAME_NONE. */
	enum level1_part level1;
	bool must_move; /* The workloads of the start-up check cannot leave it at 0. */
};

struct column_definition {
	struct column *column;
	size_t symbol;		    /* NAME_NONE for a field. */
	const struct formula *warn; /* May be NULL. */
	const struct ini_section *section;
	enum number_format usual_format; /* Applies unless the section sets a format. */
};

/* A file in a folder cpus/. It is compiled only for a machine that it matches. */
struct cpu_file {
	const struct ini_section *head; /* Its [cpu] section, which the others follow. */
	bool users;			/* It is not built in. */
};

struct rule {
	const struct formula *when;
	const struct formula *stays; /* May be NULL. */
	const struct verdict *verdict;
	const char *reason;
	const struct ini_section *section;
};

struct drilldown_rule {
	const struct formula *when;
	set_mask sets;
};

/* Holds if one of these words is among those of its attribute. */
struct attribute_test {
	enum attribute attribute;
	const char *word;
	const struct attribute_test *next;
};

/* A sentence of a diagnosis. In `verdicts`, here and below, bit n stands for verdict n. */
struct remark {
	const char *kind;	    /* That of its section, such as "finding" or "advice". */
	uint64_t verdicts;	    /* If 0, it applies to every row. */
	const struct formula *when; /* May be NULL. */
	const struct attribute_test *with, *without; /* Either may be NULL. */
	const char *topic;			     /* May be NULL. */
	const struct template_piece *text;
};

struct node_definition {
	const char *label;
	struct column_list share; /* Alternatives, best first. */
	size_t parent;		  /* An earlier node, or NAME_NONE. */
	uint64_t verdicts;	  /* Those that it can be the cause of. */
};

/* One of the parts that a row's CPU time divides into. */
struct part_definition {
	const char *label;
	const struct formula *share;
	uint64_t verdicts; /* Those that it is the cause of. */
};

struct cache_level_definition {
	const char *label, *hierarchy;
	struct column_list mpki, miss_pct;
};

/* Each array is parallel to the list of names before it. */
struct catalog {
	struct arena arena;
	struct name_list symbol_names;
	struct symbol *symbols;
	struct name_list set_names;
	enum leader *set_leaders;
	struct name_list quantity_names;
	struct quantity *quantities;
	struct user_event *user_events; /* They are the last of the quantities. */
	size_t user_event_count;
	size_t *totalled; /* The symbols whose totals are kept. */
	size_t total_count;
	struct name_list column_names;
	struct column_definition *columns;
	struct name_list screen_names;
	struct screen **screens;
	const struct screen **listed_screens; /* If NULL, all are listed. */
	size_t listed_screen_count;
	struct name_list verdict_names;
	struct verdict **verdicts;
	size_t builtin_verdict_count;
	struct name_list rule_names;
	struct rule *rules;
	size_t user_rule_count; /* They come first. */
	struct name_list drilldown_rule_names;
	struct drilldown_rule *drilldown_rules;
	struct name_list remark_names;
	struct remark *remarks;
	size_t user_advice_count; /* It comes first. */
	struct name_list group_names;
	const struct attribute_test **groups;
	struct name_list node_names;
	struct node_definition *nodes;
	struct name_list part_names;
	struct part_definition *parts;
	struct name_list cache_level_names;
	struct cache_level_definition *levels;
	struct screen trend;
	struct name_list cpu_names;
	struct cpu_file *cpus; /* The first of a name replaces the others. */
	struct column_list script_columns;
	struct key_columns key_columns;
	struct limit_terms {
		size_t when, stays; /* Indexes of symbols. */
	} limit_terms[LIMIT_COUNT];
	size_t llc_misses, backend_cycles, backend_slot_cycles; /* Indexes of quantities. */
	bool overlaid; /* A user's files are being loaded, which may override definitions. */
};

/* Loads a user's files, which end with a NULL path, on top of the built-in definitions. */
int catalog_overlay(struct catalog *catalog, const struct ini_file *files, struct error *err);
int catalog_add_cpu(struct catalog *catalog, const char *path, const struct ini_section *head,
		    struct error *err);

/* Adds what the section defines, which may use whatever was added before. The first function takes
 * any kind of section, and calls the others. */
int catalog_define(struct catalog *catalog, const struct ini_section *section, struct error *err);
int catalog_define_column(struct catalog *catalog, const struct ini_section *section,
			  struct error *err);
int catalog_define_events(struct catalog *catalog, const struct ini_section *section,
			  struct error *err);

int catalog_find_limit_terms(struct catalog *catalog, struct error *err);

size_t catalog_add_symbol(struct catalog *catalog, const char *name, struct symbol symbol);

/* Lets a user's definition take the name of a built-in symbol, as data/reserved.ini describes. */
void catalog_yield_name(struct catalog *catalog, const char *name);

/* Adds the symbols `name` and "total(name)". */
void catalog_add_count(struct catalog *catalog, const char *name, enum symbol_kind kind,
		       size_t index);

/* Returns the index in `list` of the definition that a user's section overrides, or NAME_NONE. */
size_t catalog_overridden(const struct catalog *catalog, const struct name_list *list,
			  const struct ini_section *section);

/* Each reads one key, and leaves the result alone if the key is missing. */
int catalog_read_formula(struct catalog *catalog, const struct ini_section *section,
			 const char *key, const struct formula **formula, struct error *err);
int catalog_read_columns(struct catalog *catalog, const struct ini_section *section,
			 const char *key, struct column_list *list, struct error *err);

/* On failure, `err` suggests the nearest name. */
int attribute_find(const char *name, enum attribute *attribute, struct error *err);

/* Compiles the text of a remark: "{100 * share}% of {basis} stall, in {bytes: size}". What is in
 * braces may use the catalog's names and phrases. On failure, returns NULL and fills `err`. */
const struct template_piece *template_compile(struct catalog *catalog, const char *text,
					      struct error *err);

/* Copies the definitions of a file into `arena`, with their text cleaned. Options, themes
 * and empty sections are left out. Fails if a section has a key twice. */
int sections_import(struct arena *arena, const struct ini_file *file,
		    const struct ini_section **sections, struct error *err);

/* Returns a copy of `over` that has the keys of `under` too, in their order, where it lacks them.
 */
const struct ini_section *section_over(struct arena *arena, const struct ini_section *over,
				       const struct ini_section *under);

/* Sets `err` to a message about the line of `key`, or of the heading if `key` is NULL. */
int section_fail(const struct ini_section *section, const char *key, struct error *err, int code,
		 const char *format, ...) PRINTF_LIKE(5, 6);

/* Fails unless `name` is an identifier that is not in `taken`. */
int name_check(const char *name, const char *kind, const struct name_list *taken,
	       struct error *err);
int name_refuse_taken(const char *name, struct error *err);

/* Checks the section's name, unless `taken` is NULL. Then fails if a key is in neither list, or if
 * one in `required` is missing or empty. Both lists are separated by blanks. */
int section_check(const struct ini_section *section, const struct name_list *taken,
		  const char *required, const char *optional, struct error *err);
int section_check_length(const struct ini_section *section, const char *key, size_t max_bytes,
			 struct error *err);

/* Each reads one key, and leaves the result alone if the key is missing. */
int section_integer(const struct ini_section *section, const char *key, int min, int max,
		    int *result, struct error *err);
int section_choice(const struct ini_section *section, const char *key, const char *const *choices,
		   size_t count, size_t *result, struct error *err);
int section_flag(const struct ini_section *section, const char *key, bool *result,
		 struct error *err);

/* Removes the backslashes that protect characters from starting a comment. NULL stays NULL. */
const char *section_unescape(struct arena *arena, const char *text);

#endif
