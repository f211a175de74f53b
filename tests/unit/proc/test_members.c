/* The sums of a set of processes, as its members start, exit and are reaped. */
#include "../unit.h"

#include <stdlib.h>
#include <string.h>

#include "../fake_kernel.h"
#include "stalltop/proc/members.h"

#define members_test(name) cmocka_unit_test_setup_teardown(name, fake_kernel_reset, release)

#define LATER_TICKS 999999999999LL /* A start time after members_begin(). */

static struct members members;
static struct arena arena;

struct sketch {
	pid_t pid, parent;
	int own, reaped; /* Ticks in the kernel, with as many again in user mode. */
	const char *children;
	bool later, zombie;
};

static int release(void **state)
{
	(void)state;
	members_release(&members);
	arena_free(&arena);
	members = (struct members){ 0 };
	arena = (struct arena){ 0 };
	return 0;
}

/* Starts or changes a process, which has ten faults for each tick in the kernel. */
static void set(struct sketch task)
{
	if (!fake_find_task(task.pid))
		fake_start_process(task.pid, "worker");
	fake_set_file(
		arena_printf(&arena, "/proc/%d/stat", task.pid),
		arena_printf(&arena,
			     "%d (worker) %c %d 0 0 0 0 0 %d %d 0 0 %d %d %d %d 20 0 1 0 %lld",
			     task.pid, task.zombie ? 'Z' : 'S', task.parent, 10 * task.own,
			     10 * task.reaped, task.own, task.own, task.reaped, task.reaped,
			     task.later ? LATER_TICKS : 1));
	fake_set_file(arena_printf(&arena, "/proc/%d/task/%d/children", task.pid, task.pid),
		      task.children);
}

static void reap(pid_t pid)
{
	fake_reap(fake_find_task(pid));
	fake_set_file(arena_printf(&arena, "/proc/%d/stat", pid), NULL);
}

static bool is_even(const void *context, pid_t pid)
{
	(void)context;
	return pid % 2 == 0;
}

static void begin_with(pid_t pid)
{
	members_add(&members, pid);
	members_begin(&members, is_even, NULL);
	members_zero_sums(&members);
}

static void assert_sums(int ticks, bool short_of_the_truth)
{
	members_update(&members);
	assert_int_equal(members.sums[MEMBER_MEASURED][CHARGE_SYS_TICKS], ticks);
	assert_int_equal(members.sums[MEMBER_MEASURED][CHARGE_CPU_TICKS], 2 * ticks);
	assert_int_equal(members.sums[MEMBER_MEASURED][CHARGE_FAULTS], 10 * ticks);
	assert_int_equal(members.sums_are_short, short_of_the_truth);
}

TEST(a_process_that_is_selected_twice_and_as_a_child_is_listed_once)
{
	set((struct sketch){ 10, 1, .children = "12 13" });
	set((struct sketch){ 12, 10, .own = 5 });
	set((struct sketch){ 13, 10, .own = 5 });
	members_add(&members, 12);
	members_add(&members, 12);
	begin_with(10);

	const struct ids threads = members_list_threads(&members);

	assert_int_equal(threads.count, 2);
	assert_int_equal(threads.list[1], 12);
	free(threads.list);
}

TEST(a_reaped_child_adds_only_what_it_used_in_the_run)
{
	set((struct sketch){ 10, 1, .reaped = 500, .children = "12" });
	set((struct sketch){ 12, 10, .own = 1000 });
	begin_with(10);
	set((struct sketch){ 12, 10, .own = 1007 });
	assert_sums(7, false);
	reap(12);
	set((struct sketch){ 10, 1, .reaped = 1509 });
	assert_sums(9, false);
}

TEST(two_generations_can_be_reaped_between_two_updates)
{
	set((struct sketch){ 10, 1, .children = "8" });
	set((struct sketch){ 8, 10, .own = 100, .children = "14" });
	set((struct sketch){ 14, 8, .own = 1000 });
	begin_with(10);
	reap(14);
	reap(8);
	set((struct sketch){ 10, 1, .reaped = 1103 });
	assert_sums(3, false);
}

static void reap_12_when_it_is_read(const char *path)
{
	if (strcmp(path, "/proc/12/stat") != 0)
		return;
	fake.before_read = NULL;
	reap(12);
	set((struct sketch){ 10, 1, .reaped = 1002 });
}

TEST(a_child_can_be_reaped_just_after_its_parent_was_read)
{
	set((struct sketch){ 10, 1, .children = "12" });
	set((struct sketch){ 12, 10, .own = 1000 });
	begin_with(10);
	fake.before_read = reap_12_when_it_is_read;
	assert_sums(2, false);
	assert_sums(2, false);
}

TEST(a_process_that_another_reaps_keeps_what_was_last_read)
{
	set((struct sketch){ 10, 1, .own = 100 });
	set((struct sketch){ 12, 1, .own = 100 });
	members_add(&members, 12);
	begin_with(10);
	set((struct sketch){ 10, 1, .own = 104, .zombie = true });
	set((struct sketch){ 12, 1, .own = 103 });
	assert_sums(7, false);
	reap(10);
	assert_sums(7, false);
	reap(12);
	assert_sums(7, true);
	assert_int_equal(members.count, 0);
}

TEST(a_parent_that_ignores_its_children_takes_nothing_away)
{
	set((struct sketch){ 10, 1, .children = "12" });
	set((struct sketch){ 12, 10, .own = 1000 });
	begin_with(10);
	set((struct sketch){ 12, 10, .own = 1005 });
	assert_sums(5, false);
	reap(12);
	assert_sums(5, true);
}

TEST(the_life_of_an_unselected_child_is_not_added_when_it_is_reaped)
{
	set((struct sketch){ 10, 1, .children = "13" });
	set((struct sketch){ 13, 10, .own = 1000 });
	begin_with(10);
	reap(13);
	set((struct sketch){ 10, 1, .own = 1, .reaped = 9000 });
	assert_sums(1, true);
}

TEST(a_new_child_counts_whole_but_not_an_older_orphan)
{
	set((struct sketch){ 10, 1, .own = 0 });
	begin_with(10);
	set((struct sketch){ 10, 1, .children = "21 22" });
	set((struct sketch){ 21, 10, .own = 6, .later = true });
	set((struct sketch){ 22, 10, .own = 1000 });
	assert_sums(6, false);
}

TEST(a_reused_pid_is_another_process)
{
	set((struct sketch){ 10, 1, .own = 5 });
	begin_with(10);
	set((struct sketch){ 10, 1, .own = 50, .later = true });
	assert_sums(0, true);
	assert_int_equal(members.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		members_test(a_process_that_is_selected_twice_and_as_a_child_is_listed_once),
		members_test(a_reaped_child_adds_only_what_it_used_in_the_run),
		members_test(two_generations_can_be_reaped_between_two_updates),
		members_test(a_child_can_be_reaped_just_after_its_parent_was_read),
		members_test(a_process_that_another_reaps_keeps_what_was_last_read),
		members_test(a_parent_that_ignores_its_children_takes_nothing_away),
		members_test(the_life_of_an_unselected_child_is_not_added_when_it_is_reaped),
		members_test(a_new_child_counts_whole_but_not_an_older_orphan),
		members_test(a_reused_pid_is_another_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
