/* Applies data/diagnosis.ini and data/advice.ini to one row's counts, and writes the sentences. */
#include "stalltop/metric/diagnosis.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "binding.h"

#define MAX_EVIDENCE 2
#define MAX_TIPS 3

/* A node that is less than this share of the pipeline is not the cause of anything. */
#define BOTTLENECK_MIN_PCT 10

/* The remarks of one kind that apply. */
struct rendered_remarks {
	struct sentences sentences;
	const char **topics; /* Of each. Some may be NULL. */
};

struct diagnosis_builder {
	struct diagnosis *diagnosis;
	struct evaluator *evaluator;
	const struct catalog *catalog;
	uint64_t verdict; /* As a bit, or 0 if there is none. */
	struct rendered_remarks phrases;
};

/* One piece of a sentence: some text, then what was in the braces after it. */
struct template_piece {
	const char *text;
	int length;
	enum {
		PIECE_LAST,
		PIECE_BASIS,
		PIECE_ATTRIBUTE,
		PIECE_PHRASE,
		PIECE_FORMULA
	} kind;
	enum attribute attribute;
	const char *topic; /* Of the phrase. */
	const struct formula *formula;
	void (*write)(FILE *out, double number);
	struct template_piece *next;
};

/* Writes two significant digits, or all of those before the point. */
static void write_digits(FILE *out, double number)
{
	if (fabs(number) >= 9.95)
		fprintf(out, "%.0f", number);
	else if (fabs(number) >= 0.01 || number == 0)
		fprintf(out, "%.2g", number);
	else
		fputs("under 0.01", out);
}

/* A plural follows most numbers, so one is written as 1.0. */
static void write_number(FILE *out, double number)
{
	if (number >= 0.995 && number <= 1.05)
		fputs("1.0", out);
	else
		write_digits(out, number);
}

static void write_whole(FILE *out, double number)
{
	fprintf(out, "%.0f", number);
}

/* Writes a number of events, without the digits that change at every refresh. */
static void write_count(FILE *out, double number)
{
	if (number >= 999.5e3) {
		write_digits(out, number / 1e6);
		fputs(" million", out);
	} else {
		write_whole(out, number >= 10e3 ? number / 1e3 : number);
		fputs(number >= 10e3 ? ",000" : "", out);
	}
}

static void write_fixed2(FILE *out, double number)
{
	fprintf(out, "%.2f", number);
}

static void write_bytes(FILE *out, double bytes)
{
	static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB" };
	size_t unit = 0;

	for (; bytes >= 1000 && unit + 1 < ARRAY_LENGTH(units); unit++)
		bytes /= 1024;
	write_digits(out, bytes);
	fprintf(out, " %s", units[unit]);
}

/* Sets the piece's writer by the prefix of `inside`, and returns the formula after that. */
static const char *take_format(struct template_piece *piece, const char *inside)
{
	static const struct {
		const char *prefix;
		void (*write)(FILE *out, double number);
	} formats[] = { { "bytes:", write_bytes },
			{ "fixed2:", write_fixed2 },
			{ "whole:", write_whole },
			{ "count:", write_count },
			{ "", write_number } };
	const char *formula = NULL;

	for (size_t i = 0; !formula; i++) {
		formula = text_after(inside, formats[i].prefix);
		piece->write = formats[i].write;
	}
	return formula;
}

static int find_phrase_topic(const struct catalog *catalog, const char *topic, struct error *err)
{
	struct suggestion suggestion = { .typed = topic };

	for (size_t i = 0; i < catalog->remark_names.count; i++) {
		const struct remark *remark = &catalog->remarks[i];

		if (strcmp(remark->kind, "phrase") != 0 || !remark->topic)
			continue;
		if (strcmp(remark->topic, topic) == 0)
			return 0;
		suggestion_offer(&suggestion, remark->topic);
	}
	return suggestion_fail(&suggestion, "topic of a phrase", err);
}

static int compile_inside(struct catalog *catalog, struct template_piece *piece, const char *inside,
			  struct error *err)
{
	const struct name_list *names = &catalog->symbol_names;
	const char *attribute = text_after(inside, "text:"), *topic = text_after(inside, "phrase:");

	if (strcmp(inside, "basis") == 0) {
		piece->kind = PIECE_BASIS;
		return 0;
	}
	if (attribute) {
		piece->kind = PIECE_ATTRIBUTE;
		return attribute_find(attribute + strspn(attribute, " "), &piece->attribute, err);
	}
	if (topic) {
		piece->kind = PIECE_PHRASE;
		piece->topic = topic + strspn(topic, " ");
		return find_phrase_topic(catalog, piece->topic, err);
	}
	piece->kind = PIECE_FORMULA;
	piece->formula = formula_compile(&catalog->arena, take_format(piece, inside), names->names,
					 names->count, err);
	return piece->formula ? 0 : err->code;
}

const struct template_piece *template_compile(struct catalog *catalog, const char *text,
					      struct error *err)
{
	struct arena *arena = &catalog->arena;
	struct template_piece *first = NULL;

	for (struct template_piece **link = &first;; link = &(*link)->next) {
		const char *open = strchrnul(text, '{');
		const char *close = strchrnul(open, '}');
		struct template_piece *piece = *link = arena_alloc(arena, sizeof(*piece));

		piece->text = text;
		piece->length = (int)(open - text);
		if (!*open)
			return first;
		if (!*close) {
			error_set(err, -EINVAL, "a '{' has no '}'");
			return NULL;
		}

		const char *inside = arena_printf(arena, "%.*s", (int)(close - open - 1), open + 1);

		if (compile_inside(catalog, piece, inside, err) < 0)
			return NULL;
		text = close + 1;
	}
}

/* Returns the words of an attribute or a phrase, or NULL if there are none. */
static const char *words_of(const struct diagnosis_builder *builder,
			    const struct template_piece *piece)
{
	const struct rendered_remarks *phrases = &builder->phrases;

	if (piece->kind == PIECE_ATTRIBUTE)
		return counts_attribute(builder->evaluator->counts, piece->attribute);
	for (size_t i = 0; i < phrases->sentences.count; i++)
		if (phrases->topics[i] && strcmp(phrases->topics[i], piece->topic) == 0)
			return phrases->sentences.list[i];
	return NULL;
}

/* Returns the sentence, or NULL if a value in it is absent. An estimate is marked with '~'. */
static const char *template_render(const struct diagnosis_builder *builder,
				   const struct template_piece *first)
{
	const struct value slots =
		builder->evaluator->counts->quantities[builder->catalog->backend_slot_cycles];
	const char *basis = backend_basis(builder->evaluator->metrics, value_known(slots));
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);
	bool complete = true;

	for (const struct template_piece *piece = first; piece && complete; piece = piece->next) {
		fprintf(out, "%.*s", piece->length, piece->text);
		if (piece->kind == PIECE_BASIS)
			fputs(basis ? basis : "cycles", out);
		if (piece->kind == PIECE_ATTRIBUTE || piece->kind == PIECE_PHRASE) {
			const char *words = words_of(builder, piece);

			complete = words != NULL;
			fputs(complete ? words : "", out);
		}
		if (piece->kind != PIECE_FORMULA)
			continue;

		const struct value value =
			formula_eval(piece->formula, evaluator_symbol, builder->evaluator);
		/* "~0" reads better than "~under 0.01". */
		const bool negligible =
			value.quality == QUALITY_ESTIMATED && fabs(value.number) < 0.01;

		complete = value_known(value);
		fputs(value_mark(value), out);
		piece->write(out, negligible ? 0 : value.number);
	}
	fclose(out);

	const char *result = complete ? arena_strdup(&builder->diagnosis->arena, text) : NULL;

	free(text);
	return result;
}

/* Both are words with blanks between them. */
static bool share_word(const char *first, const char *second)
{
	for (size_t length; (length = strcspn(first, " ")) > 0;
	     first += length + strspn(first + length, " "))
		for (const char *at = second; *at; at += strcspn(at, " "), at += strspn(at, " "))
			if (strcspn(at, " ") == length && strncmp(at, first, length) == 0)
				return true;
	return false;
}

static bool topic_is_taken(const char *const *topics, size_t count, const char *topic)
{
	for (size_t i = 0; topic && i < count; i++)
		if (topics[i] && share_word(topics[i], topic))
			return true;
	return false;
}

static bool test_holds(const struct attribute_test *test, const struct counts *counts)
{
	for (; test; test = test->next) {
		const char *words = counts_attribute(counts, test->attribute);

		if (words && share_word(test->word, words))
			return true;
	}
	return false;
}

static bool remark_applies(const struct diagnosis_builder *builder, const struct remark *remark)
{
	const struct counts *counts = builder->evaluator->counts;

	return (!remark->verdicts || remark->verdicts & builder->verdict) &&
	       (!remark->with || test_holds(remark->with, counts)) &&
	       !test_holds(remark->without, counts) &&
	       (!remark->when ||
		formula_holds(formula_eval(remark->when, evaluator_symbol, builder->evaluator)));
}

/* Renders the remarks of one kind that apply, in order. Of each topic it takes only the first. */
static void render_into(struct rendered_remarks *found, const struct diagnosis_builder *builder,
			const char *kind)
{
	const size_t total = builder->catalog->remark_names.count;
	struct arena *arena = &builder->diagnosis->arena;
	struct sentences *sentences = &found->sentences;

	found->topics = arena_alloc(arena, total * sizeof(char *));
	*sentences = (struct sentences){ .list = arena_alloc(arena, total * sizeof(char *)) };
	for (size_t i = 0; i < total; i++) {
		const struct remark *remark = &builder->catalog->remarks[i];

		if (strcmp(remark->kind, kind) != 0 ||
		    topic_is_taken(found->topics, sentences->count, remark->topic) ||
		    !remark_applies(builder, remark))
			continue;
		found->topics[sentences->count] = remark->topic;
		sentences->list[sentences->count] = template_render(builder, remark->text);
		sentences->count += sentences->list[sentences->count] != NULL;
	}
}

static struct sentences render_remarks(const struct diagnosis_builder *builder, const char *kind)
{
	struct rendered_remarks found;

	render_into(&found, builder, kind);
	return found.sentences;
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
	case QUALITY_GUEST_EXCLUDED:
		return "No verdict, because it runs a virtual machine whose work the counters leave out";
	case QUALITY_DENIED:
		return "No verdict, because counting this task is denied (stalltop doctor)";
	case QUALITY_UNSUPPORTED:
		return "No verdict, because stalls cannot be counted here (stalltop doctor)";
	default:
		return "No verdict, because too little of it was counted to judge";
	}
}

static uint64_t verdict_bit(const struct catalog *catalog, const struct verdict *verdict)
{
	for (size_t i = 0; i < catalog->verdict_names.count && i < 64; i++)
		if (catalog->verdicts[i] == verdict)
			return UINT64_C(1) << i;
	return 0;
}

static const char *sentence_for(struct diagnosis_builder builder, struct verdict_result result)
{
	builder.verdict = verdict_bit(builder.catalog, result.verdict);

	struct arena *arena = &builder.diagnosis->arena;
	const struct sentences findings = render_remarks(&builder, "finding");
	const struct sentences evidence = render_remarks(&builder, "evidence");
	const char *text = result.verdict ? result.verdict->label : why_no_verdict(result.quality);

	if (findings.count > 0)
		text = findings.list[0];
	for (size_t i = 0; i < evidence.count && i < MAX_EVIDENCE; i++)
		text = arena_printf(arena, "%s%s %s", text, i == 0 ? ":" : ";", evidence.list[i]);
	return arena_printf(arena, "%s.", text);
}

/* Hysteresis can keep a verdict that these counts do not support. They must not be quoted for it.
 */
static const char *write_sentence(const struct diagnosis_builder *builder)
{
	const struct verdict_result shown = builder->diagnosis->verdict_result;
	const struct verdict_result latest = evaluator_judge(builder->evaluator);

	if (!shown.verdict || !latest.verdict || latest.verdict == shown.verdict ||
	    evaluator_upholds(builder->evaluator, &shown))
		return sentence_for(*builder, shown);
	return arena_printf(&builder->diagnosis->arena,
			    "%s The verdict is from an earlier refresh.",
			    sentence_for(*builder, latest));
}

static const char *write_limit(const struct diagnosis_builder *builder)
{
	const struct sentences parts = render_remarks(builder, "limit");
	const char *text = parts.count > 0 ? parts.list[0] : NULL;

	for (size_t i = 1; i < parts.count; i++)
		text = arena_printf(&builder->diagnosis->arena, "%s %s", text, parts.list[i]);
	return text;
}

/* Returns the first value that is known, or else the absent one with the best quality. */
static struct value best_of(const struct diagnosis_builder *builder, const struct column_list *list,
			    const struct column **chosen)
{
	struct value best = value_absent(QUALITY_UNSUPPORTED);

	for (size_t i = 0; i < list->count && !value_known(best); i++) {
		const struct value value = evaluator_column(builder->evaluator, list->columns[i]);

		if (value.quality < best.quality) {
			best = value;
			*chosen = list->columns[i];
		}
	}
	return best;
}

/* Where a node of the catalog is in the diagnosis, which omits those that cannot be counted. */
struct node_position {
	size_t shown;	 /* Its index, or NAME_NONE. */
	size_t ancestor; /* The index of its nearest shown ancestor, or NAME_NONE. */
};

/* Marks, at each level, the largest of the nodes that can cause the verdict. */
static void mark_bottleneck_path(const struct diagnosis_builder *builder,
				 const struct node_position *positions)
{
	struct tree_node *nodes = builder->diagnosis->nodes;

	for (size_t parent = NAME_NONE;;) {
		size_t largest = NAME_NONE;

		for (size_t i = 0; i < builder->catalog->node_names.count; i++) {
			const size_t shown = positions[i].shown;

			if (shown == NAME_NONE || positions[i].ancestor != parent ||
			    !(builder->catalog->nodes[i].verdicts & builder->verdict) ||
			    value_or_zero(nodes[shown].share) < BOTTLENECK_MIN_PCT)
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

static void build_tree(const struct diagnosis_builder *builder)
{
	struct diagnosis *diagnosis = builder->diagnosis;
	const size_t total = builder->catalog->node_names.count;
	struct node_position *positions =
		arena_alloc(&diagnosis->arena, total * sizeof(*positions));

	diagnosis->nodes = arena_alloc(&diagnosis->arena, total * sizeof(*diagnosis->nodes));
	for (size_t i = 0; i < total; i++) {
		const struct node_definition *definition = &builder->catalog->nodes[i];
		struct tree_node node = { .label = definition->label };

		positions[i] = (struct node_position){ NAME_NONE, NAME_NONE };
		if (definition->parent != NAME_NONE) {
			const struct node_position parent = positions[definition->parent];

			positions[i].ancestor =
				parent.shown != NAME_NONE ? parent.shown : parent.ancestor;
		}
		node.share = best_of(builder, &definition->share, &node.column);
		if (node.share.quality >= QUALITY_DENIED)
			continue;
		if (positions[i].ancestor != NAME_NONE)
			node.depth = diagnosis->nodes[positions[i].ancestor].depth + 1;
		positions[i].shown = diagnosis->node_count;
		diagnosis->nodes[diagnosis->node_count++] = node;
	}
	mark_bottleneck_path(builder, positions);
}

static void build_parts(const struct diagnosis_builder *builder)
{
	struct diagnosis *diagnosis = builder->diagnosis;
	const size_t total = builder->catalog->part_names.count;

	diagnosis->parts = arena_alloc(&diagnosis->arena, total * sizeof(*diagnosis->parts));
	for (size_t i = 0; i < total; i++) {
		const struct part_definition *definition = &builder->catalog->parts[i];
		const struct tree_node part = {
			.label = definition->label,
			.share = formula_eval(definition->share, evaluator_symbol,
					      builder->evaluator),
			.bottleneck = definition->verdicts & builder->verdict,
		};

		if (value_known(part.share))
			diagnosis->parts[diagnosis->part_count++] = part;
	}
}

static void build_cache_levels(const struct diagnosis_builder *builder)
{
	struct diagnosis *diagnosis = builder->diagnosis;
	const size_t total = builder->catalog->cache_level_names.count;
	const char *hierarchy = "";

	diagnosis->levels = arena_alloc(&diagnosis->arena, total * sizeof(*diagnosis->levels));
	for (size_t i = 0; i < total; i++) {
		const struct cache_level_definition *definition = &builder->catalog->levels[i];
		const struct column *mpki = NULL, *miss_pct = NULL;
		struct cache_level level = {
			.label = definition->label,
			.starts_hierarchy = strcmp(hierarchy, definition->hierarchy) != 0,
			.mpki = best_of(builder, &definition->mpki, &mpki),
			.miss_pct = best_of(builder, &definition->miss_pct, &miss_pct),
		};

		if (level.mpki.quality >= QUALITY_DENIED && !value_known(level.miss_pct))
			continue;
		level.warn = mpki && evaluator_warns(builder->evaluator, mpki);
		diagnosis->levels[diagnosis->cache_level_count++] = level;
		hierarchy = definition->hierarchy;
	}
}

void diagnosis_make(struct diagnosis *diagnosis, struct evaluator *evaluator,
		    struct verdict_result verdict_result)
{
	const struct catalog *catalog = evaluator->metrics->catalog;
	struct diagnosis_builder builder = { diagnosis, evaluator, catalog,
					     .verdict =
						     verdict_bit(catalog, verdict_result.verdict) };

	*diagnosis = (struct diagnosis){ .verdict_result = verdict_result };
	/* A phrase can hold earlier ones. */
	render_into(&builder.phrases, &builder, "phrase");
	diagnosis->sentence = write_sentence(&builder);
	diagnosis->limited_by = evaluator->counts->limited_by;
	diagnosis->limit_sentences = write_limit(&builder);
	diagnosis->advice = render_remarks(&builder, "advice");
	if (diagnosis->advice.count > MAX_TIPS)
		diagnosis->advice.count = MAX_TIPS;
	diagnosis->caveats = render_remarks(&builder, "caveat");
	build_parts(&builder);
	build_tree(&builder);
	build_cache_levels(&builder);
}

void diagnosis_release(struct diagnosis *diagnosis)
{
	arena_free(&diagnosis->arena);
}
