/* Thins each program's samples, has them judged, and ages them out. */
#include "evidence.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/subset.h"

#define MAX_PROGRAMS 4096

#define RATE_SMOOTHING_S 2.0
#define COST_SMOOTHING_SAMPLES 100.0
#define FIRST_COST_NS 5000.0

/* A program is forgotten at this rate, unless it has recent samples. */
#define FORGOTTEN_SAMPLES_PER_S 0.1

/* More than this in an interval would hardly narrow a program's range. */
#define MAX_SAMPLES_PER_INTERVAL 1000

/* Old addresses help to size the data. They stand for no time, so they may be older than the
 * samples that do. */
#define EVIDENCE_NS (60 * NS_PER_S)

/* A program is judged if it can get enough samples in this time. */
#define ENOUGH_SAMPLES (1.1 * ESTIMATE_MIN_SAMPLES)
#define GATHERING_NS (20 * NS_PER_S)

/* Programs keep equal parts of this many samples as evidence, within the estimator's limits. */
#define ALL_EVIDENCE_SAMPLES 8000

/* An estimate rests on the samples of its interval. If those are few, earlier intervals make up
 * the number, but none that began before the limit. */
#define WANTED_SAMPLES 250
#define OLDEST_NS (4500 * NS_PER_MS)

/* Among very many programs, each gets so few samples that the last of them are older still. */
#define FEWEST_SAMPLES 40
#define OLDEST_OF_FEWEST_NS (15 * NS_PER_S)

/* An interval that was this many times as busy as the later ones was another phase, such as a
 * start. It would outweigh them, so it is dropped as soon as they can do without it. */
#define OUTWEIGHING 3

/* This rate needs no such old samples. A program gets it whatever it costs, unless that would be
 * over half of its part of all that are kept. */
#define FLOOR_PER_S 12.0

/* Judging sorts all of the evidence. So it waits for this share or number of new samples, or for
 * this long.
 */
#define NEW_SHARE 0.125
#define NEW_SAMPLES 20
#define LONGEST_WAIT_NS (3 * NS_PER_S)

static int compare_with_key(const void *key, const void *program)
{
	return COMPARE(*(const uint64_t *)key, (*(struct program_evidence *const *)program)->key);
}

struct program_evidence *evidence_find(const struct evidence_table *table, uint64_t key)
{
	struct program_evidence **found = NULL;

	if (table->count > 0)
		found = bsearch(&key, table->programs, table->count, ELEMENT_SIZE(found),
				compare_with_key);
	return found ? *found : NULL;
}

/* Returns NULL if there is no room. */
static struct program_evidence *find_or_add(struct evidence_table *table, uint64_t key)
{
	struct program_evidence *program = evidence_find(table, key);

	if (program || table->count == MAX_PROGRAMS)
		return program;
	program = xcalloc(1, sizeof(*program));
	*program = (struct program_evidence){ key, .cost_ns = FIRST_COST_NS };

	struct program_evidence **at = ARRAY_PUSH(table->programs, table->count);

	for (; at > table->programs && at[-1]->key > key; at--)
		at[0] = at[-1];
	return *at = program;
}

/* A program that has evidence goes on for longer, so that one near the limit has no gaps. */
static bool is_judged(const struct evidence_table *table, const struct program_evidence *program)
{
	return program->cpus >= table->min_cpus / (program->estimator.samples > 0 ? 3 : 1.5);
}

void evidence_advance(struct evidence_table *table, uint64_t elapsed_ns, uint64_t period_ns,
		      uint64_t interval_ns)
{
	const double fading = exp(-ns_to_seconds(elapsed_ns) / RATE_SMOOTHING_S);
	double judged = 0;

	sampling_budget_refill(&table->budget, elapsed_ns);
	table->min_cpus = fmax(ENOUGH_SAMPLES * (double)period_ns / GATHERING_NS,
			       fmax(table->lightest_cpus, LIGHTEST_PROGRAM_CPUS));
	for (size_t i = 0; i < table->count; i++) {
		judged += is_judged(table, table->programs[i]);
		table->programs[i]->samples_per_s *= fading;
		table->programs[i]->cpus *= fading;
	}
	table->evidence_samples =
		(size_t)fmax(ALL_EVIDENCE_SAMPLES / fmax(judged, 1), ENOUGH_SAMPLES);
	table->max_samples_per_s =
		fmin(MAX_SAMPLES_PER_INTERVAL / fmax(ns_to_seconds(interval_ns), 1),
		     SAMPLING_MAX_KEPT_PER_S / fmax(judged, 1) /
			     fmax((double)interval_ns / GATHERING_NS, 1));
}

enum sample_use evidence_thin(struct evidence_table *table, uint64_t key,
			      struct sample_weight *weight)
{
	struct program_evidence *program = find_or_add(table, key);

	if (!program)
		return SAMPLE_TOO_LIGHT;
	program->samples_per_s += 1 / RATE_SMOOTHING_S;
	program->cpus += weight->cpu_ns / NS_PER_S / RATE_SMOOTHING_S;
	if (!is_judged(table, program))
		return SAMPLE_TOO_LIGHT;
	if ((double)(program->estimator.samples + program->unobserved) < ENOUGH_SAMPLES &&
	    sampling_budget_has_reserve(&table->budget)) {
		program->unobserved++;
		return SAMPLE_KEPT;
	}

	const double floor_per_s = fmin(FLOOR_PER_S, table->max_samples_per_s / 2);
	const double affordable =
		sampling_budget_allowance(&table->budget) * NS_PER_S / program->cost_ns;
	const double chance = fmin(fmin(fmax(affordable, floor_per_s), table->max_samples_per_s) /
					   program->samples_per_s,
				   1);

	if (subset_random(table->draws++) > chance)
		return SAMPLE_SURPLUS;
	weight->cpu_ns /= chance;
	return SAMPLE_KEPT;
}

void evidence_add(struct evidence_table *table, uint64_t key, const struct observations *seen,
		  uint64_t cost_ns)
{
	struct program_evidence *program = evidence_find(table, key);

	sampling_budget_charge(&table->budget, cost_ns);
	if (!program)
		return;

	const size_t before = program->estimator.samples;

	estimator_add(&program->estimator, seen);
	program->unobserved -= MIN(program->estimator.samples - before, program->unobserved);
	program->cost_ns = (program->cost_ns * COST_SMOOTHING_SAMPLES + (double)cost_ns) /
			   (COST_SMOOTHING_SAMPLES + (double)(program->estimator.samples - before));
}

/* `newer` is the effective number of the later samples, which is low while their weights change. */
static bool is_recent(uint64_t age_ns, double newer, uint64_t interval_ns)
{
	return age_ns <= interval_ns || (newer < WANTED_SAMPLES && age_ns <= OLDEST_NS) ||
	       (newer > 0 && newer < FEWEST_SAMPLES && age_ns <= OLDEST_OF_FEWEST_NS);
}

/* Returns `sum` with the samples before `end` that are of one interval, and moves `end` past them.
 */
static struct estimate add_interval(struct estimate sum, const struct judged_sample *list,
				    size_t *end)
{
	const uint64_t taken_ns = list[*end - 1].taken_ns;

	while (*end > 0 && list[*end - 1].taken_ns == taken_ns)
		estimate_add(&sum, &list[--*end]);
	return sum;
}

static void drop_aged(struct judged_samples *recent, uint64_t now_ns, uint64_t interval_ns)
{
	struct estimate newer = { 0 };
	size_t kept = 0;

	for (size_t end = recent->count, intervals = 0; end > 0; intervals++) {
		const uint64_t age_ns = now_ns - MIN(recent->list[end - 1].taken_ns, now_ns);
		const struct estimate both = add_interval(newer, recent->list, &end);
		const bool outweighs =
			age_ns > interval_ns && estimate_samples(&newer) >= FEWEST_SAMPLES / 2.0 &&
			(both.total - newer.total) * (double)intervals > OUTWEIGHING * newer.total;

		if (outweighs || !is_recent(age_ns, estimate_samples(&newer), interval_ns))
			break;
		newer = both;
		kept = recent->count - end;
	}
	if (kept < recent->count)
		memmove(recent->list, recent->list + recent->count - kept,
			kept * sizeof(*recent->list));
	recent->count = kept;
}

static void free_program(struct program_evidence *program)
{
	estimator_release(&program->estimator);
	free(program->recent.list);
	free(program);
}

static void find_sharing(const struct evidence_table *table)
{
	struct estimator **estimators = xcalloc(table->count + 1, ELEMENT_SIZE(estimators));

	for (size_t i = 0; i < table->count; i++)
		estimators[i] = &table->programs[i]->estimator;
	estimators_find_sharing(estimators, table->count);
	free(estimators);
}

void evidence_judge(struct evidence_table *table, const struct machine *machine, uint64_t now_ns,
		    uint64_t interval_ns)
{
	size_t kept = 0;

	find_sharing(table);
	for (size_t i = 0; i < table->count; i++) {
		struct program_evidence *program = table->programs[i];
		struct estimator *estimator = &program->estimator;

		estimator_forget(estimator, now_ns - MIN(MAX(EVIDENCE_NS, interval_ns), now_ns),
				 table->evidence_samples);
		if ((double)estimator->waiting >=
			    fmin(NEW_SHARE * (double)estimator->samples,
				 NEW_SAMPLES * fmax(NS_PER_S / (double)interval_ns, 1)) ||
		    now_ns - program->judged_ns >= LONGEST_WAIT_NS) {
			estimator_judge(estimator, machine, &program->recent);
			program->judged_ns = now_ns;
		}
		drop_aged(&program->recent, now_ns, interval_ns);
		program->unobserved = 0; /* Any that are left may never come. */
		if (program->recent.count == 0 && program->samples_per_s < FORGOTTEN_SAMPLES_PER_S)
			free_program(program);
		else
			table->programs[kept++] = program;
	}
	table->count = kept;
}

void evidence_clear(struct evidence_table *table)
{
	while (table->count > 0)
		free_program(table->programs[--table->count]);
	free(table->programs);
	table->programs = NULL;
}
