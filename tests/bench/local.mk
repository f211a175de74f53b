check_PROGRAMS += tests/bench/pingpong tests/bench/estimate
tests_bench_pingpong_LDADD =

EXTRA_DIST += tests/bench/run tests/bench/common.py tests/bench/keys.py tests/bench/refresh.py \
	tests/bench/slowdown.py tests/bench/accuracy.py tests/bench/subjects.py tests/bench/scripts

EXTRA_DIST += tests/bench/recording.py tests/bench/scaling.py tests/bench/servers.py \
	tests/bench/watching.py tests/bench/programs.py tests/bench/sampling.py \
	tests/bench/huge_pages.py

EXTRA_DIST += tests/bench/diagnoses.py tests/bench/known_causes.py tests/bench/loads.py

tests/bench/more-cpus.so: tests/bench/more-cpus.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) -D_GNU_SOURCE $(CFLAGS) -shared -fPIC -o $@ $< -ldl

EXTRA_DIST += tests/bench/more-cpus.c
CLEANFILES += tests/bench/more-cpus.so

.PHONY: bench
bench: all workloads tests/bench/pingpong$(EXEEXT) tests/bench/estimate$(EXEEXT) \
		tests/bench/storm$(EXEEXT) tests/bench/more-cpus.so
	STALLTOP='$(abs_builddir)/stalltop' PYTHONDONTWRITEBYTECODE=1 $(srcdir)/tests/bench/run $(BENCH)

check_PROGRAMS += tests/bench/storm
tests_bench_storm_LDADD = -lpthread
EXTRA_DIST += tests/bench/soak.py

.PHONY: soak
soak: all tests/bench/storm$(EXEEXT)
	STALLTOP='$(abs_builddir)/stalltop' PYTHONDONTWRITEBYTECODE=1 SOAK_MINUTES='$(SOAK_MINUTES)' \
		$(srcdir)/tests/bench/run soak
