/* Parses events in the forms that perf accepts: names, raw codes, PMU/TERMS/ and tracepoints. */
#include "stalltop/metric/event_spec.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define MODIFIERS "ukhpPGHSDI"

/* Returns the text after the number, or NULL if it does not start with `prefix` and a number. */
static const char *parse_hex(const char *text, const char *prefix, uint64_t *number)
{
	const size_t length = strlen(prefix);
	char *end;

	if (strncasecmp(text, prefix, length) != 0 || !isxdigit((unsigned char)text[length]))
		return NULL;
	errno = 0;
	*number = strtoull(text + length, &end, 16);
	return errno ? NULL : end + strspn(end, " \t");
}

int event_parse(struct event *event, const char *name, const char *spec, struct error *err)
{
	*event = (struct event){ .type = PERF_TYPE_RAW };
	if (strlen(name) >= sizeof(event->name))
		return error_set(err, -E2BIG, "an event's name is limited to %zu bytes",
				 sizeof(event->name) - 1);
	text_copy(event->name, sizeof(event->name), name);
	if (event_set_generic(event, spec))
		return 0;

	const char *rest = parse_hex(spec, *spec == '0' ? "0x" : "r", &event->config);

	if (rest && *rest)
		rest = parse_hex(rest, "config1=0x", &event->config1);
	if (!rest || *rest)
		return error_set(err, -EINVAL,
				 "'%s' is neither a generic event nor a code such as 0x1a2", spec);
	return 0;
}

static bool is_word(const char *text)
{
	if (*text == '\0' || *text == '.')
		return false;
	while (isalnum((unsigned char)*text) || (*text && strchr("_-.", *text)))
		text++;
	return *text == '\0';
}

static bool is_modifier(const char *text)
{
	return *text && text[strspn(text, MODIFIERS)] == '\0';
}

static int refuse_modifier(const char *text, struct error *err)
{
	return error_set(err, -EINVAL,
			 "an event takes no modifier such as '%s': kernel mode is counted for all "
			 "events or for none",
			 text);
}

/* As in perf, a leading 0 does not make it octal. */
static bool read_number(const char *text, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return isdigit((unsigned char)*text) && *end == '\0' && errno == 0;
}

static void remove_blanks_around_equals(char *text)
{
	char *out = text;

	for (const char *in = text; *in; in++)
		if (!isblank((unsigned char)*in) ||
		    (in[strspn(in, BLANKS)] != '=' && (out == text || out[-1] != '=')))
			*out++ = *in;
	*out = '\0';
}

static int read_terms(struct user_event *event, char *text, struct error *err)
{
	remove_blanks_around_equals(text);
	for (char *word; (word = text_next_word(&text));) {
		const char *name = strsep(&word, "=");
		struct spec_term term = { .name = name, .value = 1, .bare = !word };

		if (event->term_count == SPEC_MAX_TERMS)
			return error_set(err, -E2BIG, "an event is limited to %d terms",
					 SPEC_MAX_TERMS);
		if (!is_word(name))
			return error_set(err, -EINVAL, "expected a term such as event=0x3c at '%s'",
					 name);
		/* It is only perf's label for the event. */
		if (strcasecmp(name, "name") == 0) {
			event->label = word && is_word(word) ? word : event->label;
			continue;
		}
		if (word && !read_number(word, &term.value))
			return error_set(err, -EINVAL, "%s must be a number of 64 bits, not '%s'",
					 name, word);
		event->terms[event->term_count++] = term;
	}
	return event->term_count > 0 ? 0 : error_set(err, -EINVAL, "the event has no terms");
}

static int read_pmu_form(struct user_event *event, char *text, struct error *err)
{
	event->form = SPEC_PMU;
	event->pmu = strsep(&text, "/");

	char *terms = strsep(&text, "/");

	if (text && is_modifier(text))
		return refuse_modifier(text, err);
	if (!is_word(event->pmu) || !text || *text)
		return error_set(err, -EINVAL, "expected PMU/TERMS/, as in cpu/event=0x3c/");
	return read_terms(event, terms, err);
}

static int read_code(struct user_event *event, char *text, struct error *err)
{
	uint64_t type = PERF_TYPE_RAW;

	if (read_terms(event, text, err) < 0)
		return err->code;
	for (size_t i = 0; i < event->term_count; i++) {
		const struct spec_term *term = &event->terms[i];
		uint64_t *field = strcasecmp(term->name, "type") == 0
					  ? &type
					  : event_config(&event->event, term->name);

		if (!field || term->bare)
			return error_set(
				err, -EINVAL,
				"expected type=N config=N, or a PMU as in cpu/event=0x3c/, "
				"at '%s'",
				term->name);
		*field = term->value;
	}
	event->event.type = (uint32_t)type;
	return type <= UINT32_MAX ? 0 : error_set(err, -ERANGE, "type must fit in 32 bits");
}

static int read_name(struct user_event *event, char *text, struct error *err)
{
	const char *first = strsep(&text, ":");

	if (text && is_modifier(text))
		return refuse_modifier(text, err);
	if (!is_word(first) || (text && !is_word(text)))
		return error_set(err, -EINVAL,
				 "expected an event's name, rNNNN, PMU/TERMS/ or type=N config=N");
	event->form = text ? SPEC_TRACEPOINT : SPEC_NAME;
	event->pmu = text ? first : NULL;
	event->terms[event->term_count++] = (struct spec_term){ text ? text : first, 1, true };
	event->nearest.typed = first;
	for (size_t i = 0; event_generic_at(i); i++)
		suggestion_offer(&event->nearest, event_generic_at(i));
	return 0;
}

static int read_spec(struct user_event *event, char *text, struct error *err)
{
	struct error unused;

	if (event_parse(&event->event, "", text, &unused) == 0)
		return 0;
	event->event = (struct event){ 0 };
	if (strchr(text, '/'))
		return read_pmu_form(event, text, err);
	return strchr(text, '=') ? read_code(event, text, err) : read_name(event, text, err);
}

int user_event_parse(struct user_event *event, const char *name, const char *spec,
		     struct arena *arena, struct error *err)
{
	const size_t size = strlen(spec) + 1;
	uint32_t digest = 0;

	*event = (struct user_event){ .name = name, .label = name, .form = SPEC_CODE };
	if (strlen(name) > USER_EVENT_MAX_NAME || size > SPEC_MAX_BYTES + 1)
		return error_set(err, -E2BIG, "an event is limited to %d bytes, and its name to %d",
				 SPEC_MAX_BYTES, USER_EVENT_MAX_NAME);
	if (strncmp(name, USER_EVENT_UNNAMED, strlen(USER_EVENT_UNNAMED)) == 0)
		event->label = arena_strdup(arena, spec);
	if (read_spec(event, arena_copy(arena, spec, size), err) < 0)
		return err->code;
	for (; *spec; spec++)
		if (!isblank((unsigned char)*spec))
			digest = 131 * digest + (uint32_t)tolower((unsigned char)*spec);
	snprintf(event->event.name, sizeof(event->event.name), "%s#%08" PRIx32, name, digest);
	return 0;
}
