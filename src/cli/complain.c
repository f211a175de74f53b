#include "complain.h"

#include <stdio.h>
#include <stdlib.h>

#include "stalltop/text.h"

int complain(int status, const struct error *err)
{
	char *message = text_clean(err->message, sizeof(err->message));

	fprintf(stderr, "stalltop: %s\n", message);
	free(message);
	return status;
}

struct excerpt excerpt(const char *typed)
{
	struct excerpt result;
	char *clean = text_clean(typed, sizeof(result.text) - 1);

	text_copy(result.text, sizeof(result.text), clean);
	free(clean);
	return result;
}
