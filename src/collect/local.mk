libstalltop_a_SOURCES += \
	include/stalltop/collect.h src/collect/collector.c \
	src/collect/attach.h src/collect/attach.c \
	src/collect/census.h src/collect/census.c \
	src/collect/closeup.h src/collect/closeup.c \
	src/collect/meter.h src/collect/meter.c \
	src/collect/monitor.h src/collect/monitor.c \
	src/collect/odometer.h \
	src/collect/report.h src/collect/report.c \
	src/collect/roster.h src/collect/roster.c \
	src/collect/scanner.h src/collect/scanner.c \
	src/collect/threads.h src/collect/threads.c
