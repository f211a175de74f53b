/* The files of data/ and themes/, compiled in. */
#ifndef STALLTOP_BASE_EMBEDDED_H
#define STALLTOP_BASE_EMBEDDED_H

/* The files of data/ that are no part of the catalog. */
#define SOFTWARE_LIST_PATH "data/programs.ini"
#define SETTING_LIST_PATH "data/settings.ini"

struct embedded_file {
	const char *path; /* From the top of the source tree: "themes/light.ini". */
	const char *text;
};

/* In the order of `embedded_files` in the makefiles. Ends with a NULL path. */
extern const struct embedded_file embedded_files[];

#endif
