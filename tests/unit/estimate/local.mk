if HAVE_ZYDIS
unit_tests += \
	tests/unit/estimate/test_code \
	tests/unit/estimate/test_estimator
endif

tests_unit_estimate_test_code_LDADD = $(unit_ldadd)
tests_unit_estimate_test_estimator_LDADD = $(unit_ldadd)
