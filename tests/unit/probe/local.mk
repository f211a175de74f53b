unit_tests += tests/unit/probe/test_probe

tests_unit_probe_test_probe_LDADD = $(unit_ldadd)
