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

/* Of the program that names a debug file. */
struct elffile_origin {
	int root;
	uid_t owner; /* Who chose the name, so must be able to read the file. */
};

/* Takes over `fd`, which may be -1. Stays closed if it is not ELF. */
struct elffile elffile_open(int fd);
void elffile_close(struct elffile *file);

/* By build ID, then by .gnu_debuglink; under its root, then under our own. */
struct elffile elffile_find_debug(Elf *elf, const char *path, struct elffile_origin origin);

/* The file into which dwz moved what several debug files share. */
struct elffile elffile_find_shared(const char *name, const void *id, size_t id_bytes,
				   struct elffile_origin origin);

#endif
