# Builds the fuzzer with clang, in a folder of a tree that any compiler has configured and built.
# local.mk passes the variables that are not set here.

FUZZ_CC = clang
# Tracing each comparison makes runs several times slower, and tells little about text.
flags = -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp,stack-depth

# Only what input can reach is compiled again. The rest comes from the tree's own library.
reached = $(addprefix src/,$(addsuffix /%,base model metric record analysis view export report \
	estimate cli compat cmd/diff cmd/explain cmd/simulate symbols)) \
	src/perf/resolve.c src/tui/theme.c
objects = $(patsubst %.c,%.o,$(filter %.c,$(filter $(reached),$(library_sources)) $(fuzz_sources)))

fuzz/fuzzer: $(addprefix fuzz/,$(objects)) libstalltop.a
	@$(FUZZ_CC) $(flags) -Wl,--wrap=open_in_root -o $@ $^ $(libraries)

fuzz/%.o: $(srcdir)/%.c
	@mkdir -p $(@D)
	@$(FUZZ_CC) $(compile_flags) -U_FORTIFY_SOURCE -DARENA_BLOCK_BYTES=0 $(flags) \
		-Werror=implicit-function-declaration -MMD -MP -c -o $@ $<

-include $(addprefix fuzz/,$(objects:.o=.d))
