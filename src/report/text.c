/* Renders a report as plain text. */
#include <stdlib.h>
#include <string.h>

#include "renderers.h"
#include "stalltop/base/text.h"
#include "stalltop/report/canvas.h"
#include "stalltop/report/wrap.h"

struct stream_canvas {
	struct canvas canvas;
	FILE *out;
	int line, x; /* How far the stream has come. */
};

static void end_lines(struct stream_canvas *stream)
{
	for (; stream->line < stream->canvas.line; stream->line++) {
		fputc('\n', stream->out);
		stream->x = 0;
	}
}

static void put(struct canvas *canvas, int x, int room, enum report_style style, const char *text)
{
	struct stream_canvas *stream = (struct stream_canvas *)canvas;
	const size_t size = strlen(text) + 1;

	(void)style;
	/* Padding is written only before text, so that no line ends in blanks. */
	if (text[strspn(text, " ")] == '\0')
		return;

	char *shown = xcalloc(size, 1);
	const int width = text_fit(shown, size, text, room);

	end_lines(stream);
	fprintf(stream->out, "%*s%s", x - stream->x, "", shown);
	stream->x = x + width;
	free(shown);
}

void report_write_text(FILE *out, const struct report *report)
{
	const bool utf8 = text_locale_is_utf8();
	struct stream_canvas stream = {
		.canvas = { .put = put,
			    .width = WRAP_COLUMNS,
			    .bullet = "  - ",
			    .bar_full = utf8 ? "█" : "#",
			    .bar_empty = utf8 ? "·" : "." },
		.out = out,
	};

	canvas_draw(&stream.canvas, report);
	end_lines(&stream);
}
