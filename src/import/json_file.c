#include "json_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/memory.h"

#define BLANKS " \t\r\n"
#define UTF8_BOM "\xef\xbb\xbf"
#define MIB ((size_t)1 << 20)

static int blame_offset(const struct json_file *file, size_t offset, struct error *err)
{
	size_t line = 1;

	for (size_t i = 0; i < offset && i + 1 < file->length; i++)
		line += file->text[i] == '\n';
	return error_prefix(err, "%s:%zu", file->name, line);
}

int json_file_blame(const struct json_file *file, const char *key, struct error *err)
{
	char *quoted = xasprintf("\"%s\"", key);
	const char *found = strstr(file->text, quoted);

	free(quoted);
	return blame_offset(file, found ? (size_t)(found - file->text) : 0, err);
}

static int slurp(struct json_file *file, const char *path, size_t max_mib, struct error *err)
{
	FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");

	if (!in)
		return error_set(err, -errno, "%s: %s", file->name, strerror(errno));

	/* Pages that the file does not reach are never touched. */
	file->text = xcalloc(max_mib * MIB + 2, 1);
	file->length = fread(file->text, 1, max_mib * MIB + 1, in);

	const int cause = ferror(in) ? errno : 0;

	if (in != stdin)
		fclose(in);
	if (cause)
		return error_set(err, -cause, "%s: %s", file->name, strerror(cause));
	if (file->length <= max_mib * MIB)
		return 0;
	error_set(err, -EFBIG, "the file is larger than the limit of %zu MiB", max_mib);
	return blame_offset(file, file->length, err);
}

/* As PowerShell saves a command's output. What does not convert is left for the parser to refuse.
 */
static void convert_utf16(struct json_file *file)
{
	if (strncmp(file->text, "\xff\xfe", 2) != 0 && strncmp(file->text, "\xfe\xff", 2) != 0)
		return;

	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return;

	size_t left = file->length, room = 2 * file->length;
	char *converted = xcalloc(room + 1, 1);
	char *from = file->text, *to = converted;

	iconv(converter, &from, &left, &to, &room);
	iconv_close(converter);
	free(file->text);
	file->text = converted;
	file->length = (size_t)(to - converted);
}

static int parse(struct json_file *file, size_t start, struct error *err)
{
	struct json_tokener *tokener = json_tokener_new();

	file->root =
		json_tokener_parse_ex(tokener, file->text + start, (int)(file->length - start));

	const enum json_tokener_error problem = json_tokener_get_error(tokener);
	size_t end = start + json_tokener_get_parse_end(tokener);

	json_tokener_free(tokener);
	end += file->root ? strspn(file->text + end, BLANKS) : 0;
	if (file->root && end == file->length)
		return 0;
	if (file->root)
		error_set(err, -EINVAL,
			  "more follows the first JSON object, so this is not one report");
	else if (problem == json_tokener_continue)
		error_set(err, -EINVAL, "the file is truncated: it ends inside the JSON");
	else
		error_set(err, -EINVAL, "bad JSON: %s", json_tokener_error_desc(problem));
	return blame_offset(file, end, err);
}

int json_file_read(struct json_file *file, const char *path, size_t max_mib, struct error *err)
{
	if (slurp(file, path, max_mib, err) < 0)
		return err->code;
	convert_utf16(file);

	size_t start = strncmp(file->text, UTF8_BOM, strlen(UTF8_BOM)) == 0 ? strlen(UTF8_BOM) : 0;

	start += strspn(file->text + start, BLANKS);
	if (file->text[start] == '{')
		return parse(file, start, err);
	error_set(err, -EINVAL, "%s",
		  start == file->length ? "the file is empty"
					: "not a JSON report: save one with --format json -o FILE");
	return blame_offset(file, start, err);
}

void json_file_release(struct json_file *file)
{
	json_object_put(file->root);
	free(file->text);
}
