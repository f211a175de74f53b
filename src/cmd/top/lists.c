#include "stalltop/cmd/top/lists.h"

#include <stdlib.h>

#include "stalltop/cli/complain.h"
#include "stalltop/cli/sink.h"

struct request {
	const struct output_ops *ops;
	struct listing listing;
};

static struct listing list_columns(const struct catalog *catalog)
{
	static const char *const types[] = {
		[COLUMN_NUMBER] = "number",
		[COLUMN_FLAG] = "flag",
		[COLUMN_TEXT] = "text",
		[COLUMN_VERDICT] = "verdict",
	};
	struct listing listing = { .name = "columns",
				   .keys = { "id", "title", "type", "help" },
				   .field_count = 4 };
	const struct column *column;

	for (size_t i = 0; (column = catalog_column(catalog, i)); i++)
		*ARRAY_PUSH(listing.items, listing.item_count) =
			(struct listing_item){ { column->id, column->title, types[column->type],
						 column->help } };
	return listing;
}

static struct listing list_screens(const struct catalog *catalog, enum output_format format)
{
	struct listing listing = { .name = "screens", .keys = { "id", "help" }, .field_count = 2 };
	const struct screen *screen;

	for (size_t i = 0; (screen = catalog_screen(catalog, i)); i++)
		*ARRAY_PUSH(listing.items, listing.item_count) = (struct listing_item){
			{ format == OUTPUT_TIPTOP ? screen->tiptop_name : screen->id, screen->help }
		};
	return listing;
}

static void write_list(FILE *out, const void *subject)
{
	const struct request *request = subject;

	request->ops->write_listing(out, &request->listing);
}

int lists_print(const struct settings *settings)
{
	struct error err;
	struct catalog *catalog = config_catalog(settings->config, &err);

	if (!catalog)
		return complain(EXIT_FAILURE, &err);

	const struct request request = {
		.ops = output_ops(settings->format),
		.listing = settings->list_columns ? list_columns(catalog)
						  : list_screens(catalog, settings->format),
	};
	const int status = sink_deliver(settings->output_path, write_list, &request);

	free(request.listing.items);
	catalog_free(catalog);
	return status;
}
