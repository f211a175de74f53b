/* The names of a profile: perf-PID.map, and ELF files. */
#include <stdlib.h>
#include <unistd.h>

#include "fuzz.h"
#include "stalltop/symbols/elf_symbols.h"
#include "stalltop/symbols/perfmap.h"

#define OFFSET_STEP 61

void fuzz_perfmap(struct input input)
{
	struct perfmap_names map = perfmap_read(dup(scratch_with(input.text, input.size).fd));

	for (size_t i = 0; i < map.symtab.count; i++) {
		const struct range *range = &map.symtab.ranges[i];
		const struct range *found = symtab_find(&map.symtab, range->start);

		REQUIRE(found && found->start == range->start && found->rank >= range->rank,
			range->name);
	}
	perfmap_names_free(&map);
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
	struct image *image =
		image_open(dup(scratch_with(input.text, input.size).fd), "/input", -1);

	for (size_t offset = 0; image && offset < input.size; offset += OFFSET_STEP) {
		const char *name = image_find_function(image, offset).name;
		const char *file = image_find_line(image, offset).file;

		/* The sanitizer checks that each string ends. */
		free(xasprintf("%s %s", name ? name : "", file ? file : ""));
	}
	image_close(image);
}
