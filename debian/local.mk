EXTRA_DIST += debian/build debian/control debian/rules debian/source/format

.PHONY: deb
deb: dist
	$(srcdir)/debian/build $(distdir).tar.gz
