/* Whatever was counted, top-down level 1 adds up to no more than the whole in any row. */
#include "chance.h"

#define SEEDS 60
#define TOPDOWN_SET 1
#define MAX_TASKS 30

static const char *const others[] = { "retiring_pct", "bad_speculation_pct", "frontend_pct",
				      "smt_contention_pct" };

/* The range of the counts makes some rows plausible, and others slightly or far too large. */
static void add_task(pid_t pid)
{
	const double seconds =
		chance_below(4) ? chance_between(0.01, 0.05) : chance_between(0.1, 1);
	const double most = chance_between(0.1, 3);
	struct reading readings[MACHINE_MAX_CORE_TYPES + 1];
	size_t count = 0;

	for (unsigned group = 0; group < fixture.plan->group_count; group++) {
		const bool always_on = fixture.plan->groups[group].always_on;
		const double ns = 1e9 * seconds * (always_on ? 1 : chance_between(0.2, 0.4));

		if (!always_on && chance_below(8) == 0)
			continue;
		readings[count] = (struct reading){ group, ns, ns, { 3 * ns } };
		for (size_t slot = 1; slot < fixture.plan->groups[group].count; slot++)
			readings[count].counts[slot] = 3 * ns * chance_between(0, most);
		count++;
	}
	fixture_task(pid, chance_below(3) ? "many" : "few", seconds, readings, count)->cgroup =
		chance_below(2) ? "/a" : "/b";
}

static struct value value_of(const struct frame_row *row, const char *column)
{
	return frame_value(fixture.table->frame, row, fixture_column(column));
}

/* Returns how many of the rows have a drill-down. */
static unsigned check_rows(struct frame_rows rows)
{
	unsigned known = 0;

	for (const struct frame_row *row = rows.list; row < rows.list + rows.count; row++) {
		double sum = 0;

		for (size_t i = 0; i < ARRAY_LENGTH(others); i++)
			sum += value_or_zero(value_of(row, others[i]));
		assert_true(sum + value_or_zero(value_of(row, "backend_slots_pct")) <= 100 + 1e-6);
		assert_true(sum + value_or_zero(value_of(row, "backend_pct")) <= 100 + 1e-6);
		known += sum > 0;
	}
	return known;
}

static unsigned tasks_known, sums_known;

PROPERTY(level_1_never_exceeds_the_whole, SEEDS)
{
	static const struct machine generic = { .core_type_count = 1 };
	static const struct machine *const machines[] = { &skylake, &icelake,	  &alderlake,
							  &zen4,    &neoverse_v2, &generic };

	fixture_close(NULL);
	fixture_open(CHANCE_OF(machines), ALL_EVENTS);
	fixture_plan_rest(TOPDOWN_SET, 1);
	for (pid_t pid = 1 + (pid_t)chance_below(MAX_TASKS); pid > 0; pid--)
		add_task(pid);
	fixture.next->cgroups = true;
	fixture.query.view = VIEW_CGROUPS;

	const struct frame *frame = fixture_publish()->frame;

	tasks_known += check_rows(frame->tasks);
	sums_known += check_rows(frame->groups) + check_rows(frame->programs);
}

TEST(the_rows_above_were_not_all_absent)
{
	assert_true(tasks_known > SEEDS && sums_known > SEEDS / 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PROPERTY_TEST(level_1_never_exceeds_the_whole),
		cmocka_unit_test(the_rows_above_were_not_all_absent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
