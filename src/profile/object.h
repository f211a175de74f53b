/* Something that holds code: a file, a process's generated code, or the kernel. */
#ifndef STALLTOP_PROFILE_OBJECT_H
#define STALLTOP_PROFILE_OBJECT_H

#include "image.h"
#include "perfmap.h"
#include "stalltop/sampler.h"

enum object_kind {
	OBJECT_FILE,
	OBJECT_GENERATED,
	OBJECT_OPAQUE, /* It has no parts: "[kernel]". */
};

struct object {
	enum object_kind kind;
	uint64_t device, inode; /* Generated code has a serial number for an inode. */
	char *path;		/* Not yet cleaned. */
	bool reached;		/* Whether object_reach() has nothing left to do. */
	int fd, root;
	bool loaded;
	struct image *image;
	struct perfmap perfmap;
};

/* Each object once. Starts zeroed. */
struct objects {
	void *tree;
	uint64_t serial;
};

/* NULL if the mapping is of no file, and so holds generated code. */
struct object *objects_get(struct objects *objects, const struct code_mapping *mapping);
struct object *objects_get_opaque(struct objects *objects, const char *name);
struct object *objects_add_generated(struct objects *objects);
void objects_free(struct objects *objects);

/* Who has an object mapped, and where. */
struct witness {
	pid_t pid, tid;
	pid_t parent; /* It probably sees the same files, if the thread has gone. */
	uint64_t start, end;
};

/* Opens what will be needed for names, while that is still possible. Reads none of it. */
void object_reach(struct object *object, const struct witness *witness);

/* Loads the symbols, or brings them up to date. Earlier places go stale. */
void object_load(struct object *object);

/* `offset` is in the file; for generated code, it is the address. */
struct place object_find(const struct object *object, uint64_t offset, bool line);

#endif
