libstalltop_a_SOURCES += \
	include/stalltop/collect.h src/collect/collector.c \
	src/collect/attach.h src/collect/attach.c \
	src/collect/bursts.h src/collect/bursts.c \
	src/collect/census.h src/collect/census.c \
	src/collect/circumstances.h src/collect/circumstances.c \
	src/collect/closeup.h src/collect/closeup.c \
	src/collect/meter.h src/collect/meter.c \
	src/collect/monitor.h src/collect/monitor.c \
	src/collect/odometer.h \
	src/collect/quota.h src/collect/quota.c \
	src/collect/report.h src/collect/report.c \
	src/collect/roster.h src/collect/roster.c \
	src/collect/scanner.h src/collect/scanner.c \
	src/collect/system.h src/collect/system.c \
	src/collect/threads.h src/collect/threads.c
