embedded_files += \
	themes/default.ini \
	themes/light.ini \
	themes/monochrome.ini \
	themes/colorblind.ini
