# Readers of the files of other tools.
libstalltop_a_SOURCES += \
	include/stalltop/simulation.h \
	src/import/cachegrind/annotate.c \
	src/import/cachegrind/events.c \
	src/import/cachegrind/rank.c \
	src/import/cachegrind/reader.c \
	src/import/cachegrind/store.h src/import/cachegrind/store.c
libstalltop_a_SOURCES += \
	include/stalltop/saved.h src/import/saved.c src/import/json_file.h src/import/json_file.c

libstalltop_a_SOURCES += \
	include/stalltop/textfile.h src/import/textfile.c \
	include/stalltop/perfstat.h src/import/perf/perfstat.c src/import/perf/command.c \
	src/import/perf/file.h src/import/perf/file.c \
	src/import/perf/line.h src/import/perf/line.c \
	src/import/perf/match.h src/import/perf/match.c \
	src/import/perf/name.h src/import/perf/name.c \
	src/import/perf/notes.h src/import/perf/notes.c \
	src/import/perf/plan.h src/import/perf/plan.c \
	src/import/perf/sums.h src/import/perf/sums.c
