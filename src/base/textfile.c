/* Reads a whole file and decodes it as its byte-order mark says. */
#include "stalltop/base/textfile.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "stalltop/base/memory.h"

int textfile_blame(const struct textfile *file, size_t offset, struct error *err)
{
	size_t line = 1;

	for (size_t i = 0; i < offset && i + 1 < file->length; i++)
		line += file->text[i] == '\n';
	return error_prefix(err, "%s:%zu", file->name, line);
}

static int read_bytes(struct textfile *file, FILE *in, size_t max_mib, struct error *err)
{
	const size_t most = max_mib * MIB + 1;
	size_t room = 0;

	for (file->length = 0; file->length == room && room < most;) {
		room = MIN(2 * room + BUFSIZ, most);
		file->text = xreallocarray(file->text, room + 1, 1);
		file->length += fread(file->text + file->length, 1, room - file->length, in);
	}
	file->text[file->length] = '\0';
	if (ferror(in))
		return error_set(err, -errno, "%s: %s", file->name, strerror(errno));
	if (file->length <= max_mib * MIB)
		return 0;
	error_set(err, -EFBIG, "the file is larger than the limit of %zu MiB", max_mib);
	return textfile_blame(file, file->length, err);
}

struct bom textfile_find_bom(const void *bytes, size_t size)
{
	if (size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0)
		return (struct bom){ 3, NULL };
	if (size >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0)
		return (struct bom){ 2, "UTF-16LE" };
	if (size >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0)
		return (struct bom){ 2, "UTF-16BE" };
	return (struct bom){ 0 };
}

static int convert(struct textfile *file, const char *encoding, struct error *err)
{
	iconv_t converter = iconv_open("UTF-8", encoding);

	if ((intptr_t)converter == -1)
		return error_set(err, -errno, "%s: this system's iconv cannot read %s", file->name,
				 encoding);

	size_t left = file->length, room = 2 * file->length;
	char *converted = xcalloc(room + 1, 1);
	char *from = file->text, *to = converted;

	iconv(converter, &from, &left, &to, &room);
	iconv_close(converter);
	free(file->text);
	file->text = converted;
	file->length = (size_t)(to - converted);
	if (left == 0)
		return 0;
	error_set(err, -EILSEQ, "the UTF-16 text is damaged or truncated");
	return textfile_blame(file, file->length, err);
}

int textfile_read_stream(struct textfile *file, FILE *in, size_t max_mib, struct error *err)
{
	if (read_bytes(file, in, max_mib, err) < 0)
		return err->code;

	const struct bom bom = textfile_find_bom(file->text, file->length);

	file->had_bom = bom.size > 0;
	file->length -= bom.size;
	memmove(file->text, file->text + bom.size, file->length + 1);
	if (bom.utf16 && convert(file, bom.utf16, err) < 0)
		return err->code;
	if (strlen(file->text) == file->length)
		return 0;
	error_set(err, -EILSEQ,
		  "binary or compressed data, with a NUL byte; text must be UTF-8, or UTF-16 with "
		  "a byte-order mark");
	return textfile_blame(file, strlen(file->text), err);
}

int textfile_read(struct textfile *file, const char *path, size_t max_mib, struct error *err)
{
	FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");

	if (!in)
		return error_set(err, -errno, "%s: %s", file->name, strerror(errno));

	const int result = textfile_read_stream(file, in, max_mib, err);

	if (in != stdin)
		fclose(in);
	return result;
}
