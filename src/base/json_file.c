/* Reads a file of one JSON object, and finds the line to blame for an error. */
#include "stalltop/base/json_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/json_parse.h"
#include "stalltop/base/memory.h"

#define MAX_DEPTH 32
#define BLANKS " \t\r\n"

int json_file_blame(const struct json_file *file, const char *key, struct error *err)
{
	char *quoted = xasprintf("\"%s\"", key);
	const char *found = strstr(file->input.text, quoted);

	free(quoted);
	return textfile_blame(&file->input, found ? (size_t)(found - file->input.text) : 0, err);
}

static int parse(struct json_file *file, size_t start, struct error *err)
{
	const struct json_parsed parsed =
		json_parse(file->input.text + start, file->input.length - start, MAX_DEPTH);
	size_t end = start + parsed.end;

	file->root = parsed.root;
	end += file->root ? strspn(file->input.text + end, BLANKS) : 0;
	if (file->root && end == file->input.length)
		return 0;
	if (file->root)
		error_set(err, -EINVAL,
			  "more follows the first JSON object, so this is not one report");
	else if (parsed.error == json_tokener_continue)
		error_set(err, -EINVAL, "the file is truncated: it ends inside the JSON");
	else if (parsed.error == json_tokener_error_depth)
		error_set(err, -E2BIG, "the JSON is nested more than %d levels deep", MAX_DEPTH);
	else
		error_set(err, -EINVAL, "bad JSON: %s", json_tokener_error_desc(parsed.error));
	return textfile_blame(&file->input, end, err);
}

int json_file_read(struct json_file *file, const char *path, size_t max_mib, struct error *err)
{
	if (textfile_read(&file->input, path, max_mib, err) < 0)
		return err->code;

	const size_t start = strspn(file->input.text, BLANKS);

	if (file->input.text[start] == '{')
		return parse(file, start, err);
	error_set(err, -EINVAL, "%s",
		  start == file->input.length
			  ? "the file is empty"
			  : "not a JSON report: save one with --format json -o FILE");
	return textfile_blame(&file->input, start, err);
}

void json_file_release(struct json_file *file)
{
	json_object_put(file->root);
	free(file->input.text);
}
