libstalltop_a_SOURCES += \
	include/stalltop/output.h \
	src/output/formats.h src/output/formats.c \
	src/output/csv.c \
	src/output/json.c \
	src/output/profile.c \
	src/output/simulation_json.c \
	src/output/simulation_text.c \
	src/output/text.c
libstalltop_a_SOURCES += \
	include/stalltop/page.h include/stalltop/page_input.h \
	src/output/page_facts.h src/output/page_facts.c \
	src/output/page_json.c \
	src/output/page_text.c
libstalltop_a_SOURCES += src/output/comparison_json.c src/output/comparison_text.c
libstalltop_a_SOURCES += \
	include/stalltop/exporter.h \
	src/output/prometheus.c \
	src/output/series.h src/output/series.c
libstalltop_a_SOURCES += src/output/tiptop.c
