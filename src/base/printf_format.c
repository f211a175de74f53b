#include "stalltop/base/printf_format.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

#define DEFAULT_PRECISION 6

/* Up to the next conversion. */
static const char *read_literal(struct arena *arena, const char **cursor)
{
	char *text = arena_alloc(arena, strlen(*cursor) + 1);
	const char *at = *cursor;

	for (char *end = text; *at && (at[0] != '%' || at[1] == '%'); at += *at == '%' ? 2 : 1)
		*end++ = *at;
	*cursor = at;
	return text;
}

/* Anything too large comes out as one more than the limit. */
static int read_size(const char **cursor)
{
	int size = 0;

	for (; isdigit((unsigned char)**cursor); ++*cursor)
		size = size > PRINTF_FORMAT_MAX_WIDTH ? size : 10 * size + (**cursor - '0');
	return size;
}

static int read_conversion(struct printf_format *printf_format, const char **cursor,
			   struct error *err)
{
	const char *at = *cursor + 1;

	/* The apostrophe groups digits, but not in the C locale. */
	for (; *at && strchr("-+ #0'", *at); at++) {
		printf_format->left |= *at == '-';
		printf_format->zeros |= *at == '0';
		printf_format->alternate |= *at == '#';
		if (*at == '+' || (*at == ' ' && !printf_format->sign))
			printf_format->sign = *at;
	}
	printf_format->width = read_size(&at);
	printf_format->precision = DEFAULT_PRECISION;
	if (*at == '.') {
		at++;
		printf_format->precision = read_size(&at);
	}
	at += *at == 'l';
	if (printf_format->width > PRINTF_FORMAT_MAX_WIDTH ||
	    printf_format->precision > PRINTF_FORMAT_MAX_WIDTH)
		return error_set(err, -E2BIG, "a format's width and precision are limited to %d",
				 PRINTF_FORMAT_MAX_WIDTH);
	if (!*at || !strchr("feEgGF", *at))
		return error_set(err, -EINVAL, "a format takes %%f, %%e or %%g, not '%.*s'",
				 (int)(at - *cursor) + 1, *cursor);
	printf_format->conversion = *at;
	*cursor = at + 1;
	return 0;
}

static int read_printf_format(struct arena *arena, struct printf_format *printf_format,
			      const char *cursor, struct error *err)
{
	printf_format->before = read_literal(arena, &cursor);
	if (*cursor && read_conversion(printf_format, &cursor, err) < 0)
		return err->code;
	printf_format->after = read_literal(arena, &cursor);
	return *cursor ? error_set(err, -EINVAL, "a format takes only one number") : 0;
}

const struct printf_format *printf_format_parse(struct arena *arena, const char *format,
						struct error *err)
{
	if (strlen(format) > PRINTF_FORMAT_MAX_BYTES) {
		error_set(err, -E2BIG, "a format is limited to %d bytes", PRINTF_FORMAT_MAX_BYTES);
		return NULL;
	}

	struct printf_format *printf_format = arena_alloc(arena, sizeof(*printf_format));
	char *clean = text_clean(format, PRINTF_FORMAT_MAX_BYTES);
	const int result = read_printf_format(arena, printf_format, clean, err);

	free(clean);
	return result < 0 ? NULL : printf_format;
}

static char *digits_of(const struct printf_format *printf_format, double size)
{
	const int precision = printf_format->precision;

	switch (tolower(printf_format->conversion)) {
	case 'e':
		return xasprintf(printf_format->alternate ? "%#.*e" : "%.*e", precision, size);
	case 'g':
		return xasprintf(printf_format->alternate ? "%#.*g" : "%.*g", precision, size);
	default:
		return xasprintf(printf_format->alternate ? "%#.*f" : "%.*f", precision, size);
	}
}

static void write_number(FILE *out, const struct printf_format *printf_format, double number)
{
	char *digits = digits_of(printf_format, fabs(number));
	char *exponent = strchr(digits, 'e');
	const int sign = signbit(number) ? '-' : printf_format->sign;
	int padding = printf_format->width - (int)strlen(digits) - (sign != 0);

	if (exponent && isupper(printf_format->conversion))
		*exponent = 'E';
	for (; padding > 0 && !printf_format->left && !printf_format->zeros; padding--)
		fputc(' ', out);
	if (sign)
		fputc(sign, out);
	for (; padding > 0 && !printf_format->left; padding--)
		fputc('0', out);
	fprintf(out, "%s%*s", digits, padding > 0 ? padding : 0, "");
	free(digits);
}

void printf_format_write(FILE *out, const struct printf_format *printf_format, double number)
{
	fputs(printf_format->before, out);
	if (printf_format->conversion)
		write_number(out, printf_format, number);
	fputs(printf_format->after, out);
}
