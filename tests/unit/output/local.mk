unit_tests += \
	tests/unit/output/test_doctor \
	tests/unit/output/test_formats

tests_unit_output_test_doctor_LDADD = $(unit_ldadd)
tests_unit_output_test_formats_LDADD = $(unit_ldadd)

unit_tests += tests/unit/output/test_prometheus
tests_unit_output_test_prometheus_SOURCES = tests/unit/output/test_prometheus.c $(metric_fixture)
tests_unit_output_test_prometheus_LDADD = $(unit_ldadd)
