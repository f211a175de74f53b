/* The editor behind the key W must change one value, and leave the others as they were read. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "stalltop/iniedit.h"
#include "stalltop/inifile.h"

#define NEW_VALUE "new value"

static const struct iniedit_key edited = { INIFILE_OPTIONS, "", "sort" };

struct reading_of_text {
	FILE *others; /* A line for each entry but the edited one. */
	bool has_key, has_new_value;
};

static int take(void *context, const struct inifile_entry *entry, struct error *err)
{
	struct reading_of_text *reading = context;

	(void)err;
	if (strcmp(entry->kind, edited.kind) == 0 && !entry->name[0] &&
	    inifile_same_key(entry->key, edited.key)) {
		reading->has_key = true;
		reading->has_new_value = strcmp(entry->value, NEW_VALUE) == 0;
	} else {
		fprintf(reading->others, "[%s %s] %s = %s\n", entry->kind, entry->name, entry->key,
			entry->value);
	}
	return 0;
}

/* The other entries, or NULL if the text is refused. The caller frees them. */
static char *read_text(const char *text, struct reading_of_text *reading)
{
	struct error err;
	char *others;
	size_t length;

	*reading = (struct reading_of_text){ .others = xopen_memstream(&others, &length) };

	const int result = inifile_parse("input", text, take, reading, &err);

	fclose(reading->others);
	if (result == 0)
		return others;
	require_reason(&err);
	free(others);
	return NULL;
}

void fuzz_ini(struct input input)
{
	struct reading_of_text before, after;
	char *changed = iniedit_set(input.text, &edited, NEW_VALUE);
	char *others = read_text(input.text, &before);
	char *others_after = read_text(changed, &after);

	if (others) {
		REQUIRE(iniedit_has(input.text, &edited) == before.has_key, input.text);
		REQUIRE(others_after && strcmp(others, others_after) == 0, changed);
		REQUIRE(after.has_new_value, changed);
	}
	free(others_after);
	free(others);
	free(changed);
	free(iniedit_append(input.text, "[column added]\n"));
	free(iniedit_ensure_heading(input.text, "theme", "mine", "palette"));
	free(iniedit_without(input.text, INIFILE_OPTIONS));
	free(iniedit_quote(input.text));
}
