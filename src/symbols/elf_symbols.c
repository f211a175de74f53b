#include "stalltop/symbols/elf_symbols.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "elffile.h"
#include "stalltop/base/memory.h"
#include "stalltop/symbols/symtab.h"

#define MAX_SEGMENTS 256
#define MAX_RANKED_BYTES 256 /* Millions of symbols can share one endless name. */

struct image {
	struct elffile_origin origin;
	struct elffile program, debug, shared;
	struct symtab segments; /* By offset in the file. The rank is the address. */
	struct symtab functions;
	struct symtab frames; /* Functions without names, from the tables for unwinding. */
	bool functions_tried, lines_tried;
	Dwarf *dwarf, *shared_dwarf;
	struct symtab units; /* The rank is the offset of the unit's DIE. */
};

const char *image_shortcoming(void)
{
	return NULL;
}

/* Of several names for one function, "malloc" is better than "__libc_malloc". */
static uint64_t rank_of(const GElf_Sym *symbol, const char *name)
{
	const bool local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
	const size_t length = strnlen(name, MAX_RANKED_BYTES);
	uint64_t underscores = 0;

	while (underscores < length && name[underscores] == '_')
		underscores++;
	return UINT64_MAX - (underscores << 32) - ((uint64_t)local << 31) - length;
}

/* Otherwise libelf searches the whole table for the end of each name. */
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
					   (struct range){ symbol.st_value, symbol.st_size,
							   rank_of(&symbol, name), name });
		}
	}
}

/* .eh_frame_hdr survives stripping, and lists where each function starts. Linkers write it in one
 * way: four bytes of encodings, a pointer, a count, and then pairs of offsets from itself. */
static void add_frames(struct image *image, const GElf_Phdr *segment)
{
	static const unsigned char usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					       DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const size_t first_pair = 3;

	if (image->frames.count > 0)
		return;

	const Elf_Data *data = elf_getdata_rawchunk(image->program.elf, (int64_t)segment->p_offset,
						    segment->p_filesz, ELF_T_SWORD);

	if (!data || data->d_size < sizeof(usual) || memcmp(data->d_buf, usual, sizeof(usual)) != 0)
		return;

	const int32_t *words = data->d_buf;

	for (size_t i = first_pair; i < data->d_size / sizeof(*words); i += 2)
		symtab_add(&image->frames,
			   (struct range){ .start = segment->p_vaddr + (uint64_t)words[i],
					   .size = UINT32_MAX });
}

static void load_functions(struct image *image)
{
	GElf_Phdr segment;

	image->functions_tried = true;
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(image->program.elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME)
			add_frames(image, &segment);
	symtab_sort(&image->frames);
	add_functions(&image->functions, image->program.elf);
	if (image->debug.elf)
		add_functions(&image->functions, image->debug.elf);
	symtab_sort(&image->functions);
}

static void add_segments(struct image *image)
{
	GElf_Phdr segment;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(image->program.elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			symtab_add(&image->segments,
				   (struct range){ segment.p_offset, segment.p_filesz,
						   segment.p_vaddr, NULL });
	symtab_sort(&image->segments);
}

struct image *image_open(int fd, const char *path, int root)
{
	struct elffile program = elffile_open(fd);
	struct stat status;

	if (!program.elf || fstat(fd, &status) < 0) {
		elffile_close(&program);
		return NULL;
	}

	struct image *image = xcalloc(1, sizeof(*image));

	image->origin = (struct elffile_origin){ root, status.st_uid };
	image->program = program;
	image->debug = elffile_find_debug(program.elf, path, image->origin);
	add_segments(image);
	return image;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	dwarf_end(image->dwarf);
	dwarf_end(image->shared_dwarf);
	elffile_close(&image->shared);
	elffile_close(&image->debug);
	elffile_close(&image->program);
	symtab_free(&image->segments);
	symtab_free(&image->functions);
	symtab_free(&image->frames);
	symtab_free(&image->units);
	free(image);
}

static Dwarf *dwarf_of(const struct elffile *file)
{
	return file->elf ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
}

/* Left to itself, libdw would open whatever path the file names, even a FIFO. */
static bool supply_shared(struct image *image)
{
	const char *name;
	const void *id;
	const ssize_t id_bytes = dwelf_dwarf_gnu_debugaltlink(image->dwarf, &name, &id);

	if (id_bytes <= 0)
		return id_bytes == 0;
	image->shared = elffile_find_shared(name, id, (size_t)id_bytes, image->origin);
	image->shared_dwarf = dwarf_of(&image->shared);
	if (!image->shared_dwarf ||
	    dwelf_dwarf_gnu_debugaltlink(image->shared_dwarf, &name, &id) != 0)
		return false;
	dwarf_setalt(image->dwarf, image->shared_dwarf);
	return true;
}

/* dwarf_addrdie() would need .debug_aranges, which Clang does not write. */
static void load_lines(struct image *image)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	image->lines_tried = true;
	image->dwarf = dwarf_of(&image->debug);
	if (!image->dwarf)
		image->dwarf = dwarf_of(&image->program);
	if (!image->dwarf || !supply_shared(image))
		return;
	while (dwarf_get_units(image->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
		Dwarf_Addr base, start, end;

		/* The linker leaves code that it has discarded at address 0. */
		for (ptrdiff_t at = 0;
		     die.addr && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
			if (start > 0 && end > start)
				symtab_add(&image->units,
					   (struct range){ start, end - start,
							   dwarf_dieoffset(&die), NULL });
	}
	symtab_sort(&image->units);
}

static uint64_t address_of(const struct image *image, uint64_t offset)
{
	const struct range *segment = symtab_find(&image->segments, offset);

	return segment ? offset - segment->start + segment->rank : offset;
}

struct place image_find_function(struct image *image, uint64_t offset)
{
	if (!image->functions_tried)
		load_functions(image);

	const uint64_t address = address_of(image, offset);
	const struct range *function = symtab_find(&image->functions, address);

	if (!function)
		function = symtab_find(&image->frames, address);
	return function ? (struct place){ .start = function->start, .name = function->name }
			: (struct place){ .start = address };
}

struct place image_find_line(struct image *image, uint64_t offset)
{
	Dwarf_Die die;
	int number;

	if (!image->lines_tried)
		load_lines(image);

	const uint64_t address = address_of(image, offset);
	const struct range *unit = symtab_find(&image->units, address);
	Dwarf_Line *line = unit && dwarf_offdie(image->dwarf, unit->rank, &die)
				   ? dwarf_getsrc_die(&die, address)
				   : NULL;

	if (!line || dwarf_lineno(line, &number) != 0 || number <= 0)
		return (struct place){ 0 };
	return (struct place){ .file = dwarf_linesrc(line, NULL, NULL), .line = (unsigned)number };
}
