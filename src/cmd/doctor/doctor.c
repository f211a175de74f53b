/* stalltop doctor: gathers the facts, has them judged, and prints the findings. */
#include <errno.h>
#include <stdlib.h>

#include "checks.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/sink.h"
#include "verify_report.h"

static int deliver_verification(const struct facts *facts, const struct verification *verification,
				const struct settings *settings)
{
	char *summary = verify_summary(verification);
	int status = sink_deliver_report(settings, verify_report(facts, verification, summary));
	struct error err;

	if (status == EXIT_SUCCESS && !verification_passed(verification)) {
		error_set(&err, -EIO, "not verified: %s", summary);
		status = complain(EXIT_FAILURE, &err);
	}
	free(summary);
	return status;
}

/* Runs the workloads and prints what they showed. Returns the exit status. */
static int verify(const struct facts *facts, const struct settings *settings)
{
	struct verification verification = { .model = facts->model, .plan = facts->plan };
	struct error err;
	const bool broke = facts->plan->counters == COUNTERS_HARDWARE &&
			   (verification_measure(&verification, &err) < 0 ||
			    verification_judge(&verification, &err) < 0);
	const int status = broke ? complain(EXIT_FAILURE, &err)
				 : deliver_verification(facts, &verification, settings);

	verification_free(&verification);
	return status;
}

static int run_doctor(const struct settings *settings)
{
	struct facts facts;
	struct error err;
	int status;

	if (facts_gather(&facts, settings->config, &err) < 0)
		status = complain(EXIT_FAILURE, &err);
	else if (settings->verify)
		status = verify(&facts, settings);
	else
		status = sink_deliver_report(settings, doctor_report(&facts));
	facts_free(&facts);
	return status;
}

const struct command doctor_command = {
	.name = "doctor",
	.usage = "doctor [OPTION]...",
	.summary = "Says what can be measured here, why not the rest, and the fix.",
	.option_groups = OPTIONS_DOCTOR | OPTIONS_GENERAL,
	.formats = 1U << OUTPUT_TEXT | 1U << OUTPUT_JSON,
	.run = run_doctor,
};
