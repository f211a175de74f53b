#include "elffile.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guarded.h"
#include "stalltop/file.h"
#include "stalltop/memory.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define MAX_ID_BYTES 64
#define MAX_SECTIONS 4096
#define MAX_LOADED_BYTES (UINT64_C(2) << 30)
#define DEFLATE_MAX_RATIO 1032
#define CRC32_POLYNOMIAL 0xedb88320U

/* How to know the right file: by its build ID if there is one, and otherwise by its checksum. */
struct wanted {
	const unsigned char *id;
	size_t id_bytes;
	uint32_t crc;
	int root;
};

/* A small file can be sparse or compressed, and claim any size. */
static bool fits_in_memory(Elf *elf)
{
	uint64_t room = MAX_LOADED_BYTES;
	size_t count, names;

	if (elf_getshdrnum(elf, &count) < 0 || count > MAX_SECTIONS ||
	    elf_getshdrstrndx(elf, &names) < 0)
		return false;
	for (int pass = 0; pass < 2; pass++, room = MAX_LOADED_BYTES) {
		/* Only the second pass reads from sections, once the first has shown it safe. */
		for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
			GElf_Shdr header;
			GElf_Chdr packed;

			if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
				continue;

			const char *name = pass ? elf_strptr(elf, names, header.sh_name) : NULL;
			uint64_t bytes = header.sh_size;

			if (name && strncmp(name, ".zdebug", strlen(".zdebug")) == 0)
				bytes *= DEFLATE_MAX_RATIO;
			if (!pass && bytes <= room && header.sh_flags & SHF_COMPRESSED &&
			    gelf_getchdr(section, &packed) && packed.ch_size > bytes)
				bytes = packed.ch_size;
			if (bytes > room)
				return false;
			room -= bytes;
		}
	}
	return true;
}

struct elffile elffile_open(int fd)
{
	if (fd < 0)
		return (struct elffile){ 0 };
	elf_version(EV_CURRENT);

	/* Not mapped: whoever owns the file could then end us with SIGBUS, by truncating it. */
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);

	if (elf && elf_kind(elf) == ELF_K_ELF && fits_in_memory(elf))
		return (struct elffile){ elf, fd };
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

static bool has_checksum(int fd, uint32_t wanted)
{
	unsigned char block[BUFSIZ];
	uint32_t table[256];
	uint32_t crc = UINT32_MAX;
	struct stat status;
	ssize_t length;

	if (fstat(fd, &status) < 0 || (uint64_t)status.st_size > MAX_LOADED_BYTES)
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

static bool is_wanted(const struct elffile *file, const struct wanted *wanted)
{
	const void *id;

	if (wanted->id_bytes == 0)
		return has_checksum(file->fd, wanted->crc);
	return dwelf_elf_gnu_build_id(file->elf, &id) == (ssize_t)wanted->id_bytes &&
	       memcmp(id, wanted->id, wanted->id_bytes) == 0;
}

/* Frees `path`. */
static struct elffile try_path(const struct wanted *wanted, char *path)
{
	const int roots[] = { wanted->root, OWN_ROOT };
	struct elffile file = { 0 };

	for (size_t i = wanted->root == OWN_ROOT; i < ARRAY_LENGTH(roots) && !file.elf; i++) {
		file = elffile_open(file_open_located(guarded_locate(roots[i], path)));
		if (file.elf && !is_wanted(&file, wanted))
			elffile_close(&file);
	}
	free(path);
	return file;
}

static struct elffile try_build_id(const struct wanted *wanted)
{
	char hex[2 * MAX_ID_BYTES + 1];

	if (wanted->id_bytes < 2 || wanted->id_bytes > MAX_ID_BYTES)
		return (struct elffile){ 0 };
	for (size_t i = 0; i < wanted->id_bytes; i++)
		snprintf(hex + 2 * i, sizeof(hex) - 2 * i, "%02x", wanted->id[i]);
	return try_path(wanted,
			xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex, hex + 2));
}

struct elffile elffile_find_debug(Elf *elf, const char *path, int root)
{
	/* What goes before and after the program's directory, in the order in which GDB looks. */
	static const char *const places[][2] = { { "", "" },
						 { "", "/.debug" },
						 { DEBUG_DIRECTORY, "" } };
	const void *id = NULL;
	const ssize_t id_bytes = dwelf_elf_gnu_build_id(elf, &id);
	struct wanted wanted = { id, id_bytes > 0 ? (size_t)id_bytes : 0, 0, root };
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

struct elffile elffile_find_shared(const char *name, const void *id, size_t id_bytes, int root)
{
	const struct wanted wanted = { id, id_bytes, 0, root };
	const struct elffile file = try_build_id(&wanted);
	const char *relative = strstr(name, "/.dwz/");

	if (file.elf)
		return file;
	return try_path(&wanted, name[0] != '/' && relative
					 ? xasprintf(DEBUG_DIRECTORY "%s", relative)
					 : xstrdup(name));
}
