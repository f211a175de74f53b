/* The index of a recording: where each segment is, and what was found damaged. */
#ifndef STALLTOP_RECORD_INDEX_H
#define STALLTOP_RECORD_INDEX_H

#include "zstd_frame.h"

#define INDEX_MAX_WARNINGS 100

struct zstd_frame_place {
	int fd;
	uint64_t offset;
};

/* Starts zeroed. Release it even after a failure. */
struct recording_index {
	int fd;
	/* Lines that have no summary are compressed again in memory, so that every segment is a
	 * small frame that can be decoded alone. */
	struct zstd_frame_writer reframed;
	struct segment *segments;
	struct zstd_frame_place *places; /* One for each segment. */
	size_t count, place_count;
	/* The tail is what follows the last summary. It starts here in the file, and in `reframed`.
	 */
	uint64_t tail_offset, reframed_tail_offset;
	bool is_cut; /* There is a tail. */
	char *warnings[INDEX_MAX_WARNINGS];
	size_t warning_count;
};

int index_build(struct recording_index *index, const char *path, struct error *err);
void index_release(struct recording_index *index);

size_t index_sample_count(const struct recording_index *index);
void index_warn(struct recording_index *index, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
