libstalltop_a_SOURCES += \
	include/stalltop/verify.h \
	src/verify/expectations.h src/verify/expectations.c \
	src/verify/judge.c \
	src/verify/measure.c \
	src/verify/workloads.h src/verify/workloads.c

embedded_files += src/verify/expectations.ini
