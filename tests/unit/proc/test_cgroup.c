#include "../unit.h"

#include <stdlib.h>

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
		cgroup_directory_of("3:cpuset:/x\n2:cpu,cpuacct:/a/b\n0::/c", "cpu", hybrid_mounts);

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
	const struct cgroup_directory inside =
		cgroup_directory_of("0::/docker/1/job", "cpu", mounts);

	assert_true(inside.unified);
	assert_string_equal(inside.path, "/sys/fs/cgroup/job");
	assert_null(cgroup_directory_of("0::/docker/12", "cpu", mounts).path);
	free(inside.path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_most_telling_hierarchy_names_the_cgroup),
		cmocka_unit_test(a_v1_controller_is_found_beside_the_unified_hierarchy),
		cmocka_unit_test(a_container_sees_only_its_own_part),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
