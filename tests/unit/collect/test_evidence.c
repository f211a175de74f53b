/* Thinning, the budget, ageing and the rows' sums, on a made-up stream of samples. */
#include <math.h>
#include <stdlib.h>

#include "../../../src/collect/estimates/rows.h"
#include "../unit.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/subset.h"

#define TICK_NS (100 * NS_PER_MS)
#define INTERVAL_NS (2 * NS_PER_S)
#define DATA_BYTES (1024 * MIB)

/* Some processes that share their time evenly. */
struct load {
	uint64_t program;
	pid_t first_pid;
	unsigned processes;
	double cpus;
	bool waits;
	uint64_t cost_ns; /* Of a sample. */
};

static const struct machine machine = { .l2_bytes = 512 * KIB, .llc_bytes = 32 * MIB };
static struct evidence_table table;
static uint64_t now_ns, draws, spent_ns;

static uint64_t below(uint64_t limit)
{
	return (uint64_t)(subset_random(~draws++) * ((double)limit - 1e-6));
}

static void take_sample(const struct load *load, uint64_t period_ns)
{
	struct sample_weight weight = { .cpu_ns = (double)period_ns };
	const pid_t pid = load->first_pid + (pid_t)below(load->processes);

	if (evidence_thin(&table, load->program, &weight) != SAMPLE_KEPT)
		return;

	struct observation seen = {
		.sample = { pid, pid, .cpu_ns = (float)weight.cpu_ns,
			    .taken_ns = now_ns - now_ns % INTERVAL_NS },
		.time_ns = draws,
		.address = below(DATA_BYTES),
		.region_end = DATA_BYTES,
		.evidence = load->waits ? EVIDENCE_EXACT : EVIDENCE_NONE,
		.shared = true,
	};

	evidence_add(&table, load->program, &(struct observations){ &seen, 1 }, load->cost_ns);
	spent_ns += load->cost_ns;
}

static void run(const struct load *loads, size_t count, unsigned intervals)
{
	double cpus = 0;

	for (size_t i = 0; i < count; i++)
		cpus += loads[i].cpus;

	const uint64_t period_ns =
		(uint64_t)fmax(cpus * NS_PER_S / SAMPLING_MAX_PER_S, SAMPLING_PERIOD_NS);

	for (unsigned tick = 1; tick <= intervals * INTERVAL_NS / TICK_NS; tick++) {
		evidence_advance(&table, TICK_NS, period_ns, INTERVAL_NS);
		for (size_t i = 0; i < count; i++) {
			const double expected = loads[i].cpus * TICK_NS / (double)period_ns;

			for (int n = (int)(expected + subset_random(draws++)); n > 0; n--)
				take_sample(&loads[i], period_ns);
		}
		now_ns += TICK_NS;
		if (tick % (INTERVAL_NS / TICK_NS) == 0)
			evidence_judge(&table, &machine, now_ns, INTERVAL_NS);
	}
}

static void reset(void)
{
	evidence_clear(&table);
	table = (struct evidence_table){ 0 };
	now_ns = 1000 * NS_PER_S;
	spent_ns = 0;
}

static struct estimate estimate_of(uint64_t key)
{
	const struct program_evidence *program = evidence_find(&table, key);
	struct estimate sum = { 0 };

	for (size_t i = 0; program && i < program->recent.count; i++)
		estimate_add(&sum, &program->recent.list[i]);
	return sum;
}

TEST(every_program_of_a_large_machine_is_judged_within_the_budget)
{
	static struct load loads[192];

	for (size_t count = 3; count <= ARRAY_LENGTH(loads); count *= 4) {
		size_t held = 0;

		reset();
		for (size_t i = 0; i < count; i++)
			loads[i] = (struct load){ i + 1, 1, 1, 1, i == 0, 3000 };
		run(loads, count, 3);
		assert_true(estimate_of(1).low > 0.9 * estimate_of(1).total);
		spent_ns = 0;
		run(loads, count, 30);
		assert_true(spent_ns < 0.008 * 30 * INTERVAL_NS);
		for (size_t i = 0; i < count; i++) {
			const struct estimate sum = estimate_of(i + 1);

			assert_true(estimate_samples(&sum) >= 20);
			held += evidence_find(&table, i + 1)->estimator.seen.count;
		}
		assert_true(held < 35000);
	}
	reset();
}

TEST(an_expensive_program_is_thinned_and_leaves_the_others_their_samples)
{
	const struct load loads[] = { { 1, 1, 500, 1, true, 300000 },
				      { 2, 1000, 1, 1, false, 2000 } };

	reset();
	run(loads, 2, 5);
	spent_ns = 0;
	run(loads, 2, 20);
	assert_true(spent_ns < 0.008 * 20 * INTERVAL_NS);

	const struct estimate dear = estimate_of(1), cheap = estimate_of(2);

	assert_true(estimate_samples(&dear) >= 20 && estimate_samples(&cheap) > 500);
	assert_float_equal(dear.total / (4 * NS_PER_S), 1, 0.4);
	reset();
}

TEST(an_estimate_follows_a_change_of_phase_and_ends_with_its_samples)
{
	struct load load = { 1, 1, 48, 0.5, true, 3000 };

	reset();
	run(&load, 1, 3);
	load.waits = false;
	run(&load, 1, 1);
	assert_true(estimate_of(1).total > 0 && estimate_of(1).low == 0);
	run(&load, 0, 3);
	assert_true(estimate_of(1).total == 0);
	run(&load, 0, 10);
	assert_null(evidence_find(&table, 1));
	reset();
}

TEST(a_busy_start_does_not_outweigh_the_lighter_work_after_it)
{
	reset();
	run(&(struct load){ 1, 1, 1, 1, false, 3000 }, 1, 1);
	run(&(struct load){ 1, 1, 1, 0.1, true, 3000 }, 1, 1);
	assert_true(estimate_of(1).low > 0.9 * estimate_of(1).total);
	reset();
}

TEST(a_program_that_is_too_light_costs_nothing)
{
	reset();
	run(&(struct load){ 1, 1, 1, 0.005, true, 3000 }, 1, 10);
	assert_int_equal(spent_ns, 0);
	reset();
}

#define MAX_TASKS 5001
static struct task_sample tasks[MAX_TASKS];

/* Estimates the processes of the loads, which are one program. Returns the share that waits. */
static double estimate_tasks(const struct load *loads, size_t count)
{
	static struct task_sample *pointers[MAX_TASKS];
	const struct snapshot snapshot = { .interval_ns = INTERVAL_NS };
	double waiting = 0, seconds = 0;
	size_t task_count = 0;

	for (size_t i = 0; i < count; i++) {
		for (unsigned j = 0; j < loads[i].processes; j++, task_count++) {
			struct task_sample *task = pointers[task_count] = &tasks[task_count];

			*task = task_sample_blank(QUALITY_PENDING);
			task->id.pid = loads[i].first_pid + (pid_t)j;
			task->figures[FIGURE_CPU_SECONDS] =
				value_measured(2 * loads[i].cpus / loads[i].processes);
		}
	}
	rows_estimate_tasks(evidence_find(&table, 1), pointers, task_count, &snapshot, now_ns);
	for (size_t i = 0; i < task_count; i++) {
		waiting += value_or_zero(tasks[i].figures[FIGURE_EST_MEMORY_SECONDS]);
		seconds += tasks[i].figures[FIGURE_CPU_SECONDS].number;
	}
	return waiting / seconds;
}

TEST(light_tasks_add_up_rightly_and_a_heavy_one_speaks_only_for_itself)
{
	for (int light_wait = 0; light_wait <= 1; light_wait++) {
		const struct load loads[] = { { 1, 1, 1, 0.15, !light_wait, 3000 },
					      { 1, 2, 5000, 0.6, light_wait, 3000 } };

		reset();
		run(loads, 2, 2);
		assert_float_equal(estimate_tasks(loads, 2), light_wait ? 0.8 : 0.2, 0.03);
		assert_true(tasks[0].figures[FIGURE_EST_SAMPLES].number > 100);
		assert_true(tasks[1].figures[FIGURE_EST_SAMPLES].number < 1);
	}
	reset();
}

TEST(the_samples_of_one_thread_do_not_speak_for_eight_that_have_none)
{
	reset();
	run(&(struct load){ 1, 1, 1, 0.1, false, 3000 }, 1, 3);
	estimate_tasks(&(struct load){ 1, 1, 1, 0.1, false, 3000 }, 1);
	assert_int_equal(tasks[0].figures[FIGURE_EST_MEMORY_SECONDS].quality, QUALITY_ESTIMATED);
	estimate_tasks(&(struct load){ 1, 1, 1, 8.1, false, 3000 }, 1);
	assert_int_equal(tasks[0].figures[FIGURE_EST_MEMORY_SECONDS].quality, QUALITY_PENDING);
	reset();
}

TEST(a_busy_task_without_samples_does_not_get_those_of_the_others)
{
	const struct load loads[] = { { 1, 1, 1, 1, true, 3000 }, { 1, 2, 1, 1, false, 3000 } };

	reset();
	run(loads, 1, 2);
	estimate_tasks(loads, 2);
	assert_int_equal(tasks[0].figures[FIGURE_EST_MEMORY_SECONDS].quality, QUALITY_ESTIMATED);
	assert_int_equal(tasks[1].figures[FIGURE_EST_MEMORY_SECONDS].quality, QUALITY_PENDING);
	reset();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_program_of_a_large_machine_is_judged_within_the_budget),
		cmocka_unit_test(
			an_expensive_program_is_thinned_and_leaves_the_others_their_samples),
		cmocka_unit_test(an_estimate_follows_a_change_of_phase_and_ends_with_its_samples),
		cmocka_unit_test(the_samples_of_one_thread_do_not_speak_for_eight_that_have_none),
		cmocka_unit_test(a_busy_start_does_not_outweigh_the_lighter_work_after_it),
		cmocka_unit_test(a_program_that_is_too_light_costs_nothing),
		cmocka_unit_test(light_tasks_add_up_rightly_and_a_heavy_one_speaks_only_for_itself),
		cmocka_unit_test(a_busy_task_without_samples_does_not_get_those_of_the_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
