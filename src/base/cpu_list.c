/* Parses and formats lists of CPUs. */
#include "stalltop/base/cpu_list.h"

#include <stdlib.h>

bool cpu_list_parse(const char *text, cpu_set_t *set)
{
	CPU_ZERO(set);
	while (*text >= '0' && *text <= '9') {
		char *end;
		const unsigned long first = strtoul(text, &end, 10);
		const unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, set);
		text = end + (*end == ',');
	}
	return CPU_COUNT(set) > 0;
}

const char *cpu_list_format(struct arena *arena, const cpu_set_t *set)
{
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);

	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		const size_t first = cpu;

		if (!CPU_ISSET(cpu, set))
			continue;
		while (CPU_ISSET(cpu + 1, set))
			cpu++;
		fprintf(out, "%s%zu", ftell(out) > 0 ? "," : "", first);
		if (cpu > first)
			fprintf(out, "-%zu", cpu);
	}
	fclose(out);

	const char *list = arena_strdup(arena, text);

	free(text);
	return list;
}
