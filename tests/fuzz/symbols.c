/* The names of a profile: perf-PID.map, and ELF files. */
#include <stdlib.h>

#include "../../src/profile/image.h"
#include "../../src/profile/perfmap.h"
#include "fuzz.h"

#define OFFSET_STEP 61

void fuzz_perfmap(struct input input)
{
	struct perfmap map = { .directory = -1, .fd = scratch_with(input.text, input.size).fd };

	perfmap_refresh(&map);
	for (size_t i = 0; i < map.symtab.count; i++) {
		const struct range *range = &map.symtab.ranges[i];
		const struct range *found = symtab_find(&map.symtab, range->start);

		REQUIRE(found && found->start == range->start && found->rank >= range->rank,
			range->name);
	}
	map.fd = -1;
	perfmap_free(&map);
}

/* The linker puts this in place of the search for debug files, so that no name in an input opens
 * a file. */
int __wrap_guarded_locate(int root, const char *path);

int __wrap_guarded_locate(int root, const char *path)
{
	(void)root, (void)path;
	return -1;
}

void fuzz_elf(struct input input)
{
	struct image *image = image_open(scratch_with(input.text, input.size).fd, "/input", -1);

	for (size_t offset = 0; image && offset < input.size; offset += OFFSET_STEP) {
		const struct place place = image_find(image, offset, true);

		/* The sanitizer checks that each string ends. */
		free(xasprintf("%s %s", place.name ? place.name : "",
			       place.file ? place.file : ""));
	}
	image_close(image);
}
