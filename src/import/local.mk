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

libstalltop_a_SOURCES += \
	include/stalltop/tiptoprc.h src/import/tiptoprc/tiptoprc.c \
	src/import/tiptoprc/counter.h src/import/tiptoprc/counter.c \
	src/import/tiptoprc/expression.h src/import/tiptoprc/expression.c \
	src/import/tiptoprc/options.h src/import/tiptoprc/options.c \
	src/import/tiptoprc/screen.h src/import/tiptoprc/screen.c \
	src/import/tiptoprc/writer.h src/import/tiptoprc/writer.c \
	src/import/tiptoprc/xml.h
if HAVE_EXPAT
libstalltop_a_SOURCES += src/import/tiptoprc/xml.c
else
libstalltop_a_SOURCES += src/import/tiptoprc/xml_absent.c
endif
