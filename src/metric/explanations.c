/* Defines the sections of a diagnosis: drill-down rules, sentences, top-down nodes and caches. */
#include <errno.h>
#include <string.h>

#include "definitions.h"

#define MAX_VERDICTS 64

/* Bit n stands for the list's name n. Leaves `*mask` alone if the key is not there. */
static int read_mask(struct catalog *catalog, const struct ini_section *section, const char *key,
		     const struct name_list *list, uint64_t *mask, struct error *err)
{
	const struct ini_entry *entry = ini_find(section, key);

	if (!entry)
		return 0;
	for (const char *const *word = ini_words(&catalog->arena, entry); *word; word++) {
		const size_t index = name_list_find(list, *word, "name", err);

		if (index == NAME_NONE)
			return ini_blame(entry, err);
		if (index >= MAX_VERDICTS) {
			error_set(err, -E2BIG, "only the first %d can be named here", MAX_VERDICTS);
			return ini_blame(entry, err);
		}
		*mask |= UINT64_C(1) << index;
	}
	return 0;
}

int catalog_define_drilldown_rule(struct catalog *catalog, const struct ini_section *section,
				  struct error *err)
{
	static const char *const keys[] = { "when", "sets", "reason", NULL };
	const struct formula *when = NULL;
	uint64_t sets = 0;

	if (section_check_name(section, &catalog->drilldown_rule_names, err) < 0 ||
	    section_check(section, keys, 3, err) < 0 ||
	    catalog_read_formula(catalog, section, "when", &when, err) < 0 ||
	    read_mask(catalog, section, "sets", &catalog->set_names, &sets, err) < 0)
		return err->code;
	*DEFINE(catalog->drilldown_rule_names, catalog->drilldown_rules, section->name) =
		(struct drilldown_rule){ when, (set_mask)sets };
	return 0;
}

int catalog_define_remark(struct catalog *catalog, const struct ini_section *section,
			  struct error *err)
{
	static const char *const keys[] = { "text", "verdicts", "when", "topic", "reason", NULL };
	static const char *const kinds[REMARK_KINDS] = { "finding", "evidence", "advice",
							 "caveat" };
	struct remark remark = { .topic = ini_get(section, "topic", NULL) };

	remark.kind =
		(enum remark_kind)names_find(kinds, REMARK_KINDS, section->kind, "section", err);
	if (section_check_name(section, &catalog->remark_names, err) < 0 ||
	    section_check(section, keys, 1, err) < 0 ||
	    catalog_read_formula(catalog, section, "when", &remark.when, err) < 0 ||
	    read_mask(catalog, section, "verdicts", &catalog->verdict_names, &remark.verdicts,
		      err) < 0)
		return err->code;

	const struct ini_entry *text = ini_find(section, "text");

	remark.text = template_compile(&catalog->arena, text->value, &catalog->symbol_names, err);
	if (!remark.text)
		return ini_blame(text, err);
	*DEFINE(catalog->remark_names, catalog->remarks, section->name) = remark;
	return 0;
}

/* Leaves `*list` alone if the key is not there. */
static int read_formula_columns(struct catalog *catalog, const struct ini_section *section,
				const char *key, struct column_list *list, struct error *err)
{
	const struct ini_entry *entry = ini_find(section, key);

	if (entry && catalog_read_columns(catalog, entry, list, err) < 0)
		return err->code;
	for (size_t i = 0; entry && i < list->count; i++) {
		if (list->columns[i]->field != FIELD_NONE) {
			error_set(err, -EINVAL, "'%s' has no formula", list->columns[i]->id);
			return ini_blame(entry, err);
		}
	}
	return 0;
}

int catalog_define_node(struct catalog *catalog, const struct ini_section *section,
			struct error *err)
{
	static const char *const keys[] = { "label", "share", "parent", "verdicts", NULL };
	struct node_definition node = { .label = ini_get(section, "label", NULL),
					.parent = NAME_NONE };

	if (section_check_name(section, &catalog->node_names, err) < 0 ||
	    section_check(section, keys, 2, err) < 0 ||
	    read_formula_columns(catalog, section, "share", &node.share, err) < 0 ||
	    section_reference(section, "parent", &catalog->node_names, &node.parent, err) < 0 ||
	    read_mask(catalog, section, "verdicts", &catalog->verdict_names, &node.verdicts, err) <
		    0)
		return err->code;
	*DEFINE(catalog->node_names, catalog->nodes, section->name) = node;
	return 0;
}

int catalog_define_cache_level(struct catalog *catalog, const struct ini_section *section,
			       struct error *err)
{
	static const char *const keys[] = { "label", "ladder", "mpki", "miss_pct", NULL };
	struct cache_level_definition level = { .label = ini_get(section, "label", NULL),
						.hierarchy = ini_get(section, "ladder", NULL) };

	if (section_check_name(section, &catalog->cache_level_names, err) < 0 ||
	    section_check(section, keys, 3, err) < 0 ||
	    read_formula_columns(catalog, section, "mpki", &level.mpki, err) < 0 ||
	    read_formula_columns(catalog, section, "miss_pct", &level.miss_pct, err) < 0)
		return err->code;
	*DEFINE(catalog->cache_level_names, catalog->levels, section->name) = level;
	return 0;
}

int catalog_define_trend(struct catalog *catalog, const struct ini_section *section,
			 struct error *err)
{
	static const char *const keys[] = { "hardware", "software", NULL };

	if (section_check(section, keys, 2, err) < 0 ||
	    read_formula_columns(catalog, section, "hardware", &catalog->trend.hardware, err) < 0)
		return err->code;
	return read_formula_columns(catalog, section, "software", &catalog->trend.software, err);
}
