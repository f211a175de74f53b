/* The options that choose counters, and the threshold by which counts are judged. */
#include "stalltop/cli/counter_options.h"

#include <errno.h>
#include <strings.h>

static const char *counters_choice(unsigned index)
{
	return index <= COUNTERS_PROC ? counters_name(index) : NULL;
}

static const char *estimate_choice(unsigned index)
{
	static const char *const names[] = { [ESTIMATE_AUTO] = "auto", [ESTIMATE_OFF] = "off" };

	return index < ARRAY_LENGTH(names) ? names[index] : NULL;
}

const struct option_spec counter_options[] = {
	{ "kernel", 'K', NULL, "count kernel mode, or fail if that is denied",
	  OPTION_FIELD(struct counter_options, require_kernel, option_parse_flag),
	  .scope = OPTION_EVERY_COMMAND, .replaces = { "user-only" } },
	{ "user-only", 0, NULL, "leave kernel mode out",
	  OPTION_FIELD(struct counter_options, user_only, option_parse_flag),
	  .scope = OPTION_EVERY_COMMAND, .replaces = { "kernel" } },
	{ "counters", 0, "KIND", "use these counters, or fail",
	  OPTION_FIELD(struct counter_options, counters, option_parse_choice),
	  .choice = counters_choice, .scope = OPTION_EVERY_COMMAND },
	{ "estimate", 0, "WHEN", "take timer samples for estimates",
	  OPTION_FIELD(struct counter_options, estimate, option_parse_choice),
	  .choice = estimate_choice, .scope = OPTION_EVERY_COMMAND },
	{ 0 }
};

const struct option_spec counter_threshold_options[] = {
	{ "ipc-threshold", 0, "X", "flag IPC below X, 1 by default",
	  OPTION_FIELD(struct counter_options, ipc_threshold, option_parse_number), .min = 0.01,
	  .max = 100, .scope = OPTION_EVERY_COMMAND },
	{ 0 }
};

int counter_options_check(struct invocation *call, struct error *err)
{
	if (!invocation_find(call, "kernel") || !invocation_find(call, "user-only"))
		return 0;
	error_set(err, -EINVAL, "--kernel (-K) and --user-only contradict each other");
	return invocation_blame_file(call, "user-only", err);
}

enum kernel_mode counter_options_kernel_mode(const struct counter_options *options)
{
	if (options->user_only)
		return KERNEL_MODE_EXCLUDED;
	return options->require_kernel ? KERNEL_MODE_REQUIRED : KERNEL_MODE_AUTO;
}

struct metrics *counter_options_metrics(const struct invocation *call,
					const struct counter_options *options,
					const struct machine *machine, struct error *err)
{
	struct catalog *catalog = call->config.catalog;

	if (options->ipc_threshold > 0 &&
	    catalog_set_term(catalog, TERM_IPC_THRESHOLD, options->ipc_threshold, err) < 0)
		return NULL;
	return metrics_new(catalog, machine, err);
}

int counter_options_blame(const struct invocation *call, const struct counter_options *options,
			  struct error *err)
{
	const struct assignment *engine = invocation_find(call, "engine");

	if (err->code == -ENOTSUP && options->counters != COUNTERS_AUTO)
		return invocation_blame_file(call, "counters", err);
	if (err->code == -EACCES && options->require_kernel)
		return invocation_blame_file(call, "kernel", err);
	if (engine && strcasecmp(engine->value, engine_name(ENGINE_BPF)) == 0)
		return invocation_blame_file(call, "engine", err);
	return err->code;
}
