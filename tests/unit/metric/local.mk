unit_tests += \
	tests/unit/metric/test_catalog \
	tests/unit/metric/test_counts \
	tests/unit/metric/test_cpus \
	tests/unit/metric/test_formula \
	tests/unit/metric/test_table \
	tests/unit/metric/test_topdown \
	tests/unit/metric/test_verdicts

metric_fixture = tests/unit/metric/fixture.h tests/unit/metric/fixture.c

tests_unit_metric_test_catalog_SOURCES = tests/unit/metric/test_catalog.c $(metric_fixture)
tests_unit_metric_test_catalog_LDADD = $(unit_ldadd)
tests_unit_metric_test_counts_SOURCES = tests/unit/metric/test_counts.c $(metric_fixture)
tests_unit_metric_test_counts_LDADD = $(unit_ldadd)
tests_unit_metric_test_cpus_CPPFLAGS = $(AM_CPPFLAGS) \
	-DENCODINGS_PATH='"$(abs_srcdir)/tests/data/event-encodings.csv"'
tests_unit_metric_test_cpus_LDADD = $(unit_ldadd)
tests_unit_metric_test_formula_LDADD = $(unit_ldadd)
tests_unit_metric_test_table_SOURCES = tests/unit/metric/test_table.c $(metric_fixture)
tests_unit_metric_test_table_LDADD = $(unit_ldadd)
tests_unit_metric_test_topdown_SOURCES = tests/unit/metric/test_topdown.c $(metric_fixture)
tests_unit_metric_test_topdown_LDADD = $(unit_ldadd)
tests_unit_metric_test_verdicts_SOURCES = tests/unit/metric/test_verdicts.c $(metric_fixture)
tests_unit_metric_test_verdicts_LDADD = $(unit_ldadd)

unit_tests += tests/unit/metric/test_diagnosis
tests_unit_metric_test_diagnosis_SOURCES = tests/unit/metric/test_diagnosis.c $(metric_fixture)
tests_unit_metric_test_diagnosis_LDADD = $(unit_ldadd)

unit_tests += tests/unit/metric/test_views
tests_unit_metric_test_views_SOURCES = tests/unit/metric/test_views.c $(metric_fixture)
tests_unit_metric_test_views_LDADD = $(unit_ldadd)

unit_tests += tests/unit/metric/test_overlay
tests_unit_metric_test_overlay_SOURCES = tests/unit/metric/test_overlay.c $(metric_fixture)
tests_unit_metric_test_overlay_LDADD = $(unit_ldadd)
