/* Reading the checks of expectations.ini, which is compiled in. */
#include "expectations.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "stalltop/base/ini.h"
#include "stalltop/base/text.h"

#define PATH "src/cmd/doctor/verify/expectations.ini"
#define MAX_CHOICES 64

struct loader {
	struct expectations *expectations;
	struct arena *arena;
	const char **columns, **verdicts;
	size_t column_count, verdict_count;
};

/* For each word of `list`, sets the bit of its index in `names`. */
static int choose(const char *list, const char *const *names, size_t count, uint64_t *chosen,
		  struct error *err)
{
	char *words = xstrdup(list);
	char *cursor = words;
	int result = 0;

	for (const char *word; result == 0 && (word = text_next_word(&cursor));) {
		size_t i = 0;

		while (i < count && strcasecmp(word, names[i]) != 0)
			i++;
		if (i < count && i < MAX_CHOICES)
			*chosen |= UINT64_C(1) << i;
		else
			result = error_set(err, -EINVAL, "'%s' is unknown", word);
	}
	free(words);
	return result;
}

static int choose_workloads(const char *list, uint64_t *chosen, struct error *err)
{
	const char *names[WORKLOAD_COUNT];

	for (enum workload workload = 0; workload < WORKLOAD_COUNT; workload++)
		names[workload] = workload_name(workload);
	return choose(list, names, WORKLOAD_COUNT, chosen, err);
}

static int set_key(const struct loader *loader, struct expectation *item, const char *key,
		   const char *value, struct error *err)
{
	static const char *const operands[] = {
		[OPERAND_SEEN] = "seen", [OPERAND_BASELINE] = "calm"
	};

	if (strcasecmp(key, "workloads") == 0)
		return choose_workloads(value, &item->workloads, err);
	if (strcasecmp(key, "figure") == 0) {
		item->figure_text = value;
		item->figure = formula_compile(loader->arena, value, loader->columns,
					       loader->column_count, err);
		return item->figure ? 0 : err->code;
	}
	if (strcasecmp(key, "expect") == 0) {
		item->expected_text = value;
		item->condition =
			formula_compile(loader->arena, value, operands, OPERAND_COUNT, err);
		return item->condition ? 0 : err->code;
	}
	if (strcasecmp(key, "verdicts") == 0) {
		item->expected_text = value;
		return choose(value, loader->verdicts, loader->verdict_count, &item->verdicts, err);
	}
	if (strcasecmp(key, "except") == 0)
		item->except = value;
	else if (strcasecmp(key, "reason") == 0)
		item->reason = value;
	else
		return error_set(err, -EINVAL, "a check has no key '%s'", key);
	return 0;
}

static int read_checks(const struct loader *loader, const struct ini_file *file, struct error *err)
{
	struct expectations *all = loader->expectations;

	for (const struct ini_section *section = file->sections; section; section = section->next) {
		if (strcmp(section->kind, "check") != 0 || !section->name[0]) {
			error_set(err, -EINVAL, "expected a section [check NAME]");
			return ini_blame_section(section, err);
		}

		struct expectation *item = ARRAY_PUSH(all->items, all->count);

		item->id = section->name;
		for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
			if (set_key(loader, item, entry->key, entry->prose, err) < 0)
				return ini_blame(entry, err);
		if (!item->workloads || !item->figure || !item->reason ||
		    !item->condition == !item->verdicts) {
			error_set(
				err, -EINVAL,
				"a check needs workloads, figure, reason, and either expect or verdicts");
			return ini_blame_section(section, err);
		}
	}
	return 0;
}

int expectations_load(struct expectations *expectations, const struct catalog *catalog,
		      struct arena *arena, struct error *err)
{
	struct loader loader = { .expectations = expectations, .arena = arena };
	struct ini_file file;

	if (ini_parse_embedded(&file, arena, PATH, err) < 0)
		return err->code;
	for (size_t i = 0; catalog_column(catalog, i); i++)
		*ARRAY_PUSH(loader.columns, loader.column_count) = catalog_column(catalog, i)->id;
	for (size_t i = 0; catalog_verdict(catalog, i); i++)
		*ARRAY_PUSH(loader.verdicts, loader.verdict_count) =
			catalog_verdict(catalog, i)->id;

	const int result = read_checks(&loader, &file, err);

	free(loader.columns);
	free(loader.verdicts);
	return result;
}

bool expectation_allows(const struct expectation *expectation, const struct catalog *catalog,
			const struct verdict *verdict)
{
	for (size_t i = 0; verdict && i < MAX_CHOICES; i++)
		if (catalog_verdict(catalog, i) == verdict)
			return expectation->verdicts >> i & 1;
	return false;
}
