libstalltop_a_SOURCES += \
	include/stalltop/probe.h \
	src/probe/chart.h src/probe/chart.c \
	src/probe/curve.c \
	src/probe/json.c \
	src/probe/measure.c \
	src/probe/text.c \
	src/probe/wording.h src/probe/wording.c
