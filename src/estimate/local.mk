libstalltop_a_SOURCES += include/stalltop/estimator.h
