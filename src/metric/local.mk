libstalltop_a_SOURCES += \
	include/stalltop/catalog.h src/metric/catalog.c \
	include/stalltop/counts.h src/metric/converter.c src/metric/totals.c src/metric/sum.h \
	include/stalltop/diagnosis.h src/metric/diagnosis.c \
	include/stalltop/evaluator.h src/metric/evaluator.c \
	include/stalltop/formula.h src/metric/formula.c src/metric/parse.c src/metric/node.h \
	include/stalltop/model.h src/metric/model.c src/metric/binding.h \
	src/metric/accrual.c src/metric/chains.c src/metric/columns.c src/metric/overlay.c \
	src/metric/processors.c src/metric/user_events.c \
	src/metric/cpu.h src/metric/cpu.c \
	src/metric/definitions.h src/metric/definitions.c src/metric/explanations.c \
	src/metric/template.h src/metric/template.c \
	src/metric/document.h src/metric/document.c \
	src/metric/software.h src/metric/software.c \
	src/metric/gauge.h src/metric/gauge.c \
	src/metric/names.h src/metric/names.c
