#include "xml.h"

/* Without this, expat.h hides the limits on entities. */
#define XML_DTD 1

#include <dlfcn.h>
#include <errno.h>
#include <expat.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Past this many bytes, entities may at most double the document. */
#define FREE_EXPANSION_BYTES (1 << 20)
#define MAX_AMPLIFICATION 2.0F

#define EXPAT_LIBRARY "libexpat.so.1"
#define EXPAT_FUNCTIONS(each)                                                                 \
	each(XML_ParserCreate) each(XML_SetUserData) each(XML_SetElementHandler)              \
		each(XML_SetBillionLaughsAttackProtectionActivationThreshold)                 \
			each(XML_SetBillionLaughsAttackProtectionMaximumAmplification)        \
				each(XML_Parse) each(XML_StopParser)                          \
					each(XML_GetCurrentLineNumber) each(XML_GetErrorCode) \
						each(XML_ErrorString) each(XML_ParserFree)
#define DECLARE(name) __typeof__(name) *(name);
#define LOAD(name) found = found && (*(void **)&expat.name = dlsym(library, #name));

/* Loaded on demand: linked, it would add about 90 KiB to every run. */
static struct {
	EXPAT_FUNCTIONS(DECLARE)
} expat;

static bool load_expat(void)
{
	void *library = dlopen(EXPAT_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
	bool found = library != NULL;

	EXPAT_FUNCTIONS(LOAD)
	return found;
}

struct reader {
	XML_Parser parser;
	struct arena *arena;
	struct element *root;
	struct element **slots[XML_MAX_DEPTH + 1]; /* Where the next element of each depth goes. */
	unsigned depth, count;
	unsigned long lines_skipped;
	struct error *err;
};

static unsigned long current_line(const struct reader *reader)
{
	return reader->lines_skipped + expat.XML_GetCurrentLineNumber(reader->parser);
}

static void on_start(void *context, const char *name, const char **attributes)
{
	struct reader *reader = context;
	size_t count = 0;

	if (++reader->depth > XML_MAX_DEPTH || ++reader->count > XML_MAX_ELEMENTS) {
		error_set(reader->err, -E2BIG, "the limit is %d elements, nested %d deep",
			  XML_MAX_ELEMENTS, XML_MAX_DEPTH);
		expat.XML_StopParser(reader->parser, XML_FALSE);
		return;
	}

	struct element *element = arena_alloc(reader->arena, sizeof(*element));

	while (attributes[count])
		count++;
	element->name = arena_strdup(reader->arena, name);
	element->line = current_line(reader);
	element->attributes = arena_alloc(reader->arena, (count + 1) * sizeof(char *));
	for (size_t i = 0; i < count; i++)
		element->attributes[i] = arena_strdup(reader->arena, attributes[i]);
	*reader->slots[reader->depth - 1] = element;
	reader->slots[reader->depth - 1] = &element->next;
	reader->slots[reader->depth] = &element->children;
}

static void on_end(void *context, const char *name)
{
	(void)name;
	((struct reader *)context)->depth--;
}

static enum XML_Error parse_as(const char *encoding, struct reader *reader,
			       const struct textfile *file)
{
	/* XML allows nothing before its declaration, but pasted text often has a blank line. */
	const size_t blanks = strspn(file->text, " \t\r\n");

	*reader = (struct reader){ .parser = or_abort(expat.XML_ParserCreate(encoding)),
				   .arena = reader->arena,
				   .slots = { &reader->root },
				   .err = reader->err };
	for (size_t i = 0; i < blanks; i++)
		reader->lines_skipped += file->text[i] == '\n';
	expat.XML_SetUserData(reader->parser, reader);
	expat.XML_SetElementHandler(reader->parser, on_start, on_end);
	expat.XML_SetBillionLaughsAttackProtectionActivationThreshold(reader->parser,
								      FREE_EXPANSION_BYTES);
	expat.XML_SetBillionLaughsAttackProtectionMaximumAmplification(reader->parser,
								       MAX_AMPLIFICATION);
	expat.XML_Parse(reader->parser, file->text + blanks, (int)(file->length - blanks),
			XML_TRUE);

	const enum XML_Error code = expat.XML_GetErrorCode(reader->parser);

	if (code != XML_ERROR_NONE && code != XML_ERROR_ABORTED)
		error_set(reader->err, -EINVAL, "bad XML: %s", expat.XML_ErrorString(code));
	if (code != XML_ERROR_NONE)
		error_prefix(reader->err, "%s:%lu", file->name, current_line(reader));
	expat.XML_ParserFree(reader->parser);
	return code;
}

const struct element *xml_parse(struct arena *arena, const struct textfile *file, struct error *err)
{
	if (!load_expat()) {
		error_set(err, -ELIBACC, "%s: reading it takes expat 2.4 or later: %s", file->name,
			  dlerror());
		return NULL;
	}

	struct reader reader = { .arena = arena, .err = err };
	struct error unreported;
	/* The declared encoding is overruled: editors change a file's and leave the declaration. */
	const enum XML_Error code = parse_as("UTF-8", &reader, file);

	if (code == XML_ERROR_INVALID_TOKEN) {
		reader.err = &unreported;
		return parse_as("ISO-8859-1", &reader, file) == XML_ERROR_NONE ? reader.root : NULL;
	}
	return code == XML_ERROR_NONE ? reader.root : NULL;
}
