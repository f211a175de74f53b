themedir = $(pkgdatadir)/themes

# They are built in. The installed files are examples to copy.
embedded_files += $(dist_theme_DATA)
dist_theme_DATA = \
	themes/default.ini \
	themes/light.ini \
	themes/monochrome.ini \
	themes/colorblind.ini
