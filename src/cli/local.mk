libstalltop_a_SOURCES += \
	src/cli/batch.h src/cli/batch.c \
	src/cli/command.h src/cli/command.c \
	src/cli/complain.h src/cli/complain.c \
	src/cli/lists.h src/cli/lists.c \
	src/cli/live.c \
	src/cli/options.h src/cli/options.c \
	src/cli/parse.h src/cli/parse.c \
	src/cli/settings.h src/cli/settings.c \
	src/cli/sink.h src/cli/sink.c
