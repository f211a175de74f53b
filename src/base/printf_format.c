/* Checks a printf format before it is used. */
#include "stalltop/base/printf_format.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "stalltop/base/text.h"

#define DEFAULT_PRECISION 6

/* Returns the '%' of the next conversion, or NULL. */
static const char *find_conversion(const char *text)
{
	while ((text = strchr(text, '%')) && text[1] == '%')
		text += 2;
	return text;
}

/* Reads a width or a precision. A number that is too large stays above the limit. */
static int read_size(const char **cursor)
{
	int size = 0;

	for (; isdigit((unsigned char)**cursor); ++*cursor)
		size = size > PRINTF_FORMAT_MAX_WIDTH ? size : 10 * size + (**cursor - '0');
	return size;
}

static int read_conversion(struct printf_format *format, const char *start, struct error *err)
{
	const char *at = start + 1 + strspn(start + 1, "-+ #0'");

	format->width = read_size(&at);
	format->precision = DEFAULT_PRECISION;
	if (*at == '.') {
		at++;
		format->precision = read_size(&at);
	}
	at += *at == 'l';
	if (format->width > PRINTF_FORMAT_MAX_WIDTH || format->precision > PRINTF_FORMAT_MAX_WIDTH)
		return error_set(err, -E2BIG, "a format's width and precision are limited to %d",
				 PRINTF_FORMAT_MAX_WIDTH);
	if (!*at || !strchr("feEgGF", *at))
		return error_set(err, -EINVAL, "a format takes %%f, %%e or %%g, not '%.*s'",
				 (int)(at - start) + 1, start);
	format->conversion = *at;
	return find_conversion(at) ? error_set(err, -EINVAL, "a format takes only one number") : 0;
}

const struct printf_format *printf_format_parse(struct arena *arena, const char *text,
						struct error *err)
{
	if (strlen(text) > PRINTF_FORMAT_MAX_BYTES) {
		error_set(err, -E2BIG, "a format is limited to %d bytes", PRINTF_FORMAT_MAX_BYTES);
		return NULL;
	}

	struct printf_format *format = arena_alloc(arena, sizeof(*format));

	format->text = text_clean_in(arena, text, PRINTF_FORMAT_MAX_BYTES);

	const char *conversion = find_conversion(format->text);

	return conversion && read_conversion(format, conversion, err) < 0 ? NULL : format;
}

/* The format is not a literal, but it has passed printf_format_parse(). */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

void printf_format_write(FILE *out, const struct printf_format *format, double number)
{
	fprintf(out, format->text, number);
}
