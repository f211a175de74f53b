/* Builds the sections of a diagnosis. */
#include "stalltop/report/diagnosis_report.h"

#define INDENT_PER_LEVEL 2

static void add_nodes(struct report *parent, const char *heading, const struct tree_node *nodes,
		      size_t count, const char *pointer)
{
	struct report *table = report_table(report_section(parent, NULL, heading), NULL);

	for (size_t i = 0; i < count; i++) {
		const struct tree_node *node = &nodes[i];
		struct report *row = report_row(table, NULL);

		row->value = node->share;
		row->style = node->bottleneck ? STYLE_ALARM : STYLE_PLAIN;
		report_words(row, "", "%*s%s %s", INDENT_PER_LEVEL * node->depth, "",
			     node->bottleneck ? pointer : " ", node->label);
		report_bar(row, node->share, node->bottleneck);
		report_number(row, NULL, "", node->share, 0, "%");
	}
}

void diagnosis_report_time(struct report *parent, const struct diagnosis *diagnosis,
			   const char *pointer)
{
	add_nodes(parent, "Where the time goes", diagnosis->nodes, diagnosis->node_count, pointer);
	add_nodes(parent, "How its CPU time divides", diagnosis->parts, diagnosis->part_count,
		  pointer);
}

void diagnosis_report_misses(struct report *parent, const struct diagnosis *diagnosis)
{
	struct report *table = report_table(report_section(parent, NULL, NULL), NULL);

	for (size_t i = 0; i < diagnosis->cache_level_count; i++) {
		const struct cache_level *level = &diagnosis->levels[i];
		struct report *row = report_row(table, NULL);

		row->value = value_known(level->miss_pct) ? level->miss_pct : level->mpki;
		row->style = level->warn ? STYLE_WARNING : STYLE_PLAIN;
		report_words(row, "Misses", "%c %s%s", level->warn ? '!' : ' ',
			     level->starts_hierarchy ? "" : "> ", level->label);
		report_number(row, NULL, "MPKI", level->mpki, 1, "");
		report_number(row, NULL, "MISS%", level->miss_pct, 1, "");
	}
}

void diagnosis_report_advice(struct report *parent, const struct diagnosis *diagnosis)
{
	struct report *advice = report_array(report_section(parent, NULL, "What to try"), "advice");
	struct report *caveats =
		report_array(report_section(parent, NULL, "Bear in mind"), "caveats");

	for (size_t i = 0; i < diagnosis->advice.count; i++)
		report_text(advice, REPORT_ITEM, REPORT_BULLET, diagnosis->advice.list[i]);
	caveats->style = STYLE_NOTE;
	for (size_t i = 0; i < diagnosis->caveats.count; i++)
		report_text(caveats, REPORT_ITEM, REPORT_BULLET, diagnosis->caveats.list[i]);
}
