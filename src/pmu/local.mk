libstalltop_a_SOURCES += \
	include/stalltop/pmu.h \
	include/stalltop/sampler.h src/pmu/sampler.c \
	src/pmu/access.c \
	src/pmu/group.c \
	src/pmu/identify.c \
	src/pmu/packing.h src/pmu/packing.c \
	src/pmu/planner.c \
	src/pmu/resolve.h src/pmu/resolve.c \
	src/pmu/wishes.h src/pmu/wishes.c \
	src/pmu/sysfs.h src/pmu/sysfs.c \
	src/pmu/trial.h src/pmu/trial.c
