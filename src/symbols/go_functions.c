/* Parses .gopclntab. Its layout is that of pcHeader, functab and _func in Go's runtime/symtab.go.
 */
#include "go_functions.h"

#include <stdbool.h>
#include <string.h>

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* From Go 1.26 on, the start of the text is only in this word of the module's data. */
#define MODULE_TEXT_WORD 22

#define MAX_NAME_BYTES 4096

struct go_header {
	uint32_t magic;
	uint8_t padding[2], instruction_bytes, pointer_bytes;
	uint64_t function_count, file_count, text;
	uint64_t names, units, files, values, functions; /* Offsets in the section. */
};

/* An entry of the sorted list, with the first member of the next. */
struct go_entry {
	uint32_t start, details, end;
};

struct go_details {
	uint32_t start, name;
};

static bool read_at(struct go_section section, uint64_t offset, void *out, size_t size)
{
	if (offset > section.size || size > section.size - offset)
		return false;
	memcpy(out, section.bytes + offset, size);
	return true;
}

/* Returns NULL unless a whole string is there. */
static const char *name_at(struct go_section section, uint64_t offset)
{
	if (offset >= section.size)
		return NULL;

	const size_t left = section.size - offset;

	return memchr(section.bytes + offset, '\0', left < MAX_NAME_BYTES ? left : MAX_NAME_BYTES)
		       ? section.bytes + offset
		       : NULL;
}

void go_functions_add(struct symtab *functions, struct go_section table, struct go_section module)
{
	struct go_header header;
	struct go_entry entry;
	struct go_details details;

	if (!read_at(table, 0, &header, sizeof(header)) ||
	    (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) ||
	    header.pointer_bytes != sizeof(uint64_t))
		return;
	if (header.text == 0)
		read_at(module, MODULE_TEXT_WORD * sizeof(uint64_t), &header.text,
			sizeof(header.text));
	/* Some linkers leave the address to a relocation. */
	if (header.text == 0)
		return;
	for (uint64_t i = 0; i < header.function_count; i++) {
		if (!read_at(table, header.functions + i * offsetof(struct go_entry, end), &entry,
			     sizeof(entry)) ||
		    !read_at(table, header.functions + entry.details, &details, sizeof(details)))
			return;

		const char *name = name_at(table, header.names + details.name);

		if (name && entry.start < entry.end)
			symtab_add(functions,
				   (struct symtab_entry){ header.text + entry.start,
							  entry.end - entry.start, .name = name });
	}
}
