#include <json.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

#include "fuzz.h"

static struct {
	FILE *stream;
	char *text;
	size_t length;
} capture;

void fail(const char *condition, const char *detail)
{
	fprintf(stderr, "Broken invariant: %s\n%s\n", condition, detail);
	abort();
}

/* With libc's decoder, so that it shares no mistake with text_clean(). The fuzzer has nothing to
 * learn from this loop, which would take most of its time. */
__attribute__((no_sanitize("coverage"))) void require_inert(const char *text)
{
	mbstate_t state = { 0 };

	for (const char *at = text; *at;) {
		wchar_t code = (unsigned char)*at;
		const size_t bytes = code < 0x80 ? 1 : mbrtowc(&code, at, strnlen(at, 4), &state);
		const bool control = (code < ' ' && code != '\n') || (code >= 0x7f && code < 0xa0);
		const bool reorders = code >= 0x202a && code <= 0x202e;

		REQUIRE(bytes <= 4 && !control && !reorders, text);
		at += bytes;
	}
}

void require_reason(const struct error *err)
{
	REQUIRE(err->code < 0 && err->message[0], err->message);
}

FILE *capture_begin(void)
{
	return capture.stream = xopen_memstream(&capture.text, &capture.length);
}

/* json-c reads NaN and Infinity, which JSON does not have. */
static void require_json(const char *text)
{
	struct json_object *json = json_tokener_parse(text);
	bool quoted = false;

	REQUIRE(json, text);
	json_object_put(json);
	for (const char *at = text; (at = strpbrk(at, quoted ? "\\\"" : "\"NI")); at++) {
		REQUIRE(*at == '"' || *at == '\\', text);
		if (*at == '\\')
			at++;
		else
			quoted = !quoted;
	}
}

static void check_capture(enum output_format format)
{
	fclose(capture.stream);
	REQUIRE(strlen(capture.text) == capture.length, capture.text);
	/* Its lines end with CRLF. */
	for (char *at = capture.text; format == OUTPUT_CSV && (at = strstr(at, "\r\n"));)
		*at = ' ';
	require_inert(capture.text);
	if (format == OUTPUT_JSON)
		require_json(capture.text);
}

void capture_end(enum output_format format)
{
	check_capture(format);
	free(capture.text);
}

struct scratch capture_save(enum output_format format)
{
	check_capture(format);

	const struct scratch file = scratch_with(capture.text, capture.length);

	free(capture.text);
	return file;
}

struct scratch scratch_with(const void *bytes, size_t size)
{
	static struct scratch file;

	if (!file.path[0]) {
		file.fd = memfd_create("input", MFD_CLOEXEC);
		snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	}
	REQUIRE(ftruncate(file.fd, 0) == 0 && pwrite(file.fd, bytes, size, 0) == (ssize_t)size &&
			lseek(file.fd, 0, SEEK_SET) == 0,
		file.path);
	return file;
}
