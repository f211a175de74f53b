libstalltop_a_SOURCES += include/stalltop/comparison.h src/compare/comparison.c src/compare/guard.c
