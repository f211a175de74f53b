man1_MANS = doc/stalltop.1
man5_MANS = doc/stalltop.conf.5
CLEANFILES += $(man1_MANS) $(man5_MANS)
dist_doc_DATA = doc/architecture.md doc/data-files.md doc/performance.md doc/testing.md
dist_doc_DATA += doc/limits.md README.md CHANGELOG.md doc/detail.png doc/screenshot.png
EXTRA_DIST += doc/stalltop.1.in doc/stalltop.conf.5.in

fill_in_manual = $(MKDIR_P) doc && \
	$(SED) -e 's|[@]VERSION@|$(VERSION)|g' -e 's|[@]docdir@|$(docdir)|g' \
		$(srcdir)/$@.in >$@.tmp && mv $@.tmp $@

doc/stalltop.1: doc/stalltop.1.in Makefile
	$(AM_V_GEN)$(fill_in_manual)

doc/stalltop.conf.5: doc/stalltop.conf.5.in Makefile
	$(AM_V_GEN)$(fill_in_manual)

dist_doc_DATA += doc/advice.md doc/cpus.md doc/estimate.md doc/gc.md doc/reading.md doc/system-time.md

check_PROGRAMS += tests/tools/cpu-table

# The text up to the last line of the legend is kept, and the tables after it are generated.
cpus_doc = { sed '/^| (empty) |/q' $(srcdir)/doc/cpus.md && tests/tools/cpu-table; }

.PHONY: cpus-doc check-cpus-doc
cpus-doc: tests/tools/cpu-table$(EXEEXT)
	$(cpus_doc) >cpus.md.tmp && mv cpus.md.tmp $(srcdir)/doc/cpus.md

check-cpus-doc: tests/tools/cpu-table$(EXEEXT)
	@$(cpus_doc) | diff -u $(srcdir)/doc/cpus.md - || \
		{ echo 'doc/cpus.md is out of date: run make cpus-doc' >&2; exit 1; }

dist_doc_DATA += doc/tutorial.md doc/matrix.c
dist_doc_DATA += doc/prometheus.md

dist_doc_DATA += doc/recording.md contrib/record/stalltop-record.service
dist_doc_DATA += doc/migrating.md doc/security.md doc/installing.md
dist_doc_DATA += doc/contention.md doc/diagnoses.md doc/faults.md
