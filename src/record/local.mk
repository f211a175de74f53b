libstalltop_a_SOURCES += include/stalltop/playback.h
