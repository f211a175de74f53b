/* An XML document as a tree of elements. The text between them is dropped. */
#ifndef STALLTOP_COMPAT_TIPTOP_RC_XML_H
#define STALLTOP_COMPAT_TIPTOP_RC_XML_H

#include "stalltop/base/memory.h"
#include "stalltop/base/textfile.h"

#define XML_MAX_DEPTH 16
#define XML_MAX_ELEMENTS 10000

struct element {
	const char *name;
	const char **attributes; /* Names and values in turn, then NULL. */
	unsigned long line;
	struct element *children, *next;
};

/* The root, which lives in `arena`. No other file is read, whatever the document refers to. On
 * failure, returns NULL and fills `err`. */
const struct element *xml_parse(struct arena *arena, const struct textfile *file,
				struct error *err);

#endif
