/* Reads the source text of the costliest lines. The paths come from the input, so are untrusted. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "simulation.h"
#include "stalltop/base/open_file.h"
#include "stalltop/base/text.h"
#include "stalltop/proc/file.h"

#define MAX_FUNCTIONS 100
#define MAX_SOURCE_BYTES (16L * 1024 * 1024)
#define MAX_TEXT_BYTES 200

/* Opens with the author's file system UID, so that root finds no path that the author cannot. */
static int locate_as(const char *path, uid_t author)
{
	const uid_t before = (uid_t)setfsuid(author);
	const int located = open(path, O_PATH | O_CLOEXEC);

	setfsuid(before);
	return located;
}

/* Returns the file's text, which the caller frees, or NULL if `author` could not read it. */
static char *read_source(const char *path, uid_t author, struct stat *status)
{
	const bool own = author == 0 || author == geteuid();
	const int fd =
		file_open_located(own ? open(path, O_PATH | O_CLOEXEC) : locate_as(path, author));
	char *text = NULL;

	if (fd < 0)
		return NULL;
	if (fstat(fd, status) == 0 && status->st_size <= MAX_SOURCE_BYTES &&
	    (own || file_is_open_to(fd, author))) {
		text = xcalloc((size_t)status->st_size + 1, 1);
		if (read(fd, text, (size_t)status->st_size) < 0)
			text[0] = '\0';
	}
	close(fd);
	return text;
}

/* Returns the line without its indentation, or NULL if the text has no such line. */
static const char *copy_line(struct arena *arena, const char *text, uint64_t number)
{
	for (uint64_t i = 1; i < number && *text; i++) {
		text = strchrnul(text, '\n');
		text += *text == '\n';
	}
	if (number == 0 || !*text)
		return NULL;

	char raw[2 * MAX_TEXT_BYTES];

	text_copy(raw, sizeof(raw), text + strspn(text, " \t"));
	raw[strcspn(raw, "\r\n")] = '\0';
	for (char *tab = raw; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return text_clean_in(arena, raw, MAX_TEXT_BYTES);
}

void simulation_annotate(struct simulation *simulation)
{
	for (size_t i = 0; i < simulation->shown_count && i < MAX_FUNCTIONS; i++) {
		struct sim_function *function = simulation->functions[i];
		struct stat status;
		char *text = read_source(function->file, simulation->author, &status);

		if (!text)
			continue;
		function->source_is_newer =
			simulation->written != 0 && status.st_mtime > simulation->written;
		for (size_t j = 0; j < function->line_count && j < SIM_ANNOTATED_LINES; j++)
			function->lines[j]->source =
				copy_line(&simulation->arena, text, function->lines[j]->number);
		free(text);
	}
}
