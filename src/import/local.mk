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
