man1_MANS = doc/stalltop.1
CLEANFILES += doc/stalltop.1
dist_doc_DATA = doc/architecture.md doc/data-files.md doc/testing.md
EXTRA_DIST += README.md doc/stalltop.1.in doc/screenshot.png

doc/stalltop.1: doc/stalltop.1.in Makefile
	$(AM_V_GEN)$(MKDIR_P) doc && \
	$(SED) -e 's|[@]VERSION@|$(VERSION)|g' -e 's|[@]docdir@|$(docdir)|g' \
		$(srcdir)/doc/stalltop.1.in >$@.tmp && mv $@.tmp $@
