/* The functions and source lines of an ELF file. It is read with libelf and libdw, but not libdwfl,
 * which would open files by itself and ask debuginfod servers. */
#ifndef STALLTOP_PROFILE_IMAGE_H
#define STALLTOP_PROFILE_IMAGE_H

#include <stdbool.h>
#include <stdint.h>

struct image;

/* Strings belong to the image, are not yet cleaned, and are NULL where unknown. */
struct place {
	uint64_t start; /* Of the function, where that is known; otherwise the address itself. */
	const char *name;
	const char *file;
	unsigned line;
};

/* What this build cannot do, as a sentence; or NULL. */
const char *image_shortcoming(void);

/* Debug files are looked for under `root`, then under our own. The arguments are borrowed for the
 * life of the image. NULL if the file is not ELF. */
struct image *image_open(int fd, const char *path, int root);
void image_close(struct image *image); /* Accepts NULL. */

/* `offset` is in the file. Lines are loaded when they are first asked for. */
struct place image_find(struct image *image, uint64_t offset, bool line);

/* Whether debug information has been left unread so far, for the memory that it would take. */
bool image_is_too_large(const struct image *image);

#endif
