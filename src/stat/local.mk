libstalltop_a_SOURCES += \
	include/stalltop/stopwatch.h src/stat/stopwatch.c \
	src/stat/laps.c \
	src/stat/rota.h src/stat/rota.c \
	src/stat/usage.h src/stat/usage.c
