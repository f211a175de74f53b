/* Compiles and renders the sentences of a diagnosis. */
#include "template.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BASIS_WORD "basis"
#define BYTES_PREFIX "bytes:"

/* Some text, then what was in the braces after it. */
struct template
{
	const char *text;
	int length;
	enum {
		INSERT_NOTHING,
		INSERT_BASIS,
		INSERT_NUMBER,
		INSERT_BYTES
	} insert;
	const struct formula *formula;
	struct template *next;
};

static bool compile_insert(struct arena *arena, struct template *piece, const char *inside,
			   const struct name_list *names, struct error *err)
{
	const bool bytes = strncmp(inside, BYTES_PREFIX, strlen(BYTES_PREFIX)) == 0;

	if (strcmp(inside, BASIS_WORD) == 0) {
		piece->insert = INSERT_BASIS;
		return true;
	}
	piece->insert = bytes ? INSERT_BYTES : INSERT_NUMBER;
	piece->formula = formula_compile(arena, inside + (bytes ? strlen(BYTES_PREFIX) : 0),
					 names->names, names->count, err);
	return piece->formula != NULL;
}

const struct template *template_compile(struct arena *arena, const char *text,
					const struct name_list *names, struct error *err)
{
	struct template *first = NULL;

	for (struct template **link = &first;; link = &(*link)->next) {
		const char *open = strchrnul(text, '{');
		const char *close = strchrnul(open, '}');
		struct template *piece = *link = arena_alloc(arena, sizeof(*piece));

		piece->text = text;
		piece->length = (int)(open - text);
		if (!*open)
			return first;
		if (!*close) {
			error_set(err, -EINVAL, "a '{' has no '}'");
			return NULL;
		}

		const size_t length = (size_t)(close - open - 1);

		if (!compile_insert(arena, piece,
				    memcpy(arena_alloc(arena, length + 1), open + 1, length), names,
				    err))
			return NULL;
		text = close + 1;
	}
}

/* Two significant digits, or all of those before the point. */
static void write_number(FILE *out, double number)
{
	if (fabs(number) >= 9.95)
		fprintf(out, "%.0f", number);
	else if (fabs(number) >= 0.01 || number == 0)
		fprintf(out, "%.2g", number);
	else
		fputs("under 0.01", out);
}

static void write_bytes(FILE *out, double bytes)
{
	static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB" };
	size_t unit = 0;

	for (; bytes >= 1000 && unit + 1 < ARRAY_LENGTH(units); unit++)
		bytes /= 1024;
	write_number(out, bytes);
	fprintf(out, " %s", units[unit]);
}

const char *template_render(struct arena *arena, const struct template *template, const char *basis,
			    formula_lookup *lookup, void *context)
{
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);
	bool complete = true;

	for (const struct template *piece = template; piece && complete; piece = piece->next) {
		fprintf(out, "%.*s", piece->length, piece->text);
		if (piece->insert == INSERT_BASIS)
			fputs(basis ? basis : "cycles", out);
		if (!piece->formula)
			continue;

		const struct value value = formula_eval(piece->formula, lookup, context);

		complete = value_known(value);
		if (value.quality == QUALITY_ESTIMATED)
			fputc('~', out);
		(piece->insert == INSERT_BYTES ? write_bytes : write_number)(out, value.number);
	}
	fclose(out);

	const char *result = complete ? arena_strdup(arena, text) : NULL;

	free(text);
	return result;
}
