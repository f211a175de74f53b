/* Stands in for xml.c in a build without expat. */
#include <errno.h>

#include "tiptoprc.h"

const struct element *xml_parse(struct arena *arena, const struct textfile *file, struct error *err)
{
	(void)arena;
	error_set(err, -ENOTSUP, "%s: this build cannot read XML, as it was made without expat",
		  file->name);
	return NULL;
}
