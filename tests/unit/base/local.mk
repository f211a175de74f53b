unit_tests += \
	tests/unit/base/test_child \
	tests/unit/base/test_file \
	tests/unit/base/test_inifile \
	tests/unit/base/test_memory \
	tests/unit/base/test_text

tests_unit_base_test_child_LDADD = $(unit_ldadd)
tests_unit_base_test_file_LDADD = $(unit_ldadd)
tests_unit_base_test_inifile_LDADD = $(unit_ldadd)
tests_unit_base_test_memory_LDADD = $(unit_ldadd)
tests_unit_base_test_text_LDADD = $(unit_ldadd)

unit_tests += tests/unit/base/test_moment
tests_unit_base_test_moment_LDADD = $(unit_ldadd)

unit_tests += tests/unit/base/test_cgroup
tests_unit_base_test_cgroup_LDADD = $(unit_ldadd)

unit_tests += tests/unit/base/test_recipient
tests_unit_base_test_recipient_LDADD = $(unit_ldadd)
unit_tests += tests/unit/base/test_inidump
tests_unit_base_test_inidump_LDADD = $(unit_ldadd)
