/* The lines of one zstd frame, or of a plain file, parsed one at a time. */
#ifndef STALLTOP_RECORD_READER_H
#define STALLTOP_RECORD_READER_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "stalltop/base/error.h"

struct line_reader {
	int fd;
	uint64_t offset; /* Where to start, and afterwards how far it got. */
	uint64_t end;	 /* If not 0, a frame is read as if the file ended here. */
	bool plain;
	/* `line` is NULL if it is not a JSON object. Anything but 0 stops the reading, and is
	 * returned. */
	int (*take)(void *context, struct json_object *line, const char *text, struct error *err);
	void *context;
	size_t text_bytes; /* Counts towards FRAME_MAX_MIB. `take` may set it back. */
};

/* Returns 0 at a proper end. Fails with -ENODATA if the file ends first, -EBADMSG for damage, which
 * may have reached lines that were taken, and -E2BIG past a limit. */
int line_reader_run(struct line_reader *reader, struct error *err);

/* Reads `size` bytes, or up to the end of the file. Returns how many, or -errno. */
ssize_t reader_pread(int fd, void *bytes, size_t size, uint64_t offset, struct error *err);

#endif
