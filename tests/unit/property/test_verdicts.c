/* Whatever the workload, and whichever events are missing, a verdict and its words agree with the
 * figures beside them. Workloads are drawn as quantities, which mean the same on every CPU. */
#include <math.h>
#include <string.h>

#include "../../../src/metric/binding.h"
#include "chance.h"

#define SEEDS 45
#define ROWS_PER_SEED 400
#define CYCLES 3e9
#define MAX_QUANTITIES 128

/* Shares of the cycles. */
struct workload {
	double retiring, speculation, frontend, backend, memory, l1, dram;
};

static struct value countable[MAX_QUANTITIES], quantities[MAX_QUANTITIES], figures[FIGURE_COUNT];
static struct evaluator *evaluator;
static struct diagnosis diagnosis;
static const char *const verdicts[] = { "ok",	    "likely_cpu", "likely_memory", "memory", "tlb",
					"frontend", "branches",	  "spinning",	   "core" };
static unsigned times_given[ARRAY_LENGTH(verdicts)];

static struct value *quantity(const char *name)
{
	const size_t index = name_list_index(&fixture.catalog->quantity_names, name);

	assert_in_range(index, 0, MAX_QUANTITIES - 1);
	return &quantities[index];
}

static void set(const char *name, double per_cycle)
{
	struct value *value = quantity(name);

	*value = (struct value){ round(CYCLES * per_cycle), countable[value - quantities].quality };
}

static struct value any_count(void *context __attribute__((unused)), size_t event)
{
	return value_measured(CYCLES + (double)event);
}

/* Finds what the CPU's file can count, and what it only estimates. */
static void open_machine(struct machine machine)
{
	machine.huge_pages = HUGE_PAGES_UNKNOWN;
	fixture_close(NULL);
	fixture_open(&machine, ALL_EVENTS);
	for (size_t i = 0; i < metrics_quantity_count(fixture.metrics); i++) {
		const struct formula *formula = fixture.metrics->cpus[0].quantities[i];

		countable[i] = formula_eval(formula, any_count, NULL);
	}
}

/* Mostly small, so that one of several parts tends to stand out. */
static double chance_weight(void)
{
	return 0.002 + pow(chance_between(0, 1), 3);
}

static void draw_data_misses(struct workload *load)
{
	const double l1 = chance_weight(), l2 = chance_weight(), llc = chance_weight();
	const double dram = 2 * chance_weight(), walks = chance_weight();
	const double unit = load->memory / (l1 + l2 + llc + dram + walks);
	const double overlap = chance_below(2) ? 1 : chance_between(1, 8);
	const double llc_misses = overlap * unit * dram / chance_between(200, 750);
	const double l2_misses = llc_misses + overlap * unit * llc / chance_between(40, 100);
	const double l1d_misses = l2_misses + overlap * unit * l2 / chance_between(10, 16);

	load->l1 = unit * l1;
	load->dram = unit * dram;
	set("dram_cycles", load->dram);
	set("llc_misses", llc_misses);
	set("llc_accesses", l2_misses);
	set("l2_misses", l2_misses);
	set("l1d_misses", l1d_misses);
	set("dtlb_walks", unit * walks / 30);
}

static struct workload draw_workload(void)
{
	const double retiring = 0.03 + chance_weight(), speculation = chance_weight() / 3;
	const double frontend = chance_weight(), backend = 2 * chance_weight();
	const double whole = retiring + speculation + frontend + backend;
	struct workload load = { retiring / whole, speculation / whole, frontend / whole,
				 backend / whole,
				 .memory = backend / whole * chance_between(0, 1) };
	const double core = load.backend - load.memory;
	const double width = 4 + chance_below(5), microcode = chance_below(20) ? 0 : 0.9;

	set("cycles", 1);
	set("instructions", width * load.retiring * (1 - microcode));
	set("retiring_cycles", load.retiring);
	set("microcode_cycles", load.retiring * microcode);
	set("bad_speculation_cycles", load.speculation);
	set("branch_misses", load.speculation / chance_between(12, 20));
	set("frontend_cycles", load.frontend);
	set("l1i_misses", load.frontend * chance_between(0, 0.1));
	set("backend_cycles", load.backend);
	set("backend_slot_cycles", load.backend);
	set("backend_rest_cycles", load.backend);
	set("backend_weight", load.backend);
	set("memory_weight", load.memory);
	set("memory_stall_cycles", load.memory * chance_between(0.7, 1));
	set("store_cycles", load.memory * chance_between(0, 0.2));
	set("divider_cycles", chance_below(3) ? 0 : core);
	set("pause_cycles", chance_below(20) ? 0 : core);
	draw_data_misses(&load);
	return load;
}

/* Events are lacking, not counted yet, or filtered so that they read 0. */
static void lose_events(void)
{
	static const char *const together[][4] = {
		{ "instructions" },
		{ "backend_cycles", "backend_slot_cycles", "backend_rest_cycles",
		  "backend_weight" },
		{ "retiring_cycles", "bad_speculation_cycles", "backend_rest_cycles" },
		{ "frontend_cycles", "bad_speculation_cycles", "backend_rest_cycles" },
		{ "l1i_misses", "branch_misses" },
		{ "divider_cycles" },
		{ "llc_misses", "llc_accesses", "dram_cycles" },
		{ "memory_weight" },
		{ "memory_stall_cycles", "store_cycles", "dram_cycles" },
		{ "l1d_misses", "l2_misses" },
		{ "l2_misses" },
	};
	const size_t first_filtered = 6;
	const unsigned odds = 2 + chance_below(10);

	for (size_t i = 0; i < ARRAY_LENGTH(together); i++) {
		const unsigned how = chance_below(i < first_filtered ? 2 : 3);

		if (chance_below(odds))
			continue;
		for (size_t j = 0; j < ARRAY_LENGTH(together[i]) && together[i][j]; j++) {
			struct value *value = quantity(together[i][j]);

			value->number = 0;
			if (how < 2)
				value->quality =
					quality_worst(value->quality,
						      how ? QUALITY_PENDING : QUALITY_UNSUPPORTED);
		}
	}
}

static void sample(double waiting)
{
	figures[FIGURE_EST_MEMORY_SECONDS] = (struct value){ waiting, QUALITY_ESTIMATED };
	figures[FIGURE_EST_MEMORY_HIGH_SECONDS] = figures[FIGURE_EST_MEMORY_SECONDS];
	figures[FIGURE_EST_KERNEL_SECONDS] = (struct value){ 0, QUALITY_ESTIMATED };
}

/* NaN if it is absent, so that no comparison with it holds. */
static double figure(const char *column)
{
	const struct value value = evaluator_column(evaluator, fixture_column(column));

	return value_known(value) ? value.number : NAN;
}

static bool is(const char *id)
{
	return diagnosis.verdict_result.verdict &&
	       !strcmp(diagnosis.verdict_result.verdict->id, id);
}

static bool says(const char *words)
{
	return strstr(diagnosis.sentence, words);
}

#define IMPLIES(premise, conclusion) expect(!(premise) || (conclusion), #premise, #conclusion)

static void expect(bool holds, const char *premise, const char *conclusion)
{
	if (!holds)
		fail_msg("%s, but not %s: %s", premise, conclusion, diagnosis.sentence);
}

static double backend_pct(void)
{
	return fmax(figure("backend_pct"), figure("backend_slots_pct"));
}

static void check_flags(const struct workload *load)
{
	const struct verdict *verdict = diagnosis.verdict_result.verdict;
	const bool flagged = verdict && verdict->flagged;
	const double ipc = figure("ipc"), retiring = figure("retiring_pct");

	IMPLIES(ipc < 1, flagged);
	IMPLIES(backend_pct() > 60, flagged);
	IMPLIES(retiring < (isnan(ipc) ? 20 : 10), flagged);
	IMPLIES(retiring < 50 && figure("frontend_pct") >= 40, flagged);
	IMPLIES(retiring < 50 && figure("bad_speculation_pct") >= 30, flagged);
	IMPLIES(ipc >= 2 && retiring >= 50, is("ok") || is("spinning"));
	IMPLIES(ipc >= 1 && load->retiring > 0.75, is("ok") || is("spinning"));
	IMPLIES(ipc >= 0, verdict && !is("likely_cpu"));
	IMPLIES(flagged && !is("spinning"), figure("wasted_cpu_pct") != 0);
	IMPLIES(flagged && ipc >= 0, figure("wasted_cpu_pct") > 0);
	IMPLIES(verdict && !flagged, figure("wasted_cpu_pct") == 0);
	/* Half a PMU learns no less than none. */
	IMPLIES(figure("est_memory_pct") >= 50 && isnan(backend_pct()) && !(ipc >= 2) &&
			!(retiring >= 40),
		is("likely_memory") || is("memory") || is("tlb") || is("spinning"));
}

static void check_cause(const struct workload *load)
{
	const bool on_memory = is("memory") || is("tlb");
	const double backend = backend_pct(), frontend = figure("frontend_pct");
	const double memory = figure("memory_bound_pct"), core = figure("core_bound_pct");

	IMPLIES(is("core"), load->memory - load->l1 < 0.5);
	IMPLIES(is("core") && backend >= 40, load->memory - load->l1 < 0.6 * load->backend);
	IMPLIES(says("execution units"), load->memory < 0.6);
	IMPLIES(on_memory, !(backend < 20) && !(memory > 0 && memory < core));
	IMPLIES(backend > 60 && memory > core, on_memory || is("spinning"));
	IMPLIES(backend > 60 && memory > 0 && memory < core, is("core") || is("spinning"));
	IMPLIES(backend > 60, !is("frontend") && !is("branches"));
	IMPLIES(is("frontend"), !(frontend < 10) && !(backend > frontend + 10));
	IMPLIES(is("branches"), !(figure("bad_speculation_pct") < 10));
	IMPLIES(is("tlb"), load->dram < 0.8 * load->memory);
}

static void check_words(void)
{
	static const char *const never[] = { " 1 instructions", " 1 of every", "DRAM",
					     " 0 of every", "~under" };
	const char *first = strchr(diagnosis.sentence, ':'),
		   *second = strchr(diagnosis.sentence, ';');

	IMPLIES(says("not stalled"), backend_pct() < 20 && !(figure("frontend_pct") >= 20));
	IMPLIES(says("IPC is low"), figure("ipc") < 1 && !says(" 1.00"));
	IMPLIES(says("IPC is not low"), figure("ipc") >= 1);
	IMPLIES(says("not counted"), isnan(backend_pct()));
	IMPLIES(says("not for cache misses"), !(figure("memory_bound_pct") >= 10));
	IMPLIES(says("few miss the last"), figure("llc_mpki") > 0);
	IMPLIES(says("estimate"), figure("est_memory_pct") >= 0);
	IMPLIES(diagnosis.verdict_result.verdict, first);
	IMPLIES(second, strncmp(first + 1, second + 1, (size_t)(second - first - 1)) != 0);
	for (size_t i = 0; i < ARRAY_LENGTH(never); i++)
		IMPLIES(true, !says(never[i]));
	/* Nothing is known of these machines' huge pages. */
	for (size_t i = 0; i < diagnosis.advice.count; i++)
		IMPLIES(true, !strstr(diagnosis.advice.list[i], "pages are o"));
}

static void try_row(void)
{
	const struct counts counts = { figures, .quantities = quantities,
				       .measured_seconds = value_measured(1), .seconds = 1,
				       .kernel_mode = true };

	for (size_t i = 0; i < MAX_QUANTITIES; i++)
		quantities[i] = value_absent(QUALITY_UNSUPPORTED);
	for (size_t i = 0; i < FIGURE_COUNT; i++)
		figures[i] = value_absent(QUALITY_UNSUPPORTED);
	figures[FIGURE_CPU_SECONDS] = value_measured(1);

	const struct workload load = draw_workload();

	lose_events();
	if (chance_below(2))
		sample(fmin(1, load.dram * chance_between(0.8, 1.5)));
	evaluator_select(evaluator, &counts);
	diagnosis_make(&diagnosis, evaluator, evaluator_judge(evaluator));
	check_flags(&load);
	check_cause(&load);
	check_words();
	for (size_t i = 0; i < ARRAY_LENGTH(verdicts); i++)
		times_given[i] += is(verdicts[i]);
	diagnosis_release(&diagnosis);
}

PROPERTY(a_verdict_never_contradicts_its_figures, SEEDS)
{
	static const struct machine generic = { .core_type_count = 1 };
	static const struct machine arm = { .core_type_count = 1,
					    .core_types = { { .vendor = VENDOR_ARM } } };
	static const struct machine *const machines[] = {
		&skylake, &icelake, &alderlake, &zen2, &zen4, &neoverse_v2, &generic, &arm
	};

	open_machine(*CHANCE_OF(machines));
	evaluator = evaluator_new(fixture.metrics);
	for (unsigned i = 0; i < ROWS_PER_SEED; i++)
		try_row();
	evaluator_free(evaluator);
}

TEST(the_rows_above_got_every_verdict)
{
	for (size_t i = 0; i < ARRAY_LENGTH(verdicts); i++)
		if (times_given[i] < 10)
			fail_msg("%s was given %u times", verdicts[i], times_given[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PROPERTY_TEST(a_verdict_never_contradicts_its_figures),
		cmocka_unit_test(the_rows_above_got_every_verdict),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
