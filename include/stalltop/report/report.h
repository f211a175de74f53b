/* A report is a tree of elements that is built once, and rendered as text, as JSON or in a pane.
 *
 * Scripts get the elements that have a key, and people get those that have a label. Either may be
 * NULL. A container without a key adds its members to the JSON object or array around it.
 *
 * What the label of a value means depends on where the value is:
 *   in a section, it stands to the left, and an empty one makes the value a paragraph;
 *   in a line, it separates the value from the one before;
 *   in a row, it is the title of the column.
 *
 * Keys, labels and text are copied. Text may be untrusted, but must be valid UTF-8. */
#ifndef STALLTOP_REPORT_REPORT_H
#define STALLTOP_REPORT_REPORT_H

#include <stdint.h>

#include "stalltop/base/notes.h"
#include "stalltop/metric/catalog.h"
#include "stalltop/model/value.h"

#define REPORT_ITEM ""	     /* The key of a member of an array. */
#define REPORT_CONTINUED " " /* The label of a field that continues the one above. */
#define REPORT_BULLET "•"    /* The label of an entry in a list. */

enum report_format {
	REPORT_TEXT,
	REPORT_JSON,
};

enum element_kind {
	ELEMENT_GROUP,
	ELEMENT_SECTION,
	ELEMENT_LINE,
	ELEMENT_TABLE,
	ELEMENT_ROW,
	/* The rest are values. */
	ELEMENT_TEXT,
	ELEMENT_FLAG,
	ELEMENT_INTEGER,
	ELEMENT_NUMBER,
	ELEMENT_BAR,
};

/* Only panes show styles. */
enum report_style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_MUTED,
	STYLE_HEADING,
	STYLE_GOOD,
	STYLE_NOTE,
	STYLE_WARNING,
	STYLE_ALARM,
	STYLE_BAR,
	STYLE_BAR_ALARM,
	STYLE_BAR_EMPTY,
};

struct report;

/* Adds member `index` of `subject` to `parent`. */
typedef void report_generator(struct report *parent, const void *subject, size_t index);

/* A whole report, or one of its elements. */
struct report {
	/* A builder may set these after it has added the element. */
	enum report_style style; /* Members that are added later inherit it. */
	bool hidden;		 /* People do not see it, or its members. */
	bool verbatim;		 /* The line or value is never wrapped, and keeps its blanks. */
	bool optional;		 /* A narrow pane leaves out the column of this cell. */
	bool precise;		 /* JSON has six digits, for numbers that are compared later. */
	/* For a cell of text, the columns at which it is cut. For a bar, its fixed length. For a
	 * container, the indent of its fields. By default each follows from the content. */
	int width;
	struct value value; /* If that of a row is absent, the reason replaces its numbers. */

	/* The rest is for the renderers. */
	enum element_kind kind;
	bool array, in_row;
	const char *key, *label;
	const char *text;
	int64_t integer;
	enum number_format format;
	int decimals; /* If it is not 0, it replaces the format. */
	const char *unit;
	const char *shown; /* From report_show(), with the mark of an estimate. */
	const struct generated_members *generated;
	struct report *first, *last, *next;
	struct arena *arena; /* Shared by the whole report. */
};

struct generated_members {
	report_generator *add;
	const void *subject;
	size_t count, shown_count;
};

struct report *report_new(void);
void report_free(struct report *report); /* Takes a whole report, or NULL. */

/* Text fits 80 columns, apart from verbatim lines and long names in tables. JSON is one line, and
 * has a "schema". The caller checks the stream for errors. */
void report_write(FILE *out, const struct report *report, enum report_format format);

/* Each of the following functions adds an element to the end of `parent`, and returns it. People do
 * not see a container in which they would see no value. */

/* These two only shape the JSON. */
struct report *report_object(struct report *parent, const char *key);
struct report *report_array(struct report *parent, const char *key);

/* Starts with a blank line and the heading, which may be NULL. */
struct report *report_section(struct report *parent, const char *key, const char *heading);

/* A field or a paragraph that is made of several values. It leaves out those that are absent. */
struct report *report_line(struct report *parent, const char *key, const char *label);

/* The values of a row fill the columns in order. Text is aligned left and numbers right. A row may
 * contain further rows, and a table may have fields between its rows. */
struct report *report_table(struct report *parent, const char *key); /* An array. */
struct report *report_row(struct report *parent, const char *key);

/* NULL text and absent values are null in JSON. In a row, an absent number is "-". An estimate has
 * "~" before it. `unit` follows the number directly, and is not copied. */
struct report *report_text(struct report *parent, const char *key, const char *label,
			   const char *text);
struct report *report_flag(struct report *parent, const char *key, const char *label, bool flag);
struct report *report_integer(struct report *parent, const char *key, const char *label,
			      int64_t integer, bool known);
struct report *report_number(struct report *parent, const char *key, const char *label,
			     struct value value, int decimals, const char *unit);
struct report *report_metric(struct report *parent, const char *key, const char *label,
			     struct value value, enum number_format format, const char *unit);

/* These two are for scripts only. The second adds nothing for QUALITY_MEASURED. */
struct report *report_data(struct report *parent, const char *key, struct value value);
void report_quality(struct report *parent, const char *key, enum quality quality);

/* These two are for people only. A bar is a cell of a row. */
struct report *report_words(struct report *parent, const char *label, const char *format, ...)
	PRINTF_LIKE(3, 4);
struct report *report_bar(struct report *row, struct value percent, bool alarming);

/* An array with the text of each note, all with the same label. */
void report_notes(struct report *parent, const char *key, const char *label,
		  const struct notes *notes);
/* The same, but people do not see the notes for which `hides` holds. It may be NULL. */
void report_notes_hiding(struct report *parent, const char *key, const char *label,
			 const struct notes *notes, bool (*hides)(const struct note *note));

/* Gives people this text in place of the value, even an absent one. Returns the element. */
struct report *report_show(struct report *element, const char *format, ...) PRINTF_LIKE(2, 3);

/* Fills an array or a table with `count` members, of which people see the first `shown_count`. Each
 * is built only while it is rendered, so millions take no memory. A table therefore takes the
 * widths of its columns from the first member alone. `subject` is not copied. */
void report_generate(struct report *array, struct generated_members members);

/* For an estimate that is to be shown without its "~". */
static inline struct value report_unmarked(struct value value)
{
	return value_known(value) ? value_measured(value.number) : value;
}

/* For text that is unknown when it is empty. */
static inline const char *report_nonempty(const char *text)
{
	return text && text[0] ? text : NULL;
}

#endif
