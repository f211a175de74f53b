libstalltop_a_SOURCES += include/stalltop/estimator.h

if HAVE_ZYDIS
libstalltop_a_SOURCES += \
	src/estimate/estimator.c src/estimate/landing.c src/estimate/observation.h \
	src/estimate/code.h src/estimate/code.c \
	src/estimate/footprint.h src/estimate/footprint.c \
	src/estimate/instruction.h src/estimate/instruction.c \
	src/estimate/loop.h src/estimate/loop.c \
	src/estimate/mappings.h src/estimate/mappings.c \
	src/estimate/observe.h src/estimate/observe.c \
	src/estimate/replay.h src/estimate/replay.c \
	src/estimate/site.h src/estimate/site.c \
	src/estimate/site_cache.h src/estimate/site_cache.c \
	src/estimate/sweep.h src/estimate/sweep.c \
	src/estimate/tally.h src/estimate/tally.c
else
libstalltop_a_SOURCES += src/estimate/estimator_absent.c
endif
