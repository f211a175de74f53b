#include "../unit.h"

#include <stdlib.h>

#include "../fake_kernel.h"
#include "stalltop/proc/cgroup.h"

static const char hybrid_mounts[] =
	"37 36 0:33 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
	"38 36 0:34 / /sys/fs/cgroup/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"
	"46 36 0:42 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n";

static void assert_path(const char *memberships, const char *expected)
{
	char *path = cgroup_path_of(memberships);

	assert_string_equal(path, expected);
	free(path);
}

static struct cgroup_directory cpu_directory(const char *memberships, const char *mountinfo)
{
	fake_set_file("/proc/self/mountinfo", mountinfo);

	struct cgroup_mounts mounts = { 0 };
	const struct cgroup_directory directory =
		cgroup_find_directory(&mounts, memberships, "cpu");

	cgroup_mounts_free(&mounts);
	return directory;
}

TEST(the_most_telling_hierarchy_names_the_cgroup)
{
	assert_path("0::/system.slice/a.service", "/system.slice/a.service");
	assert_path("2:cpu,cpuacct:/docker/1\n1:name=systemd:/b.scope\n0::/", "/b.scope");
	assert_path("3:cpuset:/other\n2:cpu,cpuacct:/docker/1\n0::/", "/docker/1");
	assert_path("0::/with:colon", "/with:colon");
	assert_path("", "/");
}

TEST(a_v1_controller_is_found_beside_the_unified_hierarchy)
{
	struct cgroup_directory directory =
		cpu_directory("3:cpuset:/x\n2:cpu,cpuacct:/a/b\n0::/c", hybrid_mounts);

	assert_false(directory.unified);
	assert_string_equal(directory.path, "/sys/fs/cgroup/cpu,cpuacct/a/b");
	assert_true(cgroup_directory_ascend(&directory));
	assert_true(cgroup_directory_ascend(&directory));
	assert_false(cgroup_directory_ascend(&directory));
	assert_string_equal(directory.path, "/sys/fs/cgroup/cpu,cpuacct");
	free(directory.path);
}

TEST(a_container_sees_only_its_own_part)
{
	static const char mounts[] = "5 1 0:4 /docker/1 /sys/fs/cgroup ro - cgroup2 cgroup rw\n";
	const struct cgroup_directory inside = cpu_directory("0::/docker/1/job", mounts);

	assert_true(inside.unified);
	assert_string_equal(inside.path, "/sys/fs/cgroup/job");
	assert_null(cpu_directory("0::/docker/12", mounts).path);
	free(inside.path);
}

TEST(a_mount_point_and_its_root_may_have_blanks)
{
	const struct cgroup_directory directory = cpu_directory(
		"0::/my job/a", "5 1 0:4 /my\\040job /mnt/c\\040group rw - cgroup2 none rw\n");

	assert_string_equal(directory.path, "/mnt/c group/a");
	free(directory.path);
}

TEST(a_quota_is_in_cpus_under_both_versions_and_no_quota_is_zero)
{
	char path[] = "/a";
	const struct cgroup_directory v2 = { path, 0, true, "/" }, v1 = { path, 0, false, "/" };

	fake_set_file("/a/cpu.max", "50000 200000\n");
	fake_set_file("/a/cpu.cfs_quota_us", "150000\n");
	fake_set_file("/a/cpu.cfs_period_us", "50000\n");
	assert_true(cgroup_read_cpu_quota(&v2).cpus == 0.25);
	assert_true(cgroup_read_cpu_quota(&v1).cpus == 3);
	fake_set_file("/a/cpu.max", "max 100000\n");
	fake_set_file("/a/cpu.cfs_quota_us", "-1\n");
	assert_true(cgroup_read_cpu_quota(&v2).cpus == 0);
	assert_true(cgroup_read_cpu_quota(&v1).cpus == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_most_telling_hierarchy_names_the_cgroup),
		cmocka_unit_test(a_v1_controller_is_found_beside_the_unified_hierarchy),
		cmocka_unit_test(a_container_sees_only_its_own_part),
		cmocka_unit_test(a_mount_point_and_its_root_may_have_blanks),
		cmocka_unit_test(a_quota_is_in_cpus_under_both_versions_and_no_quota_is_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
