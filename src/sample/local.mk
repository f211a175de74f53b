libstalltop_a_SOURCES += \
	src/sample/profile.c \
	include/stalltop/demand.h src/sample/demand.c \
	include/stalltop/event.h src/sample/event.c \
	include/stalltop/machine.h \
	include/stalltop/plan.h src/sample/plan.c \
	include/stalltop/snapshot.h src/sample/snapshot.c \
	include/stalltop/source.h \
	include/stalltop/value.h src/sample/value.c
libstalltop_a_SOURCES += include/stalltop/spread.h src/sample/spread.c
libstalltop_a_SOURCES += include/stalltop/user_event.h src/sample/user_event.c
