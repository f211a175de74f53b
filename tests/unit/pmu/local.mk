unit_tests += tests/unit/pmu/test_resolve
tests_unit_pmu_test_resolve_CPPFLAGS = $(AM_CPPFLAGS) \
	-DDEVICES_PATH='"$(abs_srcdir)/tests/data/devices"'
tests_unit_pmu_test_resolve_LDADD = $(unit_ldadd)
