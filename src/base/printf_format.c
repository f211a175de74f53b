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
		size = size > PICTURE_MAX_WIDTH ? size : 10 * size + (**cursor - '0');
	return size;
}

static int read_conversion(struct picture *picture, const char **cursor, struct error *err)
{
	const char *at = *cursor + 1;

	/* The apostrophe groups digits, but not in the C locale. */
	for (; *at && strchr("-+ #0'", *at); at++) {
		picture->left |= *at == '-';
		picture->zeros |= *at == '0';
		picture->alternate |= *at == '#';
		if (*at == '+' || (*at == ' ' && !picture->sign))
			picture->sign = *at;
	}
	picture->width = read_size(&at);
	picture->precision = DEFAULT_PRECISION;
	if (*at == '.') {
		at++;
		picture->precision = read_size(&at);
	}
	at += *at == 'l';
	if (picture->width > PICTURE_MAX_WIDTH || picture->precision > PICTURE_MAX_WIDTH)
		return error_set(err, -E2BIG, "a format's width and precision are limited to %d",
				 PICTURE_MAX_WIDTH);
	if (!*at || !strchr("feEgGF", *at))
		return error_set(err, -EINVAL, "a format takes %%f, %%e or %%g, not '%.*s'",
				 (int)(at - *cursor) + 1, *cursor);
	picture->conversion = *at;
	*cursor = at + 1;
	return 0;
}

static int read_picture(struct arena *arena, struct picture *picture, const char *cursor,
			struct error *err)
{
	picture->before = read_literal(arena, &cursor);
	if (*cursor && read_conversion(picture, &cursor, err) < 0)
		return err->code;
	picture->after = read_literal(arena, &cursor);
	return *cursor ? error_set(err, -EINVAL, "a format takes only one number") : 0;
}

const struct picture *picture_parse(struct arena *arena, const char *format, struct error *err)
{
	if (strlen(format) > PICTURE_MAX_BYTES) {
		error_set(err, -E2BIG, "a format is limited to %d bytes", PICTURE_MAX_BYTES);
		return NULL;
	}

	struct picture *picture = arena_alloc(arena, sizeof(*picture));
	char *clean = text_clean(format, PICTURE_MAX_BYTES);
	const int result = read_picture(arena, picture, clean, err);

	free(clean);
	return result < 0 ? NULL : picture;
}

static char *digits_of(const struct picture *picture, double size)
{
	const int precision = picture->precision;

	switch (tolower(picture->conversion)) {
	case 'e':
		return xasprintf(picture->alternate ? "%#.*e" : "%.*e", precision, size);
	case 'g':
		return xasprintf(picture->alternate ? "%#.*g" : "%.*g", precision, size);
	default:
		return xasprintf(picture->alternate ? "%#.*f" : "%.*f", precision, size);
	}
}

static void write_number(FILE *out, const struct picture *picture, double number)
{
	char *digits = digits_of(picture, fabs(number));
	char *exponent = strchr(digits, 'e');
	const int sign = signbit(number) ? '-' : picture->sign;
	int padding = picture->width - (int)strlen(digits) - (sign != 0);

	if (exponent && isupper(picture->conversion))
		*exponent = 'E';
	for (; padding > 0 && !picture->left && !picture->zeros; padding--)
		fputc(' ', out);
	if (sign)
		fputc(sign, out);
	for (; padding > 0 && !picture->left; padding--)
		fputc('0', out);
	fprintf(out, "%s%*s", digits, padding > 0 ? padding : 0, "");
	free(digits);
}

void picture_write(FILE *out, const struct picture *picture, double number)
{
	fputs(picture->before, out);
	if (picture->conversion)
		write_number(out, picture, number);
	fputs(picture->after, out);
}
