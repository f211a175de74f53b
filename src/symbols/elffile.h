/* ELF files, and the separate debug files that belong to them. */
#ifndef STALLTOP_SYMBOLS_ELFFILE_H
#define STALLTOP_SYMBOLS_ELFFILE_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <sys/types.h>

/* Zeroed, it is closed. */
struct elffile {
	Elf *elf;
	int fd;
};

/* Describes the program that names a debug file. */
struct elffile_origin {
	int root;
	uid_t owner; /* The owner chose the name, and so must be able to read the file. */
};

/* Takes over `fd`, which may be -1. The result is closed if the file is not ELF. */
struct elffile elffile_open(int fd);
void elffile_close(struct elffile *file);

/* Searches by build ID and then by .gnu_debuglink, under the program's root and then our own. */
struct elffile elffile_find_debug(Elf *elf, const char *path, struct elffile_origin origin);

/* Finds the file into which dwz moved what several debug files share. */
struct elffile elffile_find_shared(const char *name, const void *id, size_t id_bytes,
				   struct elffile_origin origin);

#endif
