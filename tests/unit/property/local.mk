unit_tests += \
	tests/unit/property/test_escaping \
	tests/unit/property/test_replay \
	tests/unit/property/test_sorting \
	tests/unit/property/test_sums

chance = tests/unit/property/chance.h tests/unit/property/chance.c $(metric_fixture)

tests_unit_property_test_escaping_SOURCES = tests/unit/property/test_escaping.c $(chance)
tests_unit_property_test_escaping_LDADD = $(unit_ldadd)
tests_unit_property_test_replay_SOURCES = tests/unit/property/test_replay.c $(chance)
tests_unit_property_test_replay_LDADD = $(unit_ldadd)
tests_unit_property_test_sorting_SOURCES = tests/unit/property/test_sorting.c $(chance)
tests_unit_property_test_sorting_LDADD = $(unit_ldadd)
tests_unit_property_test_sums_SOURCES = tests/unit/property/test_sums.c $(chance)
tests_unit_property_test_sums_LDADD = $(unit_ldadd)
