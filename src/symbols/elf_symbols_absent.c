/* Takes the place of image.c in a build without libdw. */
#include <stddef.h>

#include "stalltop/symbols/elf_symbols.h"

const char *image_shortcoming(void)
{
	return "This stalltop was built without libdw, so it has offsets in files in place of "
	       "function names and source lines.";
}

struct image *image_open(int fd, const char *path, int root)
{
	(void)fd, (void)path, (void)root;
	return NULL;
}

void image_close(struct image *image)
{
	(void)image;
}

struct place image_find_function(struct image *image, uint64_t offset)
{
	(void)image;
	return (struct place){ .start = offset };
}

struct place image_find_line(struct image *image, uint64_t offset)
{
	(void)image, (void)offset;
	return (struct place){ 0 };
}
