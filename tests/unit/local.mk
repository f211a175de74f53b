# Each test_*.c under tests/unit is a program. The other C files there are shared by all of them.

unit_sources := $(call find_files,tests/unit,*.c)
unit_objects = $(unit_sources:.c=.o)
unit_fakes = $(filter tests/unit/fake_%,$(unit_objects))
all_unit_tests = $(basename $(foreach object,$(unit_objects),$(if $(findstring /test_,$(object)),$(object))))
unit_support = $(filter-out $(all_unit_tests:=.o) $(unit_fakes),$(unit_objects))

if HAVE_CMOCKA
if HAVE_ZYDIS
unit_tests = $(all_unit_tests)
else
unit_tests = $(filter-out tests/unit/estimate/%,$(all_unit_tests))
endif
endif

AM_CPPFLAGS += $(CMOCKA_CFLAGS)

$(unit_objects): %.o: %.c config.h
	$(AM_V_CC)$(compile_object) -DTEST_DATA='"$(abs_srcdir)/tests/data"'

-include $(unit_objects:.o=.d)

# As an archive, so that a test links only the support that it uses.
tests/unit/libsupport.a: $(unit_support)
	$(AM_V_AR)rm -f $@ && $(AR) $(ARFLAGS) $@ $^ && $(RANLIB) $@

$(all_unit_tests): %: %.o tests/unit/libsupport.a libstalltop.a
	$(AM_V_CCLD)$(LINK) $(filter %.o,$^) $(filter %.a,$^) $(REQUIRED_LIBS) $(OPTIONAL_LIBS) \
		$(CMOCKA_LIBS) $(LIBS)

# A fake replaces some files of the library, but only in the tests that include its header.
tests_including = $(basename $(shell cd $(srcdir) && grep -l '/$(1)"' $(all_unit_tests:=.c)))
$(foreach fake,$(unit_fakes),$(eval $(call tests_including,$(notdir $(fake:.o=.h))): $(fake)))

.PHONY: unit-programs check-unit
unit-programs: $(unit_tests)

check-unit: $(unit_tests) check-cpus-doc
	@test -n '$(unit_tests)' || { echo 'no unit tests: cmocka is missing' >&2; exit 1; }
	@status=0; for test in $(unit_tests); do srcdir='$(srcdir)' ./$$test || status=1; done; \
		exit $$status

CLEANFILES += $(unit_objects) $(unit_objects:.o=.d) $(all_unit_tests) tests/unit/libsupport.a
EXTRA_DIST += $(call find_files,tests/unit,*.[ch]) tests/data
