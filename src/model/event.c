#include "stalltop/model/event.h"

#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/kernel.h"
#include "stalltop/base/memory.h"
#include "stalltop/base/text.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define CACHE(cache, operation, result)                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |                     \
				    PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct {
	const char *name;
	uint32_t type;
	uint64_t config;
} generic_events[] = {
	{ "cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", HARDWARE(INSTRUCTIONS) },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES) },
	{ "bus-cycles", HARDWARE(BUS_CYCLES) },
	{ "cache-references", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", HARDWARE(CACHE_MISSES) },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", HARDWARE(BRANCH_MISSES) },
	{ "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "L1-dcache-loads", CACHE(L1D, READ, ACCESS) },
	{ "L1-dcache-load-misses", CACHE(L1D, READ, MISS) },
	{ "L1-dcache-stores", CACHE(L1D, WRITE, ACCESS) },
	{ "L1-icache-loads", CACHE(L1I, READ, ACCESS) },
	{ "L1-icache-load-misses", CACHE(L1I, READ, MISS) },
	{ "LLC-loads", CACHE(LL, READ, ACCESS) },
	{ "LLC-load-misses", CACHE(LL, READ, MISS) },
	{ "dTLB-loads", CACHE(DTLB, READ, ACCESS) },
	{ "dTLB-load-misses", CACHE(DTLB, READ, MISS) },
	{ "iTLB-loads", CACHE(ITLB, READ, ACCESS) },
	{ "iTLB-load-misses", CACHE(ITLB, READ, MISS) },
	{ "task-clock", SOFTWARE(TASK_CLOCK) },
	{ "page-faults", SOFTWARE(PAGE_FAULTS) },
	{ "context-switches", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK) },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS) },
	{ "cgroup-switches", SOFTWARE(CGROUP_SWITCHES) },
	{ "L1-dcache-store-misses", CACHE(L1D, WRITE, MISS) },
	{ "L1-dcache-prefetches", CACHE(L1D, PREFETCH, ACCESS) },
	{ "L1-dcache-prefetch-misses", CACHE(L1D, PREFETCH, MISS) },
	{ "L1-icache-prefetches", CACHE(L1I, PREFETCH, ACCESS) },
	{ "L1-icache-prefetch-misses", CACHE(L1I, PREFETCH, MISS) },
	{ "branch-loads", CACHE(BPU, READ, ACCESS) },
	{ "branch-load-misses", CACHE(BPU, READ, MISS) },
	{ "node-loads", CACHE(NODE, READ, ACCESS) },
	{ "node-load-misses", CACHE(NODE, READ, MISS) },
	{ "LLC-stores", CACHE(LL, WRITE, ACCESS) },
	{ "LLC-store-misses", CACHE(LL, WRITE, MISS) },
	{ "LLC-prefetches", CACHE(LL, PREFETCH, ACCESS) },
	{ "LLC-prefetch-misses", CACHE(LL, PREFETCH, MISS) },
	{ "dTLB-stores", CACHE(DTLB, WRITE, ACCESS) },
	{ "dTLB-store-misses", CACHE(DTLB, WRITE, MISS) },
	{ "dTLB-prefetches", CACHE(DTLB, PREFETCH, ACCESS) },
	{ "dTLB-prefetch-misses", CACHE(DTLB, PREFETCH, MISS) },
	{ "node-stores", CACHE(NODE, WRITE, ACCESS) },
	{ "node-store-misses", CACHE(NODE, WRITE, MISS) },
	{ "node-prefetches", CACHE(NODE, PREFETCH, ACCESS) },
	{ "node-prefetch-misses", CACHE(NODE, PREFETCH, MISS) },
	/* Second names. */
	{ "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "faults", SOFTWARE(PAGE_FAULTS) },
	{ "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "migrations", SOFTWARE(CPU_MIGRATIONS) },
};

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

	for (size_t i = 0; i < ARRAY_LENGTH(generic_events); i++) {
		if (strcasecmp(spec, generic_events[i].name) == 0) {
			event->type = generic_events[i].type;
			event->config = generic_events[i].config;
			return 0;
		}
	}

	const char *rest = parse_hex(spec, *spec == '0' ? "0x" : "r", &event->config);

	if (rest && *rest)
		rest = parse_hex(rest, "config1=0x", &event->config1);
	if (!rest || *rest)
		return error_set(err, -EINVAL,
				 "'%s' is neither a generic event nor a code such as 0x1a2", spec);
	return 0;
}

const char *event_generic_at(size_t index)
{
	return index < ARRAY_LENGTH(generic_events) ? generic_events[index].name : NULL;
}

const char *event_generic_name(const struct event *event)
{
	for (size_t i = 0; i < ARRAY_LENGTH(generic_events); i++)
		if (event->type == generic_events[i].type &&
		    event->config == generic_events[i].config)
			return generic_events[i].name;
	return NULL;
}

void event_suggest_generic(struct suggestion *suggestion)
{
	for (size_t i = 0; i < ARRAY_LENGTH(generic_events); i++)
		suggestion_offer(suggestion, generic_events[i].name);
}

uint64_t *event_config(struct event *event, const char *name)
{
	if (strcasecmp(name, "config") == 0)
		return &event->config;
	if (strcasecmp(name, "config1") == 0)
		return &event->config1;
	return strcasecmp(name, "config2") == 0 ? &event->config2 : NULL;
}
