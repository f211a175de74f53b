libstalltop_a_SOURCES += \
	include/stalltop/sampler.h src/profile/sampler.c
