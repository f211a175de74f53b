AM_CPPFLAGS = -include config.h -I$(srcdir)/include $(REQUIRED_CFLAGS) $(OPTIONAL_CFLAGS) \
	$(HARDENING_CPPFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wvla $(HARDENING_CFLAGS)
AM_LDFLAGS = $(HARDENING_LDFLAGS)
ARFLAGS = cr
LDADD = libstalltop.a $(REQUIRED_LIBS) $(OPTIONAL_LIBS)

check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CONTRIBUTING.md .ci .clang-format .clang-tidy .flake8
embedded_files =

include src/local.mk
include data/local.mk
include themes/local.mk
include contrib/local.mk
include completions/local.mk
include doc/local.mk
include debian/local.mk
include tests/unit/local.mk
include tests/system/local.mk
include tests/bench/local.mk
include tests/fuzz/local.mk

CLEANFILES += embedded.c
EXTRA_DIST += data/embed.sh $(embedded_files)

embedded.c: data/embed.sh $(embedded_files) Makefile
	$(AM_V_GEN)(cd $(srcdir) && $(SHELL) data/embed.sh $(embedded_files)) >$@.tmp && mv $@.tmp $@

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +

# `all` runs a make of its own, which would race with this one for the files of a second goal.
$(and $(filter all,$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS)),.NOTPARALLEL):
