/* Prints the lists of --list-columns and --list-screens. */
#include <stdlib.h>

#include "stalltop/cli/sink.h"
#include "stalltop/cli/table_options.h"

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
		*ARRAY_PUSH(listing.items, listing.item_count) = (struct listing_item){
			{ column->id, column->title, types[column->type], column->help }, NULL
		};
	return listing;
}

static struct listing list_screens(const struct catalog *catalog)
{
	struct listing listing = { .name = "screens", .keys = { "id", "help" }, .field_count = 2 };
	const struct screen *screen;

	for (size_t i = 0; (screen = catalog_screen(catalog, i)); i++)
		*ARRAY_PUSH(listing.items, listing.item_count) =
			(struct listing_item){ { screen->id, screen->help }, screen->alias };
	return listing;
}

int table_options_print_list(const struct invocation *call)
{
	const struct table_options *options = call->options;
	const struct catalog *catalog = call->config.catalog;
	const struct listing listing =
		options->list_columns ? list_columns(catalog) : list_screens(catalog);
	struct sink sink;

	output_ops(call->format)->write_listing(sink_begin(&sink), &listing);
	free(listing.items);
	return sink_deliver(&sink, call->output_path);
}
