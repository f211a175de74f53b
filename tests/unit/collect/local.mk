unit_tests += tests/unit/collect/test_roster tests/unit/collect/test_threads \
	tests/unit/collect/test_meter

tests_unit_collect_test_roster_LDADD = $(unit_ldadd)
tests_unit_collect_test_threads_LDADD = $(unit_ldadd)
tests_unit_collect_test_meter_LDADD = $(unit_ldadd)
EXTRA_DIST += tests/unit/collect/worker.h

unit_tests += tests/unit/collect/test_choice
tests_unit_collect_test_choice_LDADD = $(unit_ldadd)

unit_tests += tests/unit/collect/test_workers
tests_unit_collect_test_workers_LDADD = $(unit_ldadd)
