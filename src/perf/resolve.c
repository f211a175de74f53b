/* Turns the text of a user's event into its type and config, using sysfs and tracefs. */
#include "resolve.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/capability.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/system.h"

#define CONFIG_BITS 64

/* A name that is close to one of these is a typo. Any other may be right on another machine. */
static const char *const usual_pmus[] = { "cpu", "cpu_core", "cpu_atom", NULL };
static const char *const usual_terms[] = { "event",
					   "umask",
					   "umask2",
					   "cmask",
					   "edge",
					   "inv",
					   "any",
					   "pc",
					   "eq",
					   "ldlat",
					   "in_tx",
					   "in_tx_cp",
					   "offcore_rsp",
					   "frontend",
					   "config",
					   "config1",
					   "config2",
					   "config3",
					   "long",
					   "rdpmc",
					   "threshold",
					   "threshold_compare",
					   "threshold_count",
					   NULL };

static int check_spelling(const char *name, const char *kind, const char *const *usual,
			  struct error *err)
{
	struct suggestion nearest = { .typed = name };

	for (; *usual; usual++)
		suggestion_offer(&nearest, *usual);
	if (!nearest.best || nearest.distance == 0 || nearest.distance > 2)
		return -ENOTSUP;
	return suggestion_fail(&nearest, kind, err);
}

/* Ignores case, because sysfs has names in lower case that manuals have in upper case. */
static const char *find_entry(const glob_t *entries, const char *name)
{
	for (size_t i = 0; i < entries->gl_pathc; i++)
		if (strcasecmp(basename(entries->gl_pathv[i]), name) == 0)
			return entries->gl_pathv[i];
	return NULL;
}

static bool read_entry(char *out, size_t size, const char *directory, const char *part,
		       const char *name)
{
	glob_t entries;

	file_glob(&entries, "%s/%s/*", directory, part);

	const char *path = find_entry(&entries, name);
	const bool found = path && file_read(out, size, "%s", path) > 0;

	globfree(&entries);
	return found;
}

/* `format` is as in "config:0-7,32-35": the value's low bits go to the first range. */
static int set_bits(struct event *event, char *format, uint64_t value)
{
	uint64_t *field = event_config(event, strsep(&format, ":"));

	for (char *range; field && (range = strsep(&format, ","));) {
		const unsigned long low = strtoul(range, &range, 10);
		const unsigned long high = *range == '-' ? strtoul(range + 1, NULL, 10) : low;

		for (unsigned long bit = low; bit <= high && bit < CONFIG_BITS; bit++) {
			*field = (*field & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
			value >>= 1;
		}
	}
	return field && value == 0 ? 0 : -ENOTSUP;
}

static int apply_field(const char *directory, const struct spec_term *term, struct event *event,
		       struct error *err)
{
	uint64_t *whole = event_config(event, term->name);
	char format[128];

	if (whole) {
		*whole = term->value;
		return 0;
	}
	if (read_entry(format, sizeof(format), directory, "format", term->name))
		return set_bits(event, format, term->value);
	return term->bare ? -ENOTSUP : check_spelling(term->name, "term", usual_terms, err);
}

/* `terms` is what sysfs has for a named event, such as "event=0xcd,umask=0x1,ldlat=3". A value of
 * "?" is one that the user would have to supply. */
static int apply_named(const char *folder, char *terms, struct event *event)
{
	struct error unused;
	size_t count = 0;

	for (char *value; (value = text_next_word(&terms)); count++) {
		struct spec_term term = { .name = strsep(&value, "="), .value = 1, .bare = !value };

		if (value)
			term.value =
				strtoull(value, &value, strncasecmp(value, "0x", 2) == 0 ? 16 : 10);
		if ((value && *value) || apply_field(folder, &term, event, &unused) < 0)
			return -ENOTSUP;
	}
	return count > 0 ? 0 : -ENOTSUP;
}

/* A mistake in a later term matters more than this machine's lack of an earlier one. */
static int apply_terms(const char *directory, const struct user_event *user, struct event *event,
		       struct error *err)
{
	int result = 0;

	for (size_t i = 0; i < user->term_count && result != -EINVAL; i++) {
		const struct spec_term *term = &user->terms[i];
		char text[SPEC_MAX_BYTES];
		const int outcome = term->bare && read_entry(text, sizeof(text), directory,
							     "events", term->name)
					    ? apply_named(directory, text, event)
					    : apply_field(directory, term, event, err);

		result = outcome < 0 ? outcome : result;
	}
	return result;
}

/* Gives an event of a core PMU the raw type. Fails if the PMU is that of another core type. */
static int check_core_type(const struct resolver *resolver, struct event *event)
{
	const struct machine *machine = resolver->machine;

	for (unsigned i = 0; i < machine->core_type_count; i++) {
		if (machine->core_types[i].pmu[0] &&
		    machine->core_types[i].pmu_type == event->type) {
			event->type = PERF_TYPE_RAW;
			return i == resolver->core_type ? 0 : -ENOTSUP;
		}
	}
	return 0;
}

static int resolve_in_pmu(const struct resolver *resolver, const char *pmu,
			  const struct user_event *user, struct event *event, struct error *err)
{
	const char *own = resolver->machine->core_types[resolver->core_type].pmu;
	char directory[PATH_MAX], cpus[8];
	glob_t entries;

	if (strcasecmp(pmu, "cpu") == 0 && *own)
		pmu = own;
	file_glob(&entries, "%s/*", resolver->devices);

	const char *found = find_entry(&entries, pmu);

	snprintf(directory, sizeof(directory), "%s/%s", resolver->devices,
		 found ? basename(found) : pmu);
	globfree(&entries);
	/* A PMU that serves a whole socket or device lists the CPUs on which to open it. */
	if (strncasecmp(pmu, "uncore", strlen("uncore")) == 0 ||
	    file_read(cpus, sizeof(cpus), "%s/cpumask", directory) >= 0)
		return error_set(err, -EINVAL,
				 "the PMU '%s' counts for a whole socket or device, and cannot "
				 "tell tasks apart",
				 pmu);

	const long long type = file_read_integer(-1, "%s/type", directory);
	const int result = apply_terms(directory, user, event, err);

	if (type < 0 && result != -EINVAL)
		return check_spelling(pmu, "PMU", usual_pmus, err);
	event->type = (uint32_t)type;
	return result < 0 ? result : check_core_type(resolver, event);
}

static int refuse_name(const struct user_event *user, const glob_t *known, struct error *err)
{
	struct suggestion nearest = user->nearest;

	for (size_t i = 0; i < known->gl_pathc; i++)
		suggestion_offer(&nearest, basename(known->gl_pathv[i]));
	if (nearest.best)
		return suggestion_fail(&nearest, "event", err);
	return error_set(err, -EINVAL,
			 "unknown event '%s'; write cpu/%s/ if only other machines have it",
			 nearest.typed, nearest.typed);
}

static int resolve_name(const struct resolver *resolver, const struct user_event *user,
			struct event *event, struct error *err)
{
	if (resolve_in_pmu(resolver, "cpu", user, event, err) == 0)
		return 0;
	if (user->ours)
		return -ENOTSUP;

	glob_t known;

	file_glob(&known, "%s/*/events/*", resolver->devices);

	const char *path = find_entry(&known, user->terms[0].name);
	char pmu[NAME_MAX + 1];

	text_copy(pmu, sizeof(pmu), path ? path + strlen(resolver->devices) + 1 : "");
	pmu[strcspn(pmu, "/")] = '\0';

	const int result = path ? resolve_in_pmu(resolver, pmu, user, event, err)
				: refuse_name(user, &known, err);

	globfree(&known);
	return result;
}

/* Offers the name of each directory in `parent`. The caller calls globfree(). */
static void offer_directories(struct suggestion *nearest, glob_t *entries, const char *parent)
{
	file_glob(entries, "%s/*/", parent);
	for (size_t i = 0; i < entries->gl_pathc; i++) {
		*strrchr(entries->gl_pathv[i], '/') = '\0';
		suggestion_offer(nearest, basename(entries->gl_pathv[i]));
	}
}

/* A missing subsystem may be in a module, so its name is a typo only if a similar one has the
 * event. Where tracefs is not readable, every name passes. */
static int check_tracepoint(const char *mount, const struct user_event *user, struct error *err)
{
	const char *name = user->terms[0].name;
	struct suggestion system = { .typed = user->pmu }, point = { .typed = name };
	char directory[PATH_MAX];
	glob_t systems, points = { 0 };
	int result = 0;

	snprintf(directory, sizeof(directory), "%s/events", mount);
	offer_directories(&system, &systems, directory);
	if (system.best) {
		snprintf(directory, sizeof(directory), "%s/events/%s", mount, system.best);
		offer_directories(&point, &points, directory);
	}

	const bool system_exists = system.best && strcmp(system.best, user->pmu) == 0;
	const bool point_exists = point.best && strcmp(point.best, name) == 0;

	if (point.best && system_exists != point_exists)
		result =
			error_set(err, -EINVAL, "unknown tracepoint '%s:%s'; did you mean '%s:%s'?",
				  user->pmu, name, system.best, point.best);
	else if (system_exists && !point_exists && points.gl_pathc > 0)
		result = error_set(err, -EINVAL, "unknown tracepoint '%s:%s'; %s lists them",
				   user->pmu, name, directory);
	globfree(&points);
	globfree(&systems);
	return result;
}

static int resolve_tracepoint(const struct user_event *user, struct event *event, struct error *err)
{
	static const char *const mounts[] = { TRACEFS_DIR, OLD_TRACEFS_DIR };
	long long id = -1;

	/* Both names are plain words, so the path stays within tracefs. */
	capability_borrow();
	for (size_t i = 0; i < ARRAY_LENGTH(mounts) && id < 0; i++)
		id = file_read_integer(-1, "%s/events/%s/%s/id", mounts[i], user->pmu,
				       user->terms[0].name);
	capability_return();
	event->type = PERF_TYPE_TRACEPOINT;
	event->config = (uint64_t)id;
	for (size_t i = 0; i < ARRAY_LENGTH(mounts) && id < 0; i++)
		if (check_tracepoint(mounts[i], user, err) < 0)
			return err->code;
	return id < 0 ? -ENOTSUP : 0;
}

int event_resolve(const struct resolver *resolver, const struct user_event *user,
		  struct event *event, struct error *err)
{
	*event = user->event;
	switch (user->form) {
	case SPEC_NAME:
		return resolve_name(resolver, user, event, err);
	case SPEC_PMU:
		return resolve_in_pmu(resolver, user->pmu, user, event, err);
	case SPEC_TRACEPOINT:
		return resolve_tracepoint(user, event, err);
	case SPEC_CODE:
		break;
	}
	/* A raw code applies to every core type, although the P-cores' PMU has the same type. */
	return event->type == PERF_TYPE_RAW ? 0 : check_core_type(resolver, event);
}

int pmu_check_event(const struct user_event *user, const struct machine *machine, struct error *err)
{
	struct event event;

	if (event_resolve(&(struct resolver){ PMU_DIR, machine, 0 }, user, &event, err) == -EINVAL)
		return error_prefix(err, "%s", user->origin);
	return 0;
}
