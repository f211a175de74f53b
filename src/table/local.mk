libstalltop_a_SOURCES += \
	include/stalltop/table.h src/table/table.c src/table/format.c \
	src/table/accruals.h src/table/accruals.c \
	src/table/cell.h src/table/cell.c \
	src/table/layout.h src/table/layout.c \
	src/table/census.h src/table/census.c \
	src/table/groups.h src/table/groups.c \
	src/table/cgroup_name.h src/table/cgroup_name.c \
	src/table/tree.h src/table/tree.c \
	src/table/focus.h src/table/focus.c \
	src/table/trails.h src/table/trails.c \
	src/table/rows.h src/table/rows.c \
	src/table/summary.h src/table/summary.c
