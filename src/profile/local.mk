libstalltop_a_SOURCES += \
	include/stalltop/profile.h \
	include/stalltop/profiler.h src/profile/profiler.c \
	src/profile/feed.h src/profile/feed.c \
	src/profile/guarded.h src/profile/guarded.c \
	src/profile/image.h \
	src/profile/object.h src/profile/object.c \
	src/profile/perfmap.h src/profile/perfmap.c \
	src/profile/ranking.h src/profile/ranking.c \
	src/profile/space.h src/profile/space.c \
	src/profile/stall.h \
	src/profile/subprocess.h src/profile/subprocess.c \
	src/profile/symbolizer.h src/profile/symbolizer.c \
	src/profile/symtab.h src/profile/symtab.c \
	src/profile/tally.h src/profile/tally.c \
	src/profile/tally_thread.h src/profile/tally_thread.c

if HAVE_LIBDW
libstalltop_a_SOURCES += src/profile/elffile.h src/profile/elffile.c src/profile/image.c
else
libstalltop_a_SOURCES += src/profile/image_absent.c
endif
