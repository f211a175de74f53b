if HAVE_CMOCKA
unit_tests =
include tests/unit/base/local.mk
include tests/unit/collect/local.mk
include tests/unit/estimate/local.mk
include tests/unit/import/local.mk
include tests/unit/metric/local.mk
include tests/unit/output/local.mk
include tests/unit/pmu/local.mk
include tests/unit/probe/local.mk
include tests/unit/property/local.mk
include tests/unit/record/local.mk
include tests/unit/tui/local.mk
include tests/unit/verify/local.mk

AM_CPPFLAGS += $(CMOCKA_CFLAGS)
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif

unit_ldadd = $(LDADD) $(CMOCKA_LIBS)
EXTRA_DIST += tests/unit/unit.h tests/data
