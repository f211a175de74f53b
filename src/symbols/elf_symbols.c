/* Finds an ELF file's separate debug file, and loads the symbol, unwind and line tables of both. */
#include "elf_symbols.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "go_functions.h"
#include "open_in_root.h"
#include "stalltop/base/open_file.h"
#include "stalltop/proc/file.h"
#include "symtab.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define MAX_ID_BYTES 64
#define MAX_SUMMED_BYTES (INT64_C(2) << 30)
#define MAX_SPARSENESS 32 /* No compressing file system saves more than this factor. */
#define CRC32_POLYNOMIAL 0xedb88320U
#define MAX_SEGMENTS 256
#define MAX_RANKED_BYTES 256 /* Millions of symbols can share one very long name. */

/* `elf` is NULL if the file is not open. */
struct elffile {
	Elf *elf;
	int fd;
};

/* A debug file is identified by its build ID if there is one, and otherwise by its checksum. */
struct debug_file_key {
	const unsigned char *id;
	size_t id_bytes;
	uint32_t crc;
};

struct elf_symbols {
	enum symbol_part part;
	int root;
	uid_t owner; /* The program's owner names the debug files, and so must be able to read them.
		      */
	struct elffile program, debug;
	struct elffile shared; /* Holds what dwz found common to several debug files. */
	Dwarf *dwarf, *shared_dwarf;
	struct symtab segments; /* By offset in the file. The rank is the address. */
	struct symtab functions;
	struct symtab frames; /* Functions without names, from the unwind tables. */
	struct symtab units;  /* The rank is the offset of the unit's DIE. */
};

const char *const elf_symbols_limitation = NULL;

/* Takes over `fd`, which may be -1. The result is not open if the file is not ELF. */
static struct elffile elffile_open(int fd)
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

static void elffile_close(struct elffile *file)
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

	/* A sparse file costs its owner nothing but takes seconds to sum. The extra MiB is for a
	 * new file, which may have no blocks yet. */
	if (fstat(fd, &status) < 0 || status.st_size > MAX_SUMMED_BYTES ||
	    status.st_size / MAX_SPARSENESS > status.st_blocks * S_BLKSIZE + (off_t)MIB)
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

	if (wanted->id_bytes == 0)
		return has_checksum(file->fd, wanted->crc);
	return dwelf_elf_gnu_build_id(file->elf, &id) == (ssize_t)wanted->id_bytes &&
	       memcmp(id, wanted->id, wanted->id_bytes) == 0;
}

/* Tries `path` under the program's root and then under our own, and frees it. The search stops when
 * memory runs out, so that errno stays ENOMEM. */
static struct elffile try_path(const struct elf_symbols *symbols,
			       const struct debug_file_key *wanted, char *path)
{
	const int roots[] = { symbols->root, OWN_ROOT };
	struct elffile file = { 0 };

	for (size_t i = roots[0] == OWN_ROOT;
	     i < ARRAY_LENGTH(roots) && !file.elf && errno != ENOMEM; i++) {
		file = elffile_open(file_open_located(open_in_root(roots[i], path)));
		if (file.elf &&
		    !(file_is_open_to(file.fd, symbols->owner) && is_wanted(&file, wanted)))
			elffile_close(&file);
	}
	free(path);
	return file;
}

static struct elffile try_build_id(const struct elf_symbols *symbols,
				   const struct debug_file_key *wanted)
{
	char hex[2 * MAX_ID_BYTES + 1];

	if (wanted->id_bytes < 2 || wanted->id_bytes > MAX_ID_BYTES)
		return (struct elffile){ 0 };
	for (size_t i = 0; i < wanted->id_bytes; i++)
		snprintf(hex + 2 * i, sizeof(hex) - 2 * i, "%02x", wanted->id[i]);
	return try_path(symbols, wanted,
			xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex, hex + 2));
}

/* Searches by build ID and then by .gnu_debuglink. */
static struct elffile find_debug(const struct elf_symbols *symbols, const char *path)
{
	/* What goes before and after the program's directory, in the order in which GDB looks. */
	static const char *const places[][2] = { { "", "" },
						 { "", "/.debug" },
						 { DEBUG_DIRECTORY, "" } };
	const void *id = NULL;
	const ssize_t id_bytes = dwelf_elf_gnu_build_id(symbols->program.elf, &id);
	struct debug_file_key wanted = { id, id_bytes > 0 ? (size_t)id_bytes : 0, 0 };
	const char *link = dwelf_elf_gnu_debuglink(symbols->program.elf, &wanted.crc);
	const char *slash = strrchr(path, '/');
	struct elffile file = try_build_id(symbols, &wanted);

	if (!link || !slash || strchr(link, '/'))
		return file;
	for (size_t i = 0; i < ARRAY_LENGTH(places) && !file.elf; i++)
		file = try_path(symbols, &wanted,
				xasprintf("%s%.*s%s/%s", places[i][0], (int)(slash - path), path,
					  places[i][1], link));
	return file;
}

/* Ranks the aliases of a function, so that "malloc" wins over "__libc_malloc". */
static uint64_t rank_of(const GElf_Sym *symbol, const char *name)
{
	const bool local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
	const size_t length = strnlen(name, MAX_RANKED_BYTES);
	uint64_t underscores = 0;

	while (underscores < length && name[underscores] == '_')
		underscores++;
	return UINT64_MAX - (underscores << 32) - ((uint64_t)local << 31) - length;
}

/* If a string table does not end in NUL, libelf searches all of it for the end of each name. */
static bool is_terminated(Elf *elf, size_t strings)
{
	Elf_Scn *section = elf_getscn(elf, strings);
	GElf_Shdr header;
	GElf_Chdr packed;

	if (!gelf_getshdr(section, &header) || header.sh_type != SHT_STRTAB)
		return false;
	return elf_strptr(elf, strings,
			  (gelf_getchdr(section, &packed) ? packed.ch_size : header.sh_size) - 1);
}

static void add_functions(struct symtab *functions, Elf *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) ||
		    !is_terminated(elf, header.sh_link))
			continue;

		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
			const int type = GELF_ST_TYPE(symbol.st_info);
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

			if ((type == STT_FUNC || type == STT_GNU_IFUNC) &&
			    symbol.st_shndx != SHN_UNDEF && name && *name)
				symtab_add(functions,
					   (struct symtab_entry){ symbol.st_value, symbol.st_size,
								  rank_of(&symbol, name), name });
		}
	}
}

/* .eh_frame_hdr survives stripping, and lists where each function starts. Linkers write it in one
 * way: four bytes of encodings, a pointer, a count, and then pairs of offsets from itself. */
static void add_frames(struct elf_symbols *symbols, const GElf_Phdr *segment)
{
	static const unsigned char usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					       DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const size_t first_pair = 3;

	if (symbols->frames.count > 0)
		return;

	const Elf_Data *data = elf_getdata_rawchunk(
		symbols->program.elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_SWORD);

	if (!data || data->d_size < sizeof(usual) || memcmp(data->d_buf, usual, sizeof(usual)) != 0)
		return;

	const int32_t *words = data->d_buf;

	for (size_t i = first_pair; i < data->d_size / sizeof(*words); i += 2)
		symtab_add(&symbols->frames,
			   (struct symtab_entry){ .start = segment->p_vaddr + (uint64_t)words[i],
						  .size = UINT32_MAX });
}

static void load_segments(struct elf_symbols *symbols)
{
	GElf_Phdr segment;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(symbols->program.elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			symtab_add(&symbols->segments,
				   (struct symtab_entry){ segment.p_offset, segment.p_filesz,
							  segment.p_vaddr, NULL });
	symtab_sort(&symbols->segments);
}

static void load_frames(struct elf_symbols *symbols)
{
	GElf_Phdr segment;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(symbols->program.elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME)
			add_frames(symbols, &segment);
	symtab_sort(&symbols->frames);
}

static Dwarf *dwarf_of(const struct elffile *file)
{
	return file->elf ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
}

/* Gives libdw the dwz file, if one is named. Left to itself, libdw would open any path that the
 * file names, even a FIFO. */
static bool supply_shared(struct elf_symbols *symbols)
{
	const char *name;
	const void *id;
	const ssize_t id_bytes = dwelf_dwarf_gnu_debugaltlink(symbols->dwarf, &name, &id);

	if (id_bytes <= 0)
		return id_bytes == 0;

	const struct debug_file_key wanted = { id, (size_t)id_bytes, 0 };
	const char *relative = name[0] == '/' ? NULL : strstr(name, "/.dwz/");

	symbols->shared = try_build_id(symbols, &wanted);
	if (!symbols->shared.elf)
		symbols->shared = try_path(symbols, &wanted,
					   relative ? xasprintf(DEBUG_DIRECTORY "%s", relative)
						    : xstrdup(name));
	symbols->shared_dwarf = dwarf_of(&symbols->shared);
	if (!symbols->shared_dwarf ||
	    dwelf_dwarf_gnu_debugaltlink(symbols->shared_dwarf, &name, &id) != 0)
		return false;
	dwarf_setalt(symbols->dwarf, symbols->shared_dwarf);
	return true;
}

/* dwarf_addrdie() would need .debug_aranges, which Clang does not write. */
static void load_lines(struct elf_symbols *symbols)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	symbols->dwarf = dwarf_of(&symbols->debug);
	if (!symbols->dwarf)
		symbols->dwarf = dwarf_of(&symbols->program);
	if (!symbols->dwarf || !supply_shared(symbols))
		return;
	while (dwarf_get_units(symbols->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
		Dwarf_Addr base, start, end;

		/* The linker leaves code that it has discarded at address 0. */
		for (ptrdiff_t at = 0;
		     die.addr && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
			if (start > 0 && end > start)
				symtab_add(&symbols->units,
					   (struct symtab_entry){ start, end - start,
								  dwarf_dieoffset(&die), NULL });
	}
	symtab_sort(&symbols->units);
}

/* Loads no table but the segments. */
static struct elf_symbols *open_program(int fd, int root, enum symbol_part part)
{
	struct elffile program = elffile_open(fd);
	struct stat status;

	if (!program.elf || fstat(fd, &status) < 0) {
		elffile_close(&program);
		return NULL;
	}

	struct elf_symbols *symbols = xcalloc(1, sizeof(*symbols));

	*symbols = (struct elf_symbols){ part, root, status.st_uid, .program = program };
	load_segments(symbols);
	return symbols;
}

/* Returns NULL if there is none of that name. */
static Elf_Scn *find_section(Elf *elf, const char *wanted)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0 || !is_terminated(elf, names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (name && strcmp(name, wanted) == 0)
			return section;
	}
	return NULL;
}

static struct go_section bytes_of(Elf_Scn *section)
{
	const Elf_Data *data = elf_rawdata(section, NULL);

	return (struct go_section){ data ? data->d_buf : NULL,
				    data && data->d_buf ? data->d_size : 0 };
}

/* A position-independent program had the table under another name before Go 1.26. */
static void add_go_functions(struct symtab *functions, Elf *elf)
{
	Elf_Scn *table = find_section(elf, ".gopclntab");

	go_functions_add(functions,
			 bytes_of(table ? table : find_section(elf, ".data.rel.ro.gopclntab")),
			 bytes_of(find_section(elf, ".go.module")));
}

static void load_functions(struct elf_symbols *symbols, const char *path)
{
	symbols->debug = find_debug(symbols, path);
	add_functions(&symbols->functions, symbols->program.elf);
	if (symbols->debug.elf)
		add_functions(&symbols->functions, symbols->debug.elf);
	else if (!find_section(symbols->program.elf, ".symtab"))
		add_go_functions(&symbols->functions, symbols->program.elf);
}

struct elf_symbols *elf_symbols_open(int fd, const char *path, int root, enum symbol_part part)
{
	struct elf_symbols *symbols = open_program(fd, root, part);

	if (symbols && part == SYMBOL_LINE) {
		symbols->debug = find_debug(symbols, path);
		load_lines(symbols);
	} else if (symbols) {
		load_functions(symbols, path);
		load_frames(symbols);
		symtab_sort(&symbols->functions);
	}
	return symbols;
}

static void visit_sections_and_exports(Elf *elf, const struct elf_visitor *visitor)
{
	const struct code_range none = { 0 };
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0 || !is_terminated(elf, names))
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (name)
			visitor->visit(visitor->context, NAME_OF_SECTION, name, none);
		if (!name || header.sh_type != SHT_DYNSYM || !is_terminated(elf, header.sh_link))
			continue;

		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 0; gelf_getsym(data, i, &symbol); i++)
			if (symbol.st_shndx != SHN_UNDEF &&
			    (name = elf_strptr(elf, header.sh_link, symbol.st_name)))
				visitor->visit(visitor->context, NAME_OF_EXPORT, name, none);
	}
}

static void visit_function(const struct elf_symbols *symbols, const struct symtab_entry *function,
			   const struct elf_visitor *visitor)
{
	for (size_t i = 0; i < symbols->segments.count; i++) {
		const struct symtab_entry *segment = &symbols->segments.entries[i];
		const uint64_t start = function->start - segment->rank + segment->start;

		if (function->start - segment->rank < segment->size)
			visitor->visit(visitor->context, NAME_OF_FUNCTION, function->name,
				       (struct code_range){ start, start + function->size });
	}
}

bool elf_symbols_visit(int fd, const char *path, int root, const struct elf_visitor *visitor)
{
	struct elf_symbols *symbols = open_program(fd, root, SYMBOL_NAME);

	if (!symbols)
		return false;
	if (visitor->functions)
		load_functions(symbols, path);
	else
		visit_sections_and_exports(symbols->program.elf, visitor);
	for (size_t i = 0; i < symbols->functions.count; i++)
		visit_function(symbols, &symbols->functions.entries[i], visitor);
	elf_symbols_close(symbols);
	return true;
}

void elf_symbols_close(struct elf_symbols *symbols)
{
	dwarf_end(symbols->dwarf);
	dwarf_end(symbols->shared_dwarf);
	elffile_close(&symbols->shared);
	elffile_close(&symbols->debug);
	elffile_close(&symbols->program);
	free(symbols->segments.entries);
	free(symbols->functions.entries);
	free(symbols->frames.entries);
	free(symbols->units.entries);
	free(symbols);
}

static struct elf_symbol find_line(const struct elf_symbols *symbols, uint64_t address)
{
	const struct symtab_entry *unit = symtab_find(&symbols->units, address);
	Dwarf_Die die;
	int number;
	Dwarf_Line *line = unit && dwarf_offdie(symbols->dwarf, unit->rank, &die)
				   ? dwarf_getsrc_die(&die, address)
				   : NULL;

	if (!line || dwarf_lineno(line, &number) != 0 || number <= 0)
		return (struct elf_symbol){ 0 };
	return (struct elf_symbol){ (uint64_t)number, dwarf_linesrc(line, NULL, NULL) };
}

struct elf_symbol elf_symbols_find(const struct elf_symbols *symbols, uint64_t file_offset)
{
	const struct symtab_entry *segment = symtab_find(&symbols->segments, file_offset);
	const uint64_t address =
		segment ? file_offset - segment->start + segment->rank : file_offset;

	if (symbols->part == SYMBOL_LINE)
		return find_line(symbols, address);

	const struct symtab_entry *function = symtab_find(&symbols->functions, address);

	if (!function)
		function = symtab_find(&symbols->frames, address);
	return function ? (struct elf_symbol){ function->start, function->name }
			: (struct elf_symbol){ address, NULL };
}
