fuzz_sources = \
	tests/fuzz/fuzz.h tests/fuzz/main.c tests/fuzz/checks.c \
	tests/fuzz/config.c \
	tests/fuzz/formula.c \
	tests/fuzz/ini.c \
	tests/fuzz/instructions.c \
	tests/fuzz/mutate.c \
	tests/fuzz/recording.c \
	tests/fuzz/reports.c \
	tests/fuzz/symbols.c \
	tests/fuzz/tables.c

EXTRA_DIST += $(fuzz_sources) tests/fuzz/build.mk tests/fuzz/run tests/fuzz/inputs \
	tests/fuzz/words

FUZZ_SECONDS = 60
run_fuzzer = $(srcdir)/tests/fuzz/run fuzz/fuzzer

.PHONY: fuzzer fuzz check-fuzz clean-fuzz
fuzzer: libstalltop.a
	@$(MAKE) -f $(srcdir)/tests/fuzz/build.mk srcdir='$(srcdir)' \
		library_sources='$(library_sources)' fuzz_sources='$(fuzz_sources)' \
		compile_flags='$(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS)' \
		libraries='$(LDFLAGS) $(REQUIRED_LIBS) $(OPTIONAL_LIBS) $(LIBS)'

fuzz: fuzzer
	$(run_fuzzer) $(FUZZ_SECONDS) $(FUZZ)

check-fuzz: fuzzer
	$(run_fuzzer) check $(FUZZ)

clean-local: clean-fuzz
clean-fuzz:
	rm -rf fuzz
