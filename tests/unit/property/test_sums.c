/* A group's counts are the sum of its members', and its ratios those of the sums. */
#include <math.h>
#include <string.h>

#include "chance.h"

#define SEEDS 20
#define MAX_MEMBERS 24

struct member {
	struct reading reading;
	double cpu_seconds, faults;
	const char *cgroup;
};

struct sum {
	double cycles, instructions, stalled_slots, misses, cpu_seconds, faults;
	unsigned members;
};

static struct member members[MAX_MEMBERS];
static size_t member_count;

/* Some paths begin with others without being below them, and sort between parent and child. */
static void choose_members(void)
{
	static const char *const cgroups[] = { "/",	"/a",	"/a/b",	  "/a/b/c",
					       "/a/bb", "/a-1", "/a.b/c", "/ab" };

	member_count = 1 + chance_below(MAX_MEMBERS);
	for (struct member *member = members; member < members + member_count; member++) {
		member->cpu_seconds = chance_between(0.05, 1);
		member->reading = chance_reading(member->cpu_seconds);
		member->faults = chance_below(1000);
		member->cgroup = CHANCE_OF(cgroups);
	}
}

static struct task_sample *add_member(const struct member *member, pid_t pid)
{
	struct task_sample *task =
		fixture_task(pid, "member", member->cpu_seconds, &member->reading, 1);

	task->figures[FIGURE_FAULTS] = value_measured(member->faults);
	task->cgroup = member->cgroup;
	return task;
}

static const struct table *publish_as_processes(void)
{
	for (size_t i = 0; i < member_count; i++)
		add_member(&members[i], (pid_t)i + 1);
	fixture.next->cgroups = true;
	return fixture_publish();
}

static struct sum sum_within(const char *cgroup)
{
	const size_t length = strcmp(cgroup, "/") == 0 ? 0 : strlen(cgroup);
	struct sum sum = { 0 };

	for (const struct member *member = members; member < members + member_count; member++) {
		const struct reading *reading = &member->reading;
		const double scale = (double)reading->enabled_ns / (double)reading->running_ns;

		if (strncmp(member->cgroup, cgroup, length) != 0 ||
		    !strchr("/", member->cgroup[length]))
			continue;
		sum.cycles += scale * (double)reading->counts[0];
		sum.instructions += scale * (double)reading->counts[1];
		sum.stalled_slots += scale * (double)reading->counts[2];
		sum.misses += scale * (double)reading->counts[3];
		sum.cpu_seconds += member->cpu_seconds;
		sum.faults += member->faults;
		sum.members++;
	}
	return sum;
}

static void assert_is(const char *what, struct value actual, double expected)
{
	if (!value_known(actual) || !(fabs(actual.number - expected) <= 1e-6 * expected))
		fail_msg("%s is %.9g (%s), not %.9g", what, actual.number,
			 quality_name(actual.quality), expected);
}

static struct value value_of(const struct row *row, const char *column)
{
	return fixture_row_cell(row, fixture_column(column)).value;
}

static void assert_row_is(const struct row *row, struct sum sum)
{
	const struct {
		const char *column;
		double expected;
	} cells[] = {
		{ "cycles", sum.cycles },
		{ "instructions", sum.instructions },
		{ "llc_misses_per_s", sum.misses },
		{ "cpu_pct", 100 * sum.cpu_seconds },
		{ "faults_per_s", sum.faults },
		{ "ipc", sum.instructions / sum.cycles },
		{ "backend_pct", 100 * sum.stalled_slots / (6 * sum.cycles) },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cells); i++)
		assert_is(cells[i].column, value_of(row, cells[i].column), cells[i].expected);
}

PROPERTY(a_cgroup_is_the_sum_of_the_processes_within_it, SEEDS)
{
	size_t own_rows = 0;

	choose_members();
	fixture.query.view = VIEW_CGROUPS;

	const struct table *table = publish_as_processes();

	for (const struct row *row = table->rows; row < table->rows + table->row_count; row++) {
		const char *cgroup = fixture_row_cell(row, fixture_column("cgroup")).text;
		const struct sum sum = sum_within(cgroup);

		assert_row_is(row, sum);
		assert_is("processes", value_of(row, "processes"), sum.members);
		for (size_t i = 0; i < member_count; i++)
			own_rows += strcmp(members[i].cgroup, cgroup) == 0;
	}
	assert_int_equal(own_rows, member_count);
}

PROPERTY(a_process_is_the_sum_of_its_threads, SEEDS)
{
	struct reading readings[MAX_MEMBERS];
	double cycles = 0;

	choose_members();
	for (size_t i = 0; i < member_count; i++) {
		add_member(&members[i], 1)->id.tid = (pid_t)i + 1;
		readings[i] = members[i].reading;
	}
	fixture.query.view = VIEW_THREADS;
	fixture.next->threads = true;

	const struct table *threads = fixture_publish();
	const struct sum sum = sum_within("/");

	for (size_t i = 0; i < threads->row_count; i++)
		cycles += value_of(&threads->rows[i], "cycles").number;
	assert_is("the threads' cycles", value_measured(cycles), sum.cycles);

	fixture.query.view = VIEW_PROCESSES;
	fixture_task(1, "whole", sum.cpu_seconds, readings, member_count)->figures[FIGURE_FAULTS] =
		value_measured(sum.faults);
	assert_row_is(fixture_publish()->rows, sum);
}

PROPERTY(the_machine_is_the_sum_of_its_processes_whichever_are_listed, SEEDS)
{
	const double elsewhere_seconds = chance_between(0.1, 1);

	choose_members();

	const struct sum sum = sum_within("/");

	fixture.query.top = chance_below(3);
	fixture.next->system.busy_seconds = value_measured(sum.cpu_seconds + elsewhere_seconds);

	const struct summary summary = publish_as_processes()->summary;

	assert_is("ipc", summary.ipc, sum.instructions / sum.cycles);
	assert_is("backend_pct", summary.backend_pct, 100 * sum.stalled_slots / (6 * sum.cycles));
	assert_is("ghz", summary.ghz, sum.cycles / sum.cpu_seconds / 1e9);
	assert_is("unattributed_cpu_pct", summary.unattributed_cpu_pct, 100 * elsewhere_seconds);
}

PROPERTY(a_sum_has_the_rates_of_members_that_were_read_at_other_times, SEEDS)
{
	double cpu_pct = 0, faults_per_s = 0, misses_per_s = 0;

	choose_members();
	for (size_t i = 0; i < member_count; i++) {
		const struct member *member = &members[i];
		const struct reading *reading = &member->reading;
		const double seconds = chance_between(1, 3);

		add_member(member, (pid_t)i + 1)->interval_ns = (uint64_t)(seconds * 1e9);
		cpu_pct += 100 * member->cpu_seconds / seconds;
		faults_per_s += member->faults / seconds;
		misses_per_s += (double)reading->counts[3] * (double)reading->enabled_ns /
				(double)reading->running_ns / seconds;
	}
	fixture.next->cgroups = true;
	fixture.next->system.busy_seconds = value_measured(cpu_pct / 100 + 0.5);

	const struct table *table = fixture_publish();
	double rows_pct = 0;

	for (size_t i = 0; i < table->row_count; i++)
		rows_pct += value_of(&table->rows[i], "cpu_pct").number;
	assert_is("the rows' cpu_pct", value_measured(rows_pct), cpu_pct);
	assert_is("unattributed_cpu_pct", table->summary.unattributed_cpu_pct, 50);

	fixture.query.view = VIEW_CGROUPS;
	table = fixture_requery();
	assert_is("cpu_pct", value_of(table->rows, "cpu_pct"), cpu_pct);
	assert_is("faults_per_s", value_of(table->rows, "faults_per_s"), faults_per_s);
	assert_is("llc_misses_per_s", value_of(table->rows, "llc_misses_per_s"), misses_per_s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PROPERTY_TEST(a_cgroup_is_the_sum_of_the_processes_within_it),
		PROPERTY_TEST(a_sum_has_the_rates_of_members_that_were_read_at_other_times),
		PROPERTY_TEST(a_process_is_the_sum_of_its_threads),
		PROPERTY_TEST(the_machine_is_the_sum_of_its_processes_whichever_are_listed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
