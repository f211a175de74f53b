# The workloads, and the pytest suites that watch them with the built program.

workload_programs = \
	tests/workloads/burn \
	tests/workloads/crowd \
	tests/workloads/incidents \
	tests/workloads/sharing \
	tests/workloads/kernels \
	tests/workloads/old-kernel \
	tests/workloads/tasks \
	tests/workloads/without-perf \
	tests/workloads/workers

check_PROGRAMS += $(workload_programs)

# These stand alone: they take none of the program's flags or libraries.
tests_workloads_burn_SOURCES = tests/rig/x86/tools/burn.c
tests_workloads_burn_CPPFLAGS =
tests_workloads_burn_LDADD = -lpthread
tests_workloads_crowd_CPPFLAGS =
tests_workloads_crowd_LDADD = -lpthread
tests_workloads_incidents_CPPFLAGS =
tests_workloads_incidents_LDADD = -lpthread
tests_workloads_sharing_CPPFLAGS =
tests_workloads_sharing_LDADD = -lpthread
tests_workloads_kernels_SOURCES = \
	tests/workloads/kernels.c \
	tests/workloads/kernels-data.c \
	tests/workloads/kernels-data.h
tests_workloads_kernels_CPPFLAGS =
# Tests look for its source lines, whatever CFLAGS has.
tests_workloads_kernels_CFLAGS = $(AM_CFLAGS) -g
tests_workloads_kernels_LDADD = -lpthread
tests_workloads_old_kernel_CPPFLAGS =
tests_workloads_old_kernel_LDADD =
tests_workloads_tasks_CPPFLAGS =
tests_workloads_tasks_LDADD = -lpthread
tests_workloads_without_perf_CPPFLAGS =
tests_workloads_without_perf_LDADD =
tests_workloads_workers_CPPFLAGS =
tests_workloads_workers_LDADD = -lpthread

check_PROGRAMS += tests/tools/faulty
tests_tools_faulty_LDADD = -lpthread

# The distribution's pytest comes first: one earlier on PATH may belong to another Python.
PYTEST = $$(PATH=/usr/bin:$$PATH command -v pytest || echo pytest)
run_pytest = STALLTOP='$(abs_builddir)/stalltop$(EXEEXT)' PYTHONDONTWRITEBYTECODE=1 $(PYTEST)

.PHONY: workloads check-programs check-system check-rigs
workloads: $(workload_programs)

# `all` runs a make of its own, which must finish with the library before the tests link it.
check-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS) unit-programs

# Enough to show that the program works, in about a minute.
check-local: check-unit all workloads
	cd $(srcdir)/tests/system && \
	$(run_pytest) export/test_batch.py export/test_names.py collect/test_counter_choice.py \
		cli/test_options.py $(PYTESTFLAGS)

# The tests mostly wait, so there are more workers than CPUs.
TEST_JOBS = $$((3 * $$(nproc) < 12 ? 3 * $$(nproc) : 12))

check-system: all workloads
	$(run_pytest) -n $(TEST_JOBS) $(srcdir)/tests/system --ignore=$(srcdir)/tests/system/rigs \
		$(PYTESTFLAGS)

check-rigs: all workloads
	$(run_pytest) $(srcdir)/tests/system/rigs $(GUESTS:%=--guests=%) $(PYTESTFLAGS)

EXTRA_DIST += bootstrap tests/rig tests/system tests/tools/render-capture tests/tools/screenshot \
	tests/workloads/filtered.h tests/workloads/half-pmu.c \
	tests/workloads/hotspot.c tests/workloads/stalling-fuse.py
