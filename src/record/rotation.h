/* The files of a recording: the one that is being written, which is locked, and the old ones. */
#ifndef STALLTOP_RECORD_ROTATION_H
#define STALLTOP_RECORD_ROTATION_H

#include "stalltop/base/replacement.h"
#include "stalltop/record/recorder.h"

struct rotation {
	const struct recorder_options *options;
	int fd;	      /* The file that has the name now. -1 when closed. */
	bool created; /* It is empty, and only reserves the name. */
};

/* Locks the file, and leaves its contents alone. Fails if another recorder has it, or if a name
 * is taken and `force` is not set. Close the rotation even then. */
int rotation_open(struct rotation *rotation, const struct recorder_options *options,
		  struct error *err);

/* Both return 0 or -errno. rotation_begin() creates the next file under a temporary name. Once that
 * holds a sample, rotation_commit() renames it and takes over `next->fd`. With `keep`, the present
 * file becomes PATH.1. */
int rotation_begin(const struct rotation *rotation, struct replacement *next);
int rotation_commit(struct rotation *rotation, struct replacement *next, bool keep);

int rotation_close(struct rotation *rotation);

#endif
