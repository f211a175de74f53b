#include "stalltop/base/textfile.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "stalltop/base/memory.h"
#include "stalltop/base/text.h"

int textfile_blame(const struct textfile *file, size_t offset, struct error *err)
{
	size_t line = 1;

	for (size_t i = 0; i < offset && i + 1 < file->length; i++)
		line += file->text[i] == '\n';
	return error_prefix(err, "%s:%zu", file->name, line);
}

static int slurp(struct textfile *file, FILE *in, size_t max_mib, struct error *err)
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

/* As PowerShell saves a command's output. What does not convert is left for the parser to refuse.
 */
static void convert_utf16(struct textfile *file)
{
	if (strncmp(file->text, "\xff\xfe", 2) != 0 && strncmp(file->text, "\xfe\xff", 2) != 0)
		return;

	iconv_t normalizer = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)normalizer == -1)
		return;

	size_t left = file->length, room = 2 * file->length;
	char *converted = xcalloc(room + 1, 1);
	char *from = file->text, *to = converted;

	iconv(normalizer, &from, &left, &to, &room);
	iconv_close(normalizer);
	free(file->text);
	file->text = converted;
	file->length = (size_t)(to - converted);
}

int textfile_read_stream(struct textfile *file, FILE *in, size_t max_mib, struct error *err)
{
	if (slurp(file, in, max_mib, err) < 0)
		return err->code;
	convert_utf16(file);

	const size_t mark = text_mark_length(file->text);

	file->length -= mark;
	memmove(file->text, file->text + mark, file->length + 1);
	return 0;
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
