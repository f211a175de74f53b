unit_tests += \
	tests/unit/tui/test_editor \
	tests/unit/tui/test_layout \
	tests/unit/tui/test_spark \
	tests/unit/tui/test_theme

tests_unit_tui_test_editor_LDADD = $(unit_ldadd)
tests_unit_tui_test_layout_LDADD = $(unit_ldadd)
tests_unit_tui_test_spark_LDADD = $(unit_ldadd)
tests_unit_tui_test_theme_LDADD = $(unit_ldadd)

unit_tests += tests/unit/tui/test_peaks
tests_unit_tui_test_peaks_LDADD = $(unit_ldadd)
