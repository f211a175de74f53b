#include "stalltop/metric/diagnosis.h"

#include <stdlib.h>
#include <string.h>

#include "binding.h"

#define MAX_EVIDENCE 2

/* A node that is less than this share of the pipeline is not the cause of anything. */
#define BOTTLENECK_MIN_PCT 10

struct inquiry {
	struct diagnosis *diagnosis;
	struct evaluator *evaluator;
	const struct catalog *catalog;
	uint64_t verdict; /* As a bit, or 0 if there is none. */
};

static bool topic_is_taken(const char *const *topics, size_t count, const char *topic)
{
	for (size_t i = 0; topic && i < count; i++)
		if (topics[i] && strcmp(topics[i], topic) == 0)
			return true;
	return false;
}

/* All that apply, in order, and only the first of each topic. */
static struct sentences gather(const struct inquiry *inquiry, enum remark_kind kind)
{
	const size_t total = inquiry->catalog->remark_names.count;
	struct arena *arena = &inquiry->diagnosis->arena;
	const char **topics = arena_alloc(arena, total * sizeof(char *));
	struct sentences found = { .list = arena_alloc(arena, total * sizeof(char *)) };
	const char *basis = model_backend_basis(evaluator_model(inquiry->evaluator));

	for (size_t i = 0; i < total; i++) {
		const struct remark *remark = &inquiry->catalog->remarks[i];

		if (remark->kind != kind ||
		    (remark->verdicts && !(remark->verdicts & inquiry->verdict)) ||
		    topic_is_taken(topics, found.count, remark->topic) ||
		    (remark->when && !formula_holds(formula_eval(remark->when, evaluator_symbol,
								 inquiry->evaluator))))
			continue;
		topics[found.count] = remark->topic;
		found.list[found.count] = template_render(arena, remark->text, basis,
							  evaluator_symbol, inquiry->evaluator);
		found.count += found.list[found.count] != NULL;
	}
	return found;
}

static const char *why_no_verdict(enum quality quality)
{
	switch (quality) {
	case QUALITY_PENDING:
		return "No verdict yet: counting starts once a task has been seen to run";
	case QUALITY_NOT_SCHEDULED:
		return "No verdict, because another program holds the hardware counters";
	case QUALITY_NO_DESCRIPTORS:
		return "No verdict, because busier tasks took all the file descriptors (ulimit -n)";
	case QUALITY_IMPLAUSIBLE:
		return "No verdict, because the counts contradict each other (stalltop doctor --verify)";
	case QUALITY_DENIED:
		return "No verdict, because counting this task is denied (stalltop doctor)";
	case QUALITY_UNSUPPORTED:
		return "No verdict, because stalls cannot be counted here (stalltop doctor)";
	default:
		return "No verdict, because too little of it was counted to judge";
	}
}

static void write_sentence(const struct inquiry *inquiry)
{
	struct diagnosis *diagnosis = inquiry->diagnosis;
	const struct judgement *judgement = &diagnosis->judgement;
	const struct sentences findings = gather(inquiry, REMARK_FINDING);
	const struct sentences evidence = gather(inquiry, REMARK_EVIDENCE);
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);

	if (findings.count > 0)
		fputs(findings.list[0], out);
	else
		fputs(judgement->verdict ? judgement->verdict->label
					 : why_no_verdict(judgement->quality),
		      out);
	for (size_t i = 0; i < evidence.count && i < MAX_EVIDENCE; i++)
		fprintf(out, "%s %s", i == 0 ? ":" : ";", evidence.list[i]);
	fputc('.', out);
	fclose(out);
	diagnosis->sentence = arena_strdup(&diagnosis->arena, text);
	free(text);
}

/* The first column that has a value, or else the one with the most hopeful reason. */
static struct value best_of(const struct inquiry *inquiry, const struct column_list *list,
			    const struct column **chosen)
{
	struct value best = value_absent(QUALITY_UNSUPPORTED);

	for (size_t i = 0; i < list->count && !value_known(best); i++) {
		const struct value value = evaluator_column(inquiry->evaluator, list->columns[i]);

		if (value.quality < best.quality) {
			best = value;
			*chosen = list->columns[i];
		}
	}
	return best;
}

static bool can_be_counted(struct value value)
{
	return value.quality < QUALITY_DENIED;
}

/* Where a node of the catalog stands in the diagnosis. */
struct placing {
	size_t shown;	 /* Its index, or NAME_NONE. */
	size_t ancestor; /* The index of the nearest that is shown, or NAME_NONE. */
};

/* At each level, the largest of the nodes that can bring about the verdict. */
static void light_bottleneck_path(const struct inquiry *inquiry, const struct placing *placings)
{
	struct tree_node *nodes = inquiry->diagnosis->nodes;

	for (size_t parent = NAME_NONE;;) {
		size_t largest = NAME_NONE;

		for (size_t i = 0; i < inquiry->catalog->node_names.count; i++) {
			const size_t shown = placings[i].shown;

			if (shown == NAME_NONE || placings[i].ancestor != parent ||
			    !(inquiry->catalog->nodes[i].verdicts & inquiry->verdict) ||
			    !value_known(nodes[shown].share) ||
			    nodes[shown].share.number < BOTTLENECK_MIN_PCT)
				continue;
			if (largest == NAME_NONE ||
			    nodes[shown].share.number > nodes[largest].share.number)
				largest = shown;
		}
		if (largest == NAME_NONE)
			return;
		nodes[largest].bottleneck = true;
		parent = largest;
	}
}

static void grow_tree(const struct inquiry *inquiry)
{
	struct diagnosis *diagnosis = inquiry->diagnosis;
	const size_t total = inquiry->catalog->node_names.count;
	struct placing *placings = arena_alloc(&diagnosis->arena, total * sizeof(*placings));

	diagnosis->nodes = arena_alloc(&diagnosis->arena, total * sizeof(*diagnosis->nodes));
	for (size_t i = 0; i < total; i++) {
		const struct node_definition *definition = &inquiry->catalog->nodes[i];
		struct tree_node node = { .label = definition->label };

		placings[i] = (struct placing){ NAME_NONE, NAME_NONE };
		if (definition->parent != NAME_NONE) {
			const struct placing parent = placings[definition->parent];

			placings[i].ancestor =
				parent.shown != NAME_NONE ? parent.shown : parent.ancestor;
		}
		node.share = best_of(inquiry, &definition->share, &node.column);
		if (!can_be_counted(node.share))
			continue;
		if (placings[i].ancestor != NAME_NONE)
			node.depth = diagnosis->nodes[placings[i].ancestor].depth + 1;
		placings[i].shown = diagnosis->node_count;
		diagnosis->nodes[diagnosis->node_count++] = node;
	}
	light_bottleneck_path(inquiry, placings);
}

static void build_ladders(const struct inquiry *inquiry)
{
	struct diagnosis *diagnosis = inquiry->diagnosis;
	const size_t total = inquiry->catalog->cache_level_names.count;
	const char *hierarchy = "";

	diagnosis->levels = arena_alloc(&diagnosis->arena, total * sizeof(*diagnosis->levels));
	for (size_t i = 0; i < total; i++) {
		const struct cache_level_definition *definition = &inquiry->catalog->levels[i];
		const struct column *mpki = NULL, *miss_pct = NULL;
		struct cache_level level = {
			.label = definition->label,
			.starts_hierarchy = strcmp(hierarchy, definition->hierarchy) != 0,
			.mpki = best_of(inquiry, &definition->mpki, &mpki),
			.miss_pct = best_of(inquiry, &definition->miss_pct, &miss_pct),
		};

		if (!can_be_counted(level.mpki))
			continue;
		level.warn = evaluator_warns(inquiry->evaluator, mpki);
		diagnosis->levels[diagnosis->cache_level_count++] = level;
		hierarchy = definition->hierarchy;
	}
}

void diagnosis_make(struct diagnosis *diagnosis, struct evaluator *evaluator,
		    struct judgement judgement)
{
	struct inquiry inquiry = { diagnosis, evaluator, evaluator_model(evaluator)->catalog, 0 };

	for (size_t i = 0; i < inquiry.catalog->verdict_names.count && i < 64; i++)
		if (inquiry.catalog->verdicts[i] == judgement.verdict)
			inquiry.verdict = UINT64_C(1) << i;

	*diagnosis = (struct diagnosis){ .judgement = judgement };
	write_sentence(&inquiry);
	diagnosis->advice = gather(&inquiry, REMARK_ADVICE);
	diagnosis->caveats = gather(&inquiry, REMARK_CAVEAT);
	grow_tree(&inquiry);
	build_ladders(&inquiry);
}

void diagnosis_release(struct diagnosis *diagnosis)
{
	arena_free(&diagnosis->arena);
}
