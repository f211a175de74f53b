unit_tests += \
	tests/unit/verify/test_judge \
	tests/unit/verify/test_workloads

tests_unit_verify_test_judge_SOURCES = tests/unit/verify/test_judge.c $(metric_fixture)
tests_unit_verify_test_judge_LDADD = $(unit_ldadd)
tests_unit_verify_test_workloads_LDADD = $(unit_ldadd)
