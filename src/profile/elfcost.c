#include "elfcost.h"

#include <dwarf.h>
#include <endian.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "allowance.h"

#define MAX_HEADERS 4096
#define MAX_SECTION_NAMES_BYTES (1 << 20)
#define NATIVE_ORDER (BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)

/* What a byte can grow to, as entries are made of it and sorted. */
#define SYMBOL_GROWTH 5
#define FRAME_GROWTH 13
#define LINE_GROWTH 128

static bool are_few(uint64_t section_table, unsigned sections, unsigned segments)
{
	/* A count of 0 says that the true one, of 32 bits, is in the table. */
	return (sections > 0 || section_table == 0) && sections <= MAX_HEADERS &&
	       segments <= MAX_HEADERS;
}

bool elfcost_allows_begin(int fd)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    header.wide.e_ident[EI_DATA] != NATIVE_ORDER)
		return false;
	if (header.wide.e_ident[EI_CLASS] == ELFCLASS32)
		return are_few(header.narrow.e_shoff, header.narrow.e_shnum, header.narrow.e_phnum);
	return are_few(header.wide.e_shoff, header.wide.e_shnum, header.wide.e_phnum);
}

/* Cut to just over the maximum, so that no sum or product overflows. */
static uint64_t capped(uint64_t bytes)
{
	return bytes > ALLOWANCE_MAX_BYTES ? ALLOWANCE_MAX_BYTES + 1 : bytes;
}

static bool starts_with(const char *name, const char *prefix)
{
	return strncmp(name, prefix, strlen(prefix)) == 0;
}

static const char *name_of(Elf *elf, const GElf_Shdr *header)
{
	size_t names;
	const char *name = elf_getshdrstrndx(elf, &names) == 0
				   ? elf_strptr(elf, names, header->sh_name)
				   : NULL;

	return name ? name : "";
}

/* Code and data are never loaded. */
static bool is_loaded(const GElf_Shdr *header, const char *name, bool for_dwarf)
{
	if (header->sh_type == SHT_NOBITS)
		return false;
	if (for_dwarf)
		return strstr(name, "debug") || starts_with(name, ".gdb_");
	return header->sh_type != SHT_PROGBITS || starts_with(name, ".gnu_debuglink");
}

static uint64_t unpacked_bytes(Elf_Scn *section, const GElf_Shdr *header, const char *name)
{
	GElf_Chdr packed;

	if (header->sh_flags & SHF_COMPRESSED && gelf_getchdr(section, &packed))
		return capped(packed.ch_size);
	if (!starts_with(name, ".zdebug"))
		return 0;

	/* "ZLIB", and the size. */
	const Elf_Data *data = elf_rawdata(section, NULL);
	uint64_t size;

	if (!data || data->d_size < strlen("ZLIB") + sizeof(size))
		return 0;
	memcpy(&size, (const char *)data->d_buf + strlen("ZLIB"), sizeof(size));
	return capped(be64toh(size));
}

/* To learn what a section unpacks to, libelf reads all of it. */
static uint64_t section_bytes(Elf *elf, bool for_dwarf, bool unpack)
{
	uint64_t total = 0;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header))
			continue;

		const char *name = name_of(elf, &header);
		const bool symbols = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;

		if (is_loaded(&header, name, for_dwarf))
			total += capped(header.sh_size) * (symbols ? SYMBOL_GROWTH : 1) +
				 (unpack ? unpacked_bytes(section, &header, name) : 0);
	}
	return total;
}

static bool allows_sections(Elf *elf, bool for_dwarf, uint64_t besides)
{
	return allowance_covers(besides + section_bytes(elf, for_dwarf, false)) &&
	       allowance_covers(besides + section_bytes(elf, for_dwarf, true));
}

static uint64_t segment_bytes(Elf *elf)
{
	uint64_t total = 0;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_NOTE)
			total += capped(segment.p_filesz);
		if (segment.p_type == PT_GNU_EH_FRAME)
			total += capped(segment.p_filesz) * FRAME_GROWTH;
	}
	return total;
}

bool elfcost_allows_names(Elf *elf)
{
	size_t sections, segments, names;
	GElf_Shdr header;

	/* The header may have been rewritten since it was first read. */
	if (elf_getshdrnum(elf, &sections) < 0 || sections > MAX_HEADERS ||
	    elf_getphdrnum(elf, &segments) < 0 || segments > MAX_HEADERS ||
	    elf_getshdrstrndx(elf, &names) < 0)
		return false;
	if (gelf_getshdr(elf_getscn(elf, names), &header) &&
	    (header.sh_size > MAX_SECTION_NAMES_BYTES || header.sh_flags & SHF_COMPRESSED))
		return false;
	return allows_sections(elf, false, segment_bytes(elf));
}

bool elfcost_allows_dwarf(Elf *elf)
{
	return allows_sections(elf, true, 0);
}

/* A line program starts with its length. All that is left stands in for one of 64 bits. */
static uint64_t program_bytes(const Elf_Data *data, uint64_t offset)
{
	uint32_t length;

	if (!data || !data->d_buf || offset >= data->d_size ||
	    data->d_size - offset < sizeof(length))
		return 0;
	memcpy(&length, (const char *)data->d_buf + offset, sizeof(length));
	return length < data->d_size - offset ? length : data->d_size - offset;
}

bool elfcost_allows_lines(Dwarf *dwarf, Dwarf_Die *unit)
{
	Elf *elf = dwarf_getelf(dwarf);
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	uint64_t total = 0;

	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
		return true; /* It has none to load. */
	/* By now libdw has unpacked them in place. */
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ? name_of(elf, &header) : "";

		if (strstr(name, "debug_line") && !strstr(name, "_str"))
			total += program_bytes(elf_getdata(section, NULL), offset);
	}
	return allowance_covers(total * LINE_GROWTH);
}
