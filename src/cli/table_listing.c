/* Prints the lists of --list-columns and --list-screens. */
#include <stdlib.h>

#include "stalltop/cli/sink.h"
#include "stalltop/cli/table_options.h"

struct listing_output {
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

static void write_list(FILE *out, const void *subject)
{
	const struct listing_output *output = subject;

	output->ops->write_listing(out, &output->listing);
}

int table_options_print_list(const struct invocation *call)
{
	const struct table_options *options = call->options;
	const struct catalog *catalog = call->config.catalog;
	const struct listing_output output = {
		.ops = output_ops(call->format),
		.listing = options->list_columns ? list_columns(catalog) : list_screens(catalog),
	};
	const int status = sink_deliver(call->output_path, write_list, &output);

	free(output.listing.items);
	return status;
}
