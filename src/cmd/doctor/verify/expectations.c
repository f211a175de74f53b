#include "expectations.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "stalltop/base/inifile.h"
#include "stalltop/base/text.h"

#define PATH "src/cmd/doctor/verify/expectations.ini"
#define MAX_CHOICES 64

struct loader {
	struct expectations *expectations;
	struct arena *arena;
	const char **columns, **verdicts;
	size_t column_count, verdict_count;
	int section_line;
};

/* Sets the bit of each of the names that `list` has. */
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
	static const char *const operands[] = { [OPERAND_SEEN] = "seen", [OPERAND_CALM] = "calm" };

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

static int read_entry(void *context, const struct inifile_entry *entry, struct error *err)
{
	struct loader *loader = context;
	struct expectations *all = loader->expectations;

	if (strcmp(entry->kind, "check") != 0 || !entry->name[0])
		return error_set(err, -EINVAL, "expected a section [check NAME]");
	if (entry->section_line != loader->section_line)
		ARRAY_PUSH(all->items, all->count)->id = arena_strdup(loader->arena, entry->name);
	loader->section_line = entry->section_line;
	return set_key(loader, &all->items[all->count - 1], entry->key,
		       arena_strdup(loader->arena, entry->value), err);
}

static int check_complete(const struct expectations *expectations, struct error *err)
{
	for (size_t i = 0; i < expectations->count; i++) {
		const struct expectation *item = &expectations->items[i];

		if (!item->workloads || !item->figure || !item->reason ||
		    !item->condition == !item->verdicts)
			return error_set(err, -EINVAL,
					 PATH ": '%s' needs workloads, figure, reason, and either "
					      "expect or verdicts",
					 item->id);
	}
	return 0;
}

int expectations_load(struct expectations *expectations, const struct catalog *catalog,
		      struct arena *arena, struct error *err)
{
	struct loader loader = { expectations, arena, .section_line = -1 };
	const struct embedded_file *file = embedded_files;

	while (file->path && strcmp(file->path, PATH) != 0)
		file++;
	if (!file->path)
		return error_set(err, -ENOENT, PATH " was not compiled in");
	for (size_t i = 0; catalog_column(catalog, i); i++)
		*ARRAY_PUSH(loader.columns, loader.column_count) = catalog_column(catalog, i)->id;
	for (size_t i = 0; catalog_verdict(catalog, i); i++)
		*ARRAY_PUSH(loader.verdicts, loader.verdict_count) =
			catalog_verdict(catalog, i)->id;

	const int result = inifile_parse(PATH, file->text, read_entry, &loader, err);

	free(loader.columns);
	free(loader.verdicts);
	return result < 0 ? result : check_complete(expectations, err);
}

bool expectation_allows(const struct expectation *expectation, const struct catalog *catalog,
			const struct verdict *verdict)
{
	for (size_t i = 0; verdict && i < MAX_CHOICES; i++)
		if (catalog_verdict(catalog, i) == verdict)
			return expectation->verdicts >> i & 1;
	return false;
}
