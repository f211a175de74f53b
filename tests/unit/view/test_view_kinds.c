#include <stdlib.h>
#include <string.h>

#include "../metric/fixture.h"
#include "stalltop/base/text.h"

#define ID "1a2b3c4d5e6f0123456789abcdef0123456789abcdef0123456789abcdef0123"
#define POD_SLICE "/kubepods.slice/kubepods-burstable-pod9f8e7d6c_1111_2222_3333_444455556666.slice"
#define POD_DIRECTORY "/kubepods/burstable/pod9f8e7d6c-1111-2222-3333-444455556666"

/* The labels as an ASCII terminal shows them, with '*' after a row that is only context. */
static const char *drawn(const struct table *table)
{
	static char text[1024];
	char buffer[ROW_TEXT_SIZE];
	size_t length = 0;

	text[0] = '\0';
	for (const struct row *row = table->rows; row != table->rows + table->row_count; row++) {
		const struct cell cell = fixture_row_cell(row, table->label);

		length += snprintf(text + length, sizeof(text) - length, "%s%s\n",
				   row_format(table, row, table->label, &cell, buffer),
				   row->context ? "*" : "");
	}
	return text;
}

static struct cell cell_named(const char *name, const char *column)
{
	const struct table *table = fixture.table;

	for (size_t i = 0; i < table->row_count; i++)
		if (strcmp(table->rows[i].source->name, name) == 0)
			return fixture_row_cell(&table->rows[i], fixture_column(column));
	fail_msg("no row for %s", name);
	return (struct cell){ 0 };
}

TEST(containers_pods_and_units_get_short_names)
{
	static const char *const cases[][2] = {
		{ "/", "/" },
		{ "/system.slice/a\\x2db\\x20c.service", "a-b c.service" },
		{ "/caf\\xc3\\xa9\\x1b[2J\\x00\\x2", "café?[2J\\x00\\x2" },
		{ "/system.slice/docker-" ID ".scope", "docker 1a2b3c4d5e6f" },
		{ "/docker/" ID, "docker 1a2b3c4d5e6f" },
		{ "/docker/" ID "/init", "init" },
		{ "/docker/1a2b", "1a2b" },
		{ "/machine.slice/libpod-" ID ".scope", "podman 1a2b3c4d5e6f" },
		{ "/libpod_parent/libpod-" ID, "podman 1a2b3c4d5e6f" },
		{ "/machine.slice/libpod-conmon-" ID ".scope", "conmon 1a2b3c4d5e6f" },
		{ POD_SLICE, "pod 9f8e7d6c" },
		{ POD_SLICE "/cri-containerd-" ID ".scope", "containerd 1a2b3c4d5e6f" },
		{ POD_SLICE ":cri-containerd:" ID, "containerd 1a2b3c4d5e6f" },
		{ POD_SLICE "/crio-" ID ".scope", "cri-o 1a2b3c4d5e6f" },
		{ POD_DIRECTORY, "pod 9f8e7d6c" },
		{ POD_DIRECTORY "/" ID, "container 1a2b3c4d5e6f" },
		{ "/kubepods.slice", "kubepods.slice" },
		{ "/system.slice/podman.service", "podman.service" },
	};

	fixture_open(&zen4, ALL_EVENTS);
	fixture.query.view = VIEW_CGROUPS;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		fixture.next->cgroups = true;
		fixture_zen4_task(1, "task", 1, 1, 0.1, 0)->cgroup = cases[i][0];

		const struct table *table = fixture_publish();

		assert_string_equal(table->rows[table->row_count - 1].source->name, cases[i][1]);
	}
}

static const struct table *publish_cgroups(double db_ipc, double db_backend, double db_mpki)
{
	fixture.query.view = VIEW_CGROUPS;
	fixture.next->cgroups = true;
	fixture_zen4_task(1, "db", 0.9, db_ipc, db_backend, db_mpki)->cgroup = "/a/db";
	fixture_zen4_task(2, "web", 0.2, 3, 0.1, 0)->cgroup = "/a.b";
	fixture_zen4_task(3, "cc", 0.1, 3, 0.1, 0)->cgroup = "/a";
	fixture_task(4, "cron", 0, NULL, 0)->cgroup = "/quiet";
	return fixture_publish();
}

TEST(a_cgroup_sums_the_counts_below_it_and_never_averages_ratios)
{
	fixture_open(&zen4, ALL_EVENTS);
	assert_string_equal(drawn(publish_cgroups(0.25, 0.8, 30)), "/\n|-a\n| `-db\n`-a.b\n");
	assert_near(cell_named("a", "cpu_pct").value, 100, QUALITY_MEASURED);
	assert_near(cell_named("a", "ipc").value, 0.9 * 0.25 + 0.1 * 3, QUALITY_MEASURED);
	assert_near(cell_named("/", "processes").value, 4, QUALITY_MEASURED);
	assert_string_equal(cell_named("db", "cgroup").text, "/a/db");
	assert_string_equal(cell_named("db", "verdict").text, "memory");
	assert_false(value_known(cell_named("db", "pid").value));
	assert_false(value_known(cell_named("db", "user").value));
}

TEST(a_cgroups_verdict_does_not_flicker)
{
	fixture_open(&zen4, ALL_EVENTS);
	publish_cgroups(0.25, 0.8, 30);
	publish_cgroups(3, 0.1, 0);
	fixture_requery();
	assert_string_equal(cell_named("db", "verdict").text, "memory");
	publish_cgroups(3, 0.1, 0);
	assert_string_equal(cell_named("db", "verdict").text, "ok");
}

TEST(cgroups_heed_the_order_and_the_filters)
{
	struct demand demand;

	fixture_open(&zen4, ALL_EVENTS);
	publish_cgroups(0.25, 0.8, 30);
	query_demand(&fixture.query, fixture.analysis, &demand);
	assert_true(demand.cgroups);
	assert_int_not_equal(demand.drilldown_requests[0].program, 0);
	assert_int_not_equal(demand.drilldown_requests[0].sets, 0);

	fixture.query.idle = fixture.query.reverse = true;
	assert_string_equal(drawn(fixture_requery()), "/\n|-quiet\n|-a.b\n`-a\n  `-db\n");
	text_copy(fixture.query.filter.cgroup, sizeof(fixture.query.filter.cgroup), "/a");
	assert_string_equal(drawn(fixture_requery()), "/a\n`-db\n");
	fixture.query.view = VIEW_PROCESSES;
	assert_string_equal(drawn(fixture_requery()), "cc\ndb\n");
}

static void add_cpu(unsigned number, double ipc, double backend_share, double mpki)
{
	struct cpu_sample cpu = { .number = number, .node = (int)number };

	cpu.activity = *fixture_zen4_task(0, number ? "cpu1" : "cpu0", 1, ipc, backend_share, mpki);
	fixture.next->task_count--;
	snapshot_add_cpu(fixture.next, &cpu);
}

TEST(the_summary_and_the_leads_come_from_the_cpus_in_their_view)
{
	struct demand demand;

	fixture_open(&zen4, ALL_EVENTS);
	fixture.query.view = VIEW_CPUS;
	add_cpu(0, 3, 0.1, 0);
	add_cpu(1, 0.25, 0.8, 30);
	fixture_task(7, "uncounted", 2, NULL, 0);

	const struct table *table = fixture_publish();

	assert_int_equal(table->row_count, 2);
	assert_near(table->summary.ipc, 1.625, QUALITY_MEASURED);
	assert_string_equal(table->summary.sentence,
			    "cpu1 stalls on cache or DRAM accesses: 80% of a CPU spent waiting.");
	assert_int_equal(row_id_compare(&table->summary.culprit, &table->rows[1].source->id), 0);
	assert_near(cell_named("cpu1", "node").value, 1, QUALITY_MEASURED);
	query_demand(&fixture.query, fixture.analysis, &demand);
	assert_true(demand.cpus);
	assert_int_equal(demand.drilldown_request_count, 2);
	assert_int_not_equal(demand.drilldown_requests[1].sets, 0);
}

TEST(a_tree_keeps_the_ancestors_of_the_rows_that_are_chosen)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture.query.tree = true;
	fixture_task(1, "init", 0, NULL, 0);
	fixture_task(2, "cron", 0, NULL, 0)->parent = 1;
	fixture_zen4_task(3, "make", 0.1, 3, 0.1, 0)->parent = 1;
	fixture_zen4_task(4, "ld", 0.3, 0.25, 0.8, 30)->parent = 3;
	fixture_zen4_task(5, "cc", 0.9, 3, 0.1, 0)->parent = 3;
	assert_string_equal(drawn(fixture_publish()), "init*\n`-make\n  |-cc\n  `-ld\n");
	fixture.query.top = 1;
	assert_string_equal(drawn(fixture_requery()), "init*\n`-make*\n  `-cc\n");
	fixture.query.flagged = true;
	assert_string_equal(drawn(fixture_requery()), "init*\n`-make*\n  `-ld\n");
}

TEST(cycles_and_missing_parents_lose_no_row)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture.query.tree = true;
	fixture_task(1, "hen", 0.4, NULL, 0)->parent = 2;
	fixture_task(2, "egg", 0.3, NULL, 0)->parent = 1;
	fixture_task(3, "self", 0.2, NULL, 0)->parent = 3;
	fixture_task(4, "orphan", 0.1, NULL, 0)->parent = 99;
	assert_string_equal(drawn(fixture_publish()), "egg\n`-hen\nself\norphan\n");
}

TEST(a_chain_of_any_length_is_a_tree)
{
	const pid_t length = 20000;
	char buffer[ROW_TEXT_SIZE];

	fixture_open(&zen4, ALL_EVENTS);
	fixture.query.tree = true;
	for (pid_t pid = 1; pid <= length; pid++)
		fixture_task(pid, "sh", pid == length, NULL, 0)->parent = pid - 1;

	const struct table *table = fixture_publish();
	const struct row *last = &table->rows[length - 1];
	const struct cell cell = fixture_row_cell(last, table->label);

	assert_int_equal(last->branch.depth, length - 1);
	assert_int_equal(strlen(row_format(table, last, table->label, &cell, buffer)), 2 * 16 + 2);
}

TEST(exited_tasks_are_shown_as_their_sum_and_not_twice)
{
	fixture_open(&zen4, ALL_EVENTS);

	struct task_sample *task = fixture_zen4_task(0, "cc1", 1, 0.25, 0.8, 30);

	task->id.start_ticks = 1;
	task->summed = 12;
	task = fixture_task(9, "cc1", 0, NULL, 0);
	task->exited = task->launched = true;

	const struct table *table = fixture_publish();

	assert_string_equal(drawn(table), "cc1 (12 exited)\n");
	assert_false(value_known(cell_named("cc1", "pid").value));
	assert_near(cell_named("cc1", "processes").value, 12, QUALITY_MEASURED);
	assert_string_equal(
		table->summary.sentence,
		"cc1 (12 exited) stalls on cache or DRAM accesses: 80% of a CPU spent waiting.");
}

static const char *gap_with(double busy_seconds, double task_seconds, enum engine engine)
{
	fixture.next->engine = engine;
	fixture.next->system.busy_seconds = value_measured(busy_seconds);
	fixture_task(1, "make", task_seconds, NULL, 0);
	return fixture_publish()->summary.unattributed;
}

TEST(time_that_is_in_no_row_is_told_once_it_is_noticeable)
{
	fixture_open(&zen4, ALL_EVENTS);
	assert_null(gap_with(0.11, 0.1, ENGINE_TASK));
	assert_null(gap_with(10, 9.9, ENGINE_TASK));
	assert_string_equal(gap_with(0.5, 0.1, ENGINE_TASK),
			    "In no row: 40% of a CPU. --engine bpf sees short-lived processes.");
	assert_null(strstr(gap_with(0.5, 0.1, ENGINE_BPF), "--engine"));
}

static struct task_sample *add_member(pid_t pid, const char *cgroup, double resident_bytes)
{
	struct task_sample *task = fixture_zen4_task(pid, "member", 0.5, 1, 0.2, 1);

	fixture.query.view = VIEW_CGROUPS;
	fixture.next->cgroups = true;
	task->cgroup = cgroup;
	task->figures[FIGURE_RESIDENT_BYTES] = value_measured(resident_bytes);
	return task;
}

TEST(a_cgroups_resident_memory_is_that_of_its_live_processes_at_any_rate)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture.query.sort = fixture_column("resident_bytes");
	fixture.next->idle = true;
	add_member(1, "/a", 100)->interval_ns = fixture.next->interval_ns / 2;
	add_member(2, "/a/b", 20)->ran = false;
	add_member(3, "/a", 3)->exited = true;
	fixture_publish();
	assert_near(cell_named("a", "resident_bytes").value, 120, QUALITY_MEASURED);
	assert_near(cell_named("a", "processes").value, 2, QUALITY_MEASURED);
}

TEST(a_cgroup_has_no_resident_memory_without_its_idle_processes)
{
	fixture_open(&zen4, ALL_EVENTS);
	add_member(1, "/a", 100);
	fixture_publish();
	assert_int_equal(cell_named("a", "resident_bytes").value.quality, QUALITY_PENDING);
}

TEST(a_cgroups_own_figures_are_not_added_to_its_parent)
{
	fixture_open(&zen4, ALL_EVENTS);
	add_member(1, "/a/b", 0)->figures[FIGURE_QUOTA_CPUS] = value_measured(3);
	snapshot_add_cgroup(fixture.next, "/a");
	snapshot_add_cgroup(fixture.next, "/a/b")->figures[FIGURE_QUOTA_CPUS] = value_measured(0.5);
	fixture_publish();
	assert_near(cell_named("b", "quota_pct").value, 50, QUALITY_MEASURED);
	assert_int_equal(cell_named("a", "quota_pct").value.quality, QUALITY_UNSUPPORTED);
	assert_int_equal(cell_named("/", "quota_pct").value.quality, QUALITY_PENDING);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(containers_pods_and_units_get_short_names),
		FIXTURE_TEST(a_cgroup_sums_the_counts_below_it_and_never_averages_ratios),
		FIXTURE_TEST(a_cgroups_verdict_does_not_flicker),
		FIXTURE_TEST(a_cgroups_resident_memory_is_that_of_its_live_processes_at_any_rate),
		FIXTURE_TEST(a_cgroup_has_no_resident_memory_without_its_idle_processes),
		FIXTURE_TEST(a_cgroups_own_figures_are_not_added_to_its_parent),
		FIXTURE_TEST(cgroups_heed_the_order_and_the_filters),
		FIXTURE_TEST(the_summary_and_the_leads_come_from_the_cpus_in_their_view),
		FIXTURE_TEST(a_tree_keeps_the_ancestors_of_the_rows_that_are_chosen),
		FIXTURE_TEST(cycles_and_missing_parents_lose_no_row),
		FIXTURE_TEST(a_chain_of_any_length_is_a_tree),
		FIXTURE_TEST(exited_tasks_are_shown_as_their_sum_and_not_twice),
		FIXTURE_TEST(time_that_is_in_no_row_is_told_once_it_is_noticeable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
