/* Parses an event's name as perf prints it, and compares it with an event of a CPU file. */
#include "name.h"

#include <ctype.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "line.h"
#include "stalltop/base/memory.h"
#include "stalltop/base/text.h"
#include "stalltop/metric/event_spec.h"

#define MODIFIERS "ukhpPGHSDIWebRUK"

/* The bits for privilege, interrupt and enabling, which some tools print and the kernel ignores. */
#define IGNORED_BITS 0x530000ULL

/* Takes "u" or ":u". */
static bool read_modifiers(struct perf_name *name, const char *text)
{
	const bool user = strpbrk(text, "uU"), kernel = strpbrk(text, "kK");

	if (user != kernel)
		name->mode = user ? PERF_MODE_USER : PERF_MODE_KERNEL;
	return text[strspn(text, ":" MODIFIERS)] == '\0' && (user || kernel || !strchr(text, 'h'));
}

static bool read_bare(struct perf_name *name, const char *text)
{
	struct error unused;

	name->has_code = event_parse(&name->event, text, text, &unused) == 0;
	return name->event.name[0] != '\0';
}

static bool is_arm(const char *pmu)
{
	return strncmp(pmu, "armv", strlen("armv")) == 0;
}

static bool read_term(struct perf_name *name, const char *key, uint64_t value)
{
	static const struct {
		const char *key;
		unsigned shift;
	} fields[] = { { "config", 0 }, { "umask", 8 }, { "edge", 18 },
		       { "any", 21 },	{ "inv", 23 },	{ "cmask", 24 } };
	struct event *event = &name->event;

	if (strcasecmp(key, "event") == 0) {
		/* AMD keeps the high bits of the number apart. */
		event->config |= is_arm(name->pmu) ? value : (value & 0xff) | value >> 8 << 32;
		return true;
	}
	if (strcasecmp(key, "config1") == 0 || strcasecmp(key, "frontend") == 0) {
		event->config1 = value;
		return true;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
		if (strcasecmp(key, fields[i].key) == 0) {
			event->config |= value << fields[i].shift;
			return true;
		}
	}
	return strcasecmp(key, "period") == 0;
}

static bool read_terms(struct perf_name *name, char *terms)
{
	if (!strpbrk(terms, "=,"))
		return read_bare(name, terms);
	name->event.type = PERF_TYPE_RAW;
	name->has_code = true;
	for (char *term; (term = text_next_word(&terms));) {
		const char *key = strsep(&term, "=");
		char *end = NULL;
		const uint64_t value = term ? strtoull(term, &end, 0) : 1;

		if (strcasecmp(key, "name") != 0 && ((end && *end) || !read_term(name, key, value)))
			return false;
	}
	return true;
}

bool perf_name_parse(struct perf_name *name, const char *text)
{
	char copy[PERF_NAME_SIZE];
	char *rest = copy;

	*name = (struct perf_name){ 0 };
	text_copy(copy, sizeof(copy), text);

	char *body = strsep(&rest, "/");

	if (rest) {
		for (size_t i = 0; body[i] && i + 1 < sizeof(name->pmu); i++)
			name->pmu[i] = (char)tolower((unsigned char)body[i]);
		body = strsep(&rest, "/");
		if (!rest || !read_modifiers(name, rest))
			return false;
		if (strcmp(name->pmu, "cpu") == 0)
			name->pmu[0] = '\0';
		else if (strncmp(name->pmu, "cpu_", strlen("cpu_")) != 0 && !is_arm(name->pmu))
			return false;
	}
	/* Some versions put the modifiers inside the slashes. */
	rest = body;
	body = strsep(&rest, ":");
	return (!rest || read_modifiers(name, rest)) && read_terms(name, body);
}

bool perf_name_is(const struct perf_name *name, const struct event *event, bool by_raw_code)
{
	const struct event *own = &name->event;

	if (!name->has_code)
		return strcasecmp(own->name, event->name) == 0;
	if (own->type != event->type)
		return false;
	if (own->type != PERF_TYPE_RAW)
		return own->config == event->config;
	return by_raw_code && (own->config & ~IGNORED_BITS) == event->config &&
	       own->config1 == event->config1;
}
