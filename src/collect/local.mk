libstalltop_a_SOURCES += \
	include/stalltop/collect.h src/collect/collector.c \
	src/collect/attach.h src/collect/attach.c \
	src/collect/bursts.h src/collect/bursts.c \
	src/collect/census.h src/collect/census.c \
	src/collect/choice.h src/collect/choice.c \
	src/collect/circumstances.h src/collect/circumstances.c \
	src/collect/closeup.h src/collect/closeup.c \
	src/collect/commands.h src/collect/commands.c \
	src/collect/counting.h src/collect/counting.c \
	src/collect/coverage.h src/collect/coverage.c \
	src/collect/cpus.h src/collect/cpus.c \
	src/collect/departed.h src/collect/departed.c \
	src/collect/estimates.h src/collect/estimates.c \
	src/collect/functions.h src/collect/functions.c \
	src/collect/ledger.h src/collect/ledger.c \
	src/collect/lookup.h src/collect/lookup.c \
	src/collect/meter.h src/collect/meter.c \
	src/collect/monitor.h src/collect/monitor.c \
	src/collect/percpu.h src/collect/percpu.c \
	src/collect/planning.h src/collect/planning.c \
	src/collect/quota.h src/collect/quota.c \
	src/collect/report.h src/collect/report.c \
	src/collect/roster.h src/collect/roster.c \
	src/collect/scanner.h src/collect/scanner.c \
	src/collect/system.h src/collect/system.c \
	src/collect/threads.h src/collect/threads.c \
	src/collect/users.h src/collect/users.c \
	src/collect/workers.h src/collect/workers.c \
	src/collect/odometer.h src/collect/read_timer.h src/collect/tracer.h src/collect/bpf/charge.h

EXTRA_DIST += src/collect/bpf/charge.bpf.c src/collect/bpf/kernel.h

if HAVE_LIBPROC2
libstalltop_a_SOURCES += src/collect/procps.h src/collect/procps4.c
else
libstalltop_a_SOURCES += src/collect/procps.h src/collect/procps3.c
endif

if HAVE_BPF
libstalltop_a_SOURCES += src/collect/tracer.c src/collect/bpf/object.S
CLEANFILES += charge.bpf.o

charge.bpf.o: src/collect/bpf/charge.bpf.c src/collect/bpf/charge.h src/collect/bpf/kernel.h
	$(AM_V_GEN)$(CLANG) -target bpf -O2 -g -Wall -Wextra $(BPF_CFLAGS) \
		-idirafter '$(ASM_INCLUDE)' -c $(srcdir)/src/collect/bpf/charge.bpf.c -o $@

src/collect/bpf/object.$(OBJEXT): charge.bpf.o
else
libstalltop_a_SOURCES += src/collect/tracer_absent.c
endif
