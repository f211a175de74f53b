/* stalltop doctor: gathers the facts, runs the checks, and prints the findings. */
#include "doctor.h"

#include <errno.h>
#include <stdlib.h>

#include "stalltop/cli/command.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"

struct doctor_options {
	bool verify;
};

/* Runs the workloads and prints what they showed. Returns the exit status. */
static int verify(const struct facts *facts, const struct invocation *call)
{
	struct verification verification = { .metrics = facts->metrics, .plan = facts->plan };
	struct error err;
	int status;

	if (facts->plan->counters == COUNTERS_HARDWARE &&
	    (verification_measure(&verification, &err) < 0 ||
	     verification_judge(&verification, &err) < 0))
		status = message_error(EXIT_FAILURE, &err);
	else
		status = sink_deliver_report(call, verify_report(facts, &verification));
	if (status == EXIT_SUCCESS && !verification.passed) {
		error_set(&err, -EIO, "not verified: %s",
			  verification_summary(&verification, &verification.arena));
		status = message_error(EXIT_FAILURE, &err);
	}
	verification_free(&verification);
	return status;
}

static int run_doctor(const struct invocation *call)
{
	const struct doctor_options *options = call->options;
	struct facts facts;
	struct error err;
	int status;

	if (facts_gather(&facts, call->config.catalog, &err) < 0)
		status = message_error(EXIT_FAILURE, &err);
	else if (options->verify)
		status = verify(&facts, call);
	else
		status = sink_deliver_report(call, doctor_report(&facts));
	facts_free(&facts);
	return status;
}

static const struct option_spec doctor_options[] = {
	{ "verify", 0, NULL, "test each hardware event on workloads with known behaviour",
	  OPTION_FIELD(struct doctor_options, verify, option_parse_flag) },
	{ 0 }
};

const struct command doctor_command = {
	.name = "doctor",
	.usage = "doctor [OPTION]...",
	.summary = "Says what can be measured here, why not the rest, and the fix.",
	.groups = {
		{ "Checking", doctor_options, 0 },
	},
	.options_size = sizeof(struct doctor_options),
	.formats = { [OUTPUT_TEXT] = true, [OUTPUT_JSON] = true },
	.run = run_doctor,
};
