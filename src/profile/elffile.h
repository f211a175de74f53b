/* ELF files, and the separate debug files that belong to them. */
#ifndef STALLTOP_PROFILE_ELFFILE_H
#define STALLTOP_PROFILE_ELFFILE_H

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Zeroed, it is closed. */
struct elffile {
	Elf *elf;
	int fd;
};

/* Takes over `fd`, which may be -1. Stays closed if it is not ELF, or too large to load. */
struct elffile elffile_open(int fd);
void elffile_close(struct elffile *file);

/* By build ID, then by .gnu_debuglink; under `root`, then under our own. */
struct elffile elffile_find_debug(Elf *elf, const char *path, int root);

/* The file into which dwz moved what several debug files share. */
struct elffile elffile_find_shared(const char *name, const void *id, size_t id_bytes, int root);

#endif
