/* Sheets and lists as text, CSV or JSON. Callers check the stream for errors. */
#ifndef STALLTOP_EXPORT_OUTPUT_H
#define STALLTOP_EXPORT_OUTPUT_H

#include <stdio.h>

#include "stalltop/cmd/simulate/simulation.h"
#include "stalltop/model/profile.h"
#include "stalltop/view/view.h"

#define LISTING_MAX_FIELDS 4

enum output_format {
	OUTPUT_TEXT,
	OUTPUT_CSV,
	OUTPUT_JSON,
	OUTPUT_PROMETHEUS, /* Its ops write nothing: running totals take an exporter. */
	OUTPUT_TIPTOP,
	OUTPUT_FORMAT_COUNT
};

struct listing_item {
	const char *fields[LISTING_MAX_FIELDS];
};

/* Things that have names, such as the columns. The last field is a description. */
struct listing {
	const char *name; /* In the plural: "columns". */
	const char *keys[LISTING_MAX_FIELDS];
	size_t field_count;
	struct listing_item *items;
	size_t item_count;
};

struct output_ops {
	const char *name; /* As on the command line. */
	bool for_scripts; /* What its tables' query should say. */
	bool has_notes;	  /* Whether it has a place for a table's notes. */
	/* Whether the rows have such a key of their own, beside the columns. May be NULL. */
	bool (*adds_key)(const struct table *table, const char *key);
	void (*write_table)(FILE *out, const struct table *table, bool first);
	void (*write_listing)(FILE *out, const struct listing *listing);
};

const struct output_ops *output_ops(enum output_format format);

/* The key of each of the table's columns: its ID, with an underscore after it if the format adds
 * that key itself. They live in `arena`. */
const char *const *output_column_keys(const struct output_ops *ops, const struct table *table,
				      struct arena *arena);

/* Whether tiptop's layout gives it a place of its own in each row, as it does the PID. */
bool tiptop_has_place_for(const struct column *column);

/* For people: breaks `text` between words so that it fits 80 columns, and ends the line. The first
 * line has already reached column `indent`, and the others are indented to it. */
void output_paragraph(FILE *out, const char *text, int indent);

void output_profile_text(FILE *out, const struct profile *profile);
void output_profile_json(FILE *out, const struct profile *profile);

/* It must have been ranked. */
void output_simulation_text(FILE *out, const struct simulation *simulation);
void output_simulation_json(FILE *out, const struct simulation *simulation);

/* The same after a label, which is padded to `indent`. It breaks a word that fits no line. */
void output_labelled(FILE *out, const char *label, const char *text, int indent);

/* For reports that build their own JSON. */
struct json_object;

/* An object that has its "schema". */
struct json_object *output_json_document(void);

/* NULL and absent values become null. */
void output_json_add_number(struct json_object *object, const char *key, struct value value);
void output_json_add_text(struct json_object *object, const char *key, const char *text);

/* To at least six digits, for figures that are stored to be compared. */
void output_json_add_precise(struct json_object *object, const char *key, struct value value);

void output_json_add_flag(struct json_object *object, const char *key, bool flag);
void output_json_add_sentences(struct json_object *object, const char *key, const char *const *list,
			       size_t count);

/* Both return the new member. Without a key, an object is added to an array. */
struct json_object *output_json_add_object(struct json_object *parent, const char *key);
struct json_object *output_json_add_array(struct json_object *parent, const char *key);

/* On one line. Frees the document. */
void output_json_write(FILE *out, struct json_object *document);

struct comparison;

void comparison_write_text(FILE *out, const struct comparison *comparison);
void comparison_write_json(FILE *out, const struct comparison *comparison);

#endif
