unit_tests += tests/unit/record/test_recording

tests_unit_record_test_recording_SOURCES = tests/unit/record/test_recording.c $(metric_fixture)
tests_unit_record_test_recording_LDADD = $(unit_ldadd)
