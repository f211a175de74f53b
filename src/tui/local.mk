libstalltop_a_SOURCES += \
	src/tui/actions.c \
	src/tui/browser.c \
	src/tui/browser.h \
	src/tui/detail.c \
	src/tui/editor.c \
	src/tui/editor.h \
	src/tui/functions.c \
	src/tui/grid.c \
	src/tui/header.c \
	src/tui/header.h \
	src/tui/help.c \
	src/tui/input.c \
	src/tui/input.h \
	src/tui/inspection.c \
	src/tui/inspection.h \
	src/tui/layout.c \
	src/tui/layout.h \
	src/tui/page.c \
	src/tui/page.h \
	src/tui/panes.h \
	src/tui/pen.c \
	src/tui/pen.h \
	src/tui/prompt.c \
	src/tui/prompt.h \
	src/tui/questions.c \
	src/tui/sections.h \
	src/tui/sections_figures.c \
	src/tui/sections_words.c \
	src/tui/sort_menu.c \
	src/tui/spark.c \
	src/tui/spark.h \
	src/tui/terminal.c \
	src/tui/terminal.h \
	src/tui/theme.c \
	src/tui/theme.h \
	src/tui/tui.c \
	src/tui/ui.c \
	src/tui/ui.h

EXTRA_DIST += tests/tools/render-capture tests/tools/screenshot
