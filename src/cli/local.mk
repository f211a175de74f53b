bin_PROGRAMS += stalltop
stalltop_SOURCES = src/cli/main.c

libstalltop_a_SOURCES += \
	src/cli/assignments.h src/cli/assignments.c \
	src/cli/batch.h src/cli/batch.c \
	src/cli/notes.h src/cli/notes.c \
	src/cli/destination.h src/cli/destination.c \
	src/cli/command.h src/cli/command.c \
	src/cli/complain.h src/cli/cgroup_option.c src/cli/cgroup_option.h \
	src/cli/complain.c \
	src/cli/complete.h src/cli/complete.c \
	src/cli/config/config.h src/cli/config/config.c \
	src/cli/config/dump.h src/cli/config/dump.c \
	src/cli/config/events.h src/cli/config/events.c \
	src/cli/config/files.h src/cli/config/files.c \
	src/cli/config/look.h src/cli/config/look.c \
	src/cli/config/sections.h src/cli/config/sections.c \
	src/cli/config/setup.h src/cli/config/setup.c \
	src/cli/config/state.h src/cli/config/state.c \
	src/cli/doctor/checks.h src/cli/doctor/checks.c \
	src/cli/doctor/doctor.c \
	src/cli/doctor/facts.h src/cli/doctor/facts.c \
	src/cli/doctor/finding.h src/cli/doctor/finding.c \
	src/cli/doctor/hardware.c \
	src/cli/doctor/permissions.c \
	src/cli/doctor/proof.h src/cli/doctor/proof.c \
	src/cli/doctor/proof_json.c \
	src/cli/doctor/proof_text.c \
	src/cli/follow.h src/cli/follow.c src/cli/stat.c src/cli/diff.c \
	src/cli/explain.c \
	src/cli/display.h src/cli/display.c \
	src/cli/lists.h src/cli/lists.c \
	src/cli/live.h src/cli/live.c \
	src/cli/options.h src/cli/options.c \
	src/cli/values.h src/cli/values.c \
	src/cli/parse.h src/cli/parse.c \
	src/cli/probe.c \
	src/cli/profile.c \
	src/cli/record.c src/cli/replay.c \
	src/cli/relay.h src/cli/relay.c \
	src/cli/settings.h src/cli/settings.c \
	src/cli/simulate.c \
	src/cli/simulate_run.h src/cli/simulate_run.c \
	src/cli/sink.h src/cli/sink.c
libstalltop_a_SOURCES += \
	src/cli/tiptop/dialect.h src/cli/tiptop/dialect.c \
	src/cli/tiptop/layers.h src/cli/tiptop/layers.c \
	src/cli/tiptop/screens.h src/cli/tiptop/screens.c
libstalltop_a_SOURCES += src/cli/privilege.h src/cli/privilege.c
libstalltop_a_SOURCES += src/cli/inputs.h src/cli/inputs.c
libstalltop_a_SOURCES += src/cli/user_option.h src/cli/user_option.c
