libstalltop_a_SOURCES += \
	include/stalltop/playback.h src/record/playback.c \
	include/stalltop/recorder.h src/record/recorder.c \
	src/record/fields.h src/record/fields.c \
	src/record/frame.h src/record/frame.c \
	src/record/index.h src/record/index.c \
	src/record/lines.h src/record/header.c src/record/plan.c src/record/sample.c \
	src/record/reader.h src/record/reader.c \
	src/record/rotation.h src/record/rotation.c \
	src/record/scope.h src/record/scope.c \
	src/record/selection.h src/record/selection.c
