unit_tests += tests/unit/import/test_tiptoprc

tests_unit_import_test_tiptoprc_LDADD = $(unit_ldadd)
