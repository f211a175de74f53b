libstalltop_a_SOURCES += \
	include/stalltop/capability.h src/base/capability.c \
	include/stalltop/chase.h src/base/chase.c \
	include/stalltop/child.h src/base/child.c \
	include/stalltop/cgroup.h src/base/cgroup.c \
	include/stalltop/clock.h src/base/clock.c \
	include/stalltop/embedded.h \
	include/stalltop/error.h src/base/error.c \
	include/stalltop/file.h src/base/file.c \
	include/stalltop/headroom.h src/base/headroom.c \
	include/stalltop/inifile.h src/base/inifile.c \
	include/stalltop/kernel.h \
	include/stalltop/leaks.h \
	include/stalltop/memory.h src/base/memory.c \
	include/stalltop/moment.h src/base/moment.c \
	include/stalltop/task_stat.h src/base/task_stat.c \
	include/stalltop/text.h src/base/text.c src/base/words.c
libstalltop_a_SOURCES += include/stalltop/family.h src/base/family.c

libstalltop_a_SOURCES += \
	include/stalltop/inidump.h src/base/inidump.c \
	src/base/iniline.h src/base/iniline.c
libstalltop_a_SOURCES += include/stalltop/recipient.h src/base/recipient.c
libstalltop_a_SOURCES += include/stalltop/picture.h src/base/picture.c
libstalltop_a_SOURCES += include/stalltop/replacement.h src/base/replacement.c
libstalltop_a_SOURCES += include/stalltop/json_parse.h src/base/json_parse.c
libstalltop_a_SOURCES += include/stalltop/thread.h src/base/thread.c
