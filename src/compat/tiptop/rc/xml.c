/* Builds the tree of an XML document with expat. */
/* Without this, expat.h hides the limits on entities. */
#define XML_DTD 1

#include <errno.h>
#include <expat.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "tiptoprc.h"

#define XML_MAX_DEPTH 16
#define XML_MAX_ELEMENTS 10000

/* Past this many bytes, entities may at most double the document. */
#define FREE_EXPANSION_BYTES (1 << 20)
#define MAX_AMPLIFICATION 2.0F

struct xml_reader {
	XML_Parser parser;
	struct arena *arena;
	struct element *root;
	struct element **slots[XML_MAX_DEPTH + 1]; /* Where the next element of each depth goes. */
	unsigned depth, count;
	unsigned long lines_skipped;
	struct error *err;
};

static unsigned long current_line(const struct xml_reader *reader)
{
	return reader->lines_skipped + XML_GetCurrentLineNumber(reader->parser);
}

static void on_start(void *context, const char *name, const char **attributes)
{
	struct xml_reader *reader = context;
	size_t count = 0;

	if (++reader->depth > XML_MAX_DEPTH || ++reader->count > XML_MAX_ELEMENTS) {
		error_set(reader->err, -E2BIG, "the limit is %d elements, nested %d deep",
			  XML_MAX_ELEMENTS, XML_MAX_DEPTH);
		XML_StopParser(reader->parser, XML_FALSE);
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
	((struct xml_reader *)context)->depth--;
}

/* expat itself knows only UTF-8, UTF-16, ASCII and ISO-8859-1. For another encoding that the file
 * declares, such as windows-1252, it asks what each byte means. */
static int on_encoding(void *context, const char *name, XML_Encoding *encoding)
{
	iconv_t converter = iconv_open("WCHAR_T", name);

	(void)context;
	if ((intptr_t)converter == -1)
		return XML_STATUS_ERROR;
	for (size_t i = 0; i < ARRAY_LENGTH(encoding->map); i++) {
		char byte = (char)i, *from = &byte, *to = (char *)&encoding->map[i];
		size_t left = 1, room = sizeof(encoding->map[i]);

		encoding->map[i] = -1;
		iconv(converter, &from, &left, &to, &room);
	}
	iconv_close(converter);
	return XML_STATUS_OK;
}

static void explain_failure(const struct xml_reader *reader, const char *text, struct error *err)
{
	const enum XML_Error code = XML_GetErrorCode(reader->parser);

	if (code == XML_ERROR_INVALID_TOKEN && text[XML_GetCurrentByteIndex(reader->parser)] & 0x80)
		error_set(
			err, -EILSEQ,
			"bad XML: a character is misplaced, or is not in the file's encoding; save "
			"it as UTF-8, or declare the encoding, as in <?xml version=\"1.0\" "
			"encoding=\"ISO-8859-1\"?>");
	else if (code != XML_ERROR_ABORTED)
		error_set(err, -EINVAL, "bad XML: %s", XML_ErrorString(code));
}

const struct element *xml_parse(struct arena *arena, const struct textfile *file, struct error *err)
{
	/* XML allows nothing before its declaration, but pasted text often has a blank line. */
	const size_t blanks = strspn(file->text, " \t\r\n");
	/* A byte-order mark comes before the declaration, and the text was decoded by it. */
	XML_Parser parser = or_abort(XML_ParserCreate(file->had_bom ? "UTF-8" : NULL));
	struct xml_reader reader = {
		.parser = parser, .arena = arena, .slots = { &reader.root }, .err = err
	};

	for (size_t i = 0; i < blanks; i++)
		reader.lines_skipped += file->text[i] == '\n';
	XML_SetUserData(parser, &reader);
	XML_SetElementHandler(parser, on_start, on_end);
	XML_SetUnknownEncodingHandler(parser, on_encoding, NULL);
	XML_SetBillionLaughsAttackProtectionActivationThreshold(parser, FREE_EXPANSION_BYTES);
	XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, MAX_AMPLIFICATION);
	if (!XML_Parse(parser, file->text + blanks, (int)(file->length - blanks), XML_TRUE)) {
		explain_failure(&reader, file->text + blanks, err);
		error_prefix(err, "%s:%lu", file->name, current_line(&reader));
		reader.root = NULL;
	}
	XML_ParserFree(parser);
	return reader.root;
}
