/* Opens ELF files, and searches for debug files by build ID and by .gnu_debuglink. */
#include "elffile.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "open_in_root.h"
#include "stalltop/base/memory.h"
#include "stalltop/base/open_file.h"
#include "stalltop/proc/file.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define MAX_ID_BYTES 64
#define MAX_SUMMED_BYTES (INT64_C(2) << 30)
#define MAX_SPARSENESS 32 /* A file system that compresses saves less than this. */
#define CRC32_POLYNOMIAL 0xedb88320U

/* The right file is known by its build ID if there is one, and otherwise by its checksum. */
struct debug_file_key {
	const unsigned char *id;
	size_t id_bytes;
	uint32_t crc;
	struct elffile_origin origin;
};

struct elffile elffile_open(int fd)
{
	if (fd < 0)
		return (struct elffile){ 0 };
	elf_version(EV_CURRENT);

	/* The file is not mapped: touching the holes of a file in tmpfs would allocate memory that
	 * stays. */
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);

	if (elf && elf_kind(elf) == ELF_K_ELF)
		return (struct elffile){ .elf = elf, .fd = fd };
	elf_end(elf);
	close(fd);
	return (struct elffile){ 0 };
}

void elffile_close(struct elffile *file)
{
	if (!file->elf)
		return;
	elf_end(file->elf);
	close(file->fd);
	*file = (struct elffile){ 0 };
}

/* A sparse file costs its owner nothing and takes seconds to sum. A new one may have no blocks yet.
 */
static bool is_worth_summing(const struct stat *status)
{
	const off_t stored = status->st_blocks * S_BLKSIZE + (1 << 20);

	return status->st_size <= MAX_SUMMED_BYTES && status->st_size / MAX_SPARSENESS <= stored;
}

static bool has_checksum(int fd, uint32_t wanted)
{
	unsigned char block[BUFSIZ];
	uint32_t table[256];
	uint32_t crc = UINT32_MAX;
	struct stat status;
	ssize_t length;

	if (fstat(fd, &status) < 0 || !is_worth_summing(&status))
		return false;
	for (uint32_t i = 0; i < ARRAY_LENGTH(table); i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1 ? CRC32_POLYNOMIAL : 0);
	}
	for (off_t at = 0;
	     at < status.st_size && (length = pread(fd, block, sizeof(block), at)) > 0;
	     at += length)
		for (ssize_t i = 0; i < length; i++)
			crc = crc >> 8 ^ table[(crc ^ block[i]) & 0xff];
	return ~crc == wanted;
}

static bool is_wanted(const struct elffile *file, const struct debug_file_key *wanted)
{
	const void *id;

	if (!file_is_open_to(file->fd, wanted->origin.owner))
		return false;
	if (wanted->id_bytes == 0)
		return has_checksum(file->fd, wanted->crc);
	return dwelf_elf_gnu_build_id(file->elf, &id) == (ssize_t)wanted->id_bytes &&
	       memcmp(id, wanted->id, wanted->id_bytes) == 0;
}

/* Frees `path`. The search ends when memory runs out, so that errno still tells of that. */
static struct elffile try_path(const struct debug_file_key *wanted, char *path)
{
	const int roots[] = { wanted->origin.root, OWN_ROOT };
	struct elffile file = { 0 };

	for (size_t i = roots[0] == OWN_ROOT;
	     i < ARRAY_LENGTH(roots) && !file.elf && errno != ENOMEM; i++) {
		file = elffile_open(file_open_located(open_in_root(roots[i], path)));
		if (file.elf && !is_wanted(&file, wanted))
			elffile_close(&file);
	}
	free(path);
	return file;
}

static struct elffile try_build_id(const struct debug_file_key *wanted)
{
	char hex[2 * MAX_ID_BYTES + 1];

	if (wanted->id_bytes < 2 || wanted->id_bytes > MAX_ID_BYTES)
		return (struct elffile){ 0 };
	for (size_t i = 0; i < wanted->id_bytes; i++)
		snprintf(hex + 2 * i, sizeof(hex) - 2 * i, "%02x", wanted->id[i]);
	return try_path(wanted,
			xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex, hex + 2));
}

struct elffile elffile_find_debug(Elf *elf, const char *path, struct elffile_origin origin)
{
	/* What goes before and after the program's directory, in the order in which GDB looks. */
	static const char *const places[][2] = { { "", "" },
						 { "", "/.debug" },
						 { DEBUG_DIRECTORY, "" } };
	const void *id = NULL;
	const ssize_t id_bytes = dwelf_elf_gnu_build_id(elf, &id);
	struct debug_file_key wanted = { id, id_bytes > 0 ? (size_t)id_bytes : 0,
					 .origin = origin };
	const char *link = dwelf_elf_gnu_debuglink(elf, &wanted.crc);
	const char *slash = strrchr(path, '/');
	struct elffile file = try_build_id(&wanted);

	if (!link || !slash || strchr(link, '/'))
		return file;
	for (size_t i = 0; i < ARRAY_LENGTH(places) && !file.elf; i++)
		file = try_path(&wanted, xasprintf("%s%.*s%s/%s", places[i][0], (int)(slash - path),
						   path, places[i][1], link));
	return file;
}

struct elffile elffile_find_shared(const char *name, const void *id, size_t id_bytes,
				   struct elffile_origin origin)
{
	const struct debug_file_key wanted = { id, id_bytes, .origin = origin };
	const struct elffile file = try_build_id(&wanted);
	const char *relative = strstr(name, "/.dwz/");

	if (file.elf)
		return file;
	return try_path(&wanted, name[0] != '/' && relative
					 ? xasprintf(DEBUG_DIRECTORY "%s", relative)
					 : xstrdup(name));
}
