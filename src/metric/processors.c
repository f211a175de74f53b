/* The processors that a user can name, from the [processors] sections of data/cpus/. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "definitions.h"
#include "stalltop/metric/metrics.h"

static bool read_number(struct core_type *core, const char *word)
{
	const struct {
		const char *key;
		unsigned *field;
	} fields[] = {
		{ "family=", &core->family },	  { "model=", &core->model },
		{ "stepping=", &core->stepping }, { "implementer=", &core->implementer },
		{ "part=", &core->part },	  { "revision=", &core->revision },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
		const size_t length = strlen(fields[i].key);
		char *end;

		if (strncmp(word, fields[i].key, length) == 0) {
			*fields[i].field = (unsigned)strtoul(word + length, &end, 0);
			return *end == '\0';
		}
	}
	return false;
}

static void make_hybrid(struct processor *processor, bool atom)
{
	struct core_type *types = processor->machine.core_types;

	processor->machine.core_type_count = 2;
	processor->named_type = atom;
	types[1] = types[0];
	types[1].atom = true;
	text_copy(types[0].pmu, sizeof(types[0].pmu), "cpu_core");
	text_copy(types[1].pmu, sizeof(types[1].pmu), "cpu_atom");
}

static int read_processor(const struct ini_entry *entry, struct processor *processor,
			  struct error *err)
{
	static const char *const vendors[] = { [VENDOR_OTHER] = "other",
					       [VENDOR_INTEL] = "intel",
					       [VENDOR_AMD] = "amd",
					       [VENDOR_ARM] = "arm" };
	struct arena arena = { 0 };
	const char *const *words = ini_words(&arena, entry);
	const size_t vendor =
		names_find(vendors, ARRAY_LENGTH(vendors), *words ? *words : "", "vendor", err);
	int result = vendor == NAME_NONE ? err->code : 0;

	*processor = (struct processor){ .name = entry->key, .machine.core_type_count = 1 };
	text_copy(processor->machine.cpu_name, sizeof(processor->machine.cpu_name), entry->key);
	if (result == 0)
		processor->machine.core_types[0].vendor = (enum vendor)vendor;
	for (size_t i = 1; result == 0 && words[i]; i++) {
		if (strcmp(words[i], "p-core") == 0 || strcmp(words[i], "e-core") == 0)
			make_hybrid(processor, *words[i] == 'e');
		else if (!read_number(&processor->machine.core_types[0], words[i]))
			result =
				error_set(err, -EINVAL, "'%s' is no part of an identity", words[i]);
	}
	arena_free(&arena);
	return result < 0 ? ini_blame(entry, err) : 0;
}

static const struct ini_entry *processor_at(const struct catalog *catalog, size_t index)
{
	for (size_t i = 0; i < catalog->cpu_names.count; i++) {
		const struct ini_section *section = catalog->cpus[i];

		while (section && strcmp(section->kind, "processors") != 0)
			section = section->next;
		for (const struct ini_entry *entry = section ? section->entries : NULL; entry;
		     entry = entry->next)
			if (index-- == 0)
				return entry;
	}
	return NULL;
}

int processor_find(const struct catalog *catalog, const char *name, struct processor *processor,
		   struct error *err)
{
	const struct ini_entry *entry;
	char *list;
	size_t length;

	for (size_t i = 0; (entry = processor_at(catalog, i)); i++)
		if (strcasecmp(entry->key, name) == 0)
			return read_processor(entry, processor, err);

	FILE *out = xopen_memstream(&list, &length);
	char *typed = text_clean(name, 40);

	for (size_t i = 0; (entry = processor_at(catalog, i)); i++)
		fprintf(out, "%s%s", i > 0 ? ", " : "", entry->key);
	fclose(out);
	error_set(err, -ENOENT, "unknown CPU '%s'; choose from %s", typed, list);
	free(typed);
	free(list);
	return err->code;
}
