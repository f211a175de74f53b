#include "verify_report.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>

#include "stalltop/cli/complain.h"
#include "stalltop/cli/sink.h"

char *describe_core_type(const struct core_type *core)
{
	if (core->vendor == VENDOR_ARM)
		return xasprintf("implementer %#x part %#x r%up%u", core->implementer, core->part,
				 core->variant, core->revision);
	return xasprintf("family %#x model %#x stepping %u", core->family, core->model,
			 core->stepping);
}

char *describe_event_code(const struct event *event)
{
	const char *type = event->type == PERF_TYPE_HW_CACHE ? "cache" : "generic";

	if (event->type == PERF_TYPE_RAW)
		type = "raw";
	if (event->config1)
		return xasprintf("%s 0x%" PRIx64 " config1=0x%" PRIx64, type, event->config,
				 event->config1);
	return xasprintf("%s 0x%" PRIx64, type, event->config);
}

static char *summarize(const struct verification *verification)
{
	const size_t *outcomes = verification->outcomes;
	size_t events = 0, verified = 0;

	if (verification->plan->counters != COUNTERS_HARDWARE)
		return xasprintf("there are no hardware counters to verify: %s",
				 verification->plan->reason);
	for (size_t core = 0; core < ARRAY_LENGTH(verification->cores); core++) {
		const struct core_result *result = &verification->cores[core];

		events += result->event_count;
		for (size_t i = 0; i < result->event_count; i++)
			verified += result->events[i].standing == STANDING_VERIFIED;
	}
	return xasprintf("checks: %zu passed, %zu failed, %zu skipped; events: %zu of %zu verified",
			 outcomes[OUTCOME_PASSED], outcomes[OUTCOME_FAILED],
			 outcomes[OUTCOME_SKIPPED], verified, events);
}

static int deliver(struct verify_report *report, const struct settings *settings)
{
	struct error err;

	report->summary = summarize(&report->verification);

	int status = sink_deliver(settings->output_path,
				  settings->format == OUTPUT_JSON ? verify_report_write_json
								  : verify_report_write_text,
				  report);

	if (status == EXIT_SUCCESS && !verification_passed(&report->verification)) {
		error_set(&err, -EIO, "not verified: %s", report->summary);
		status = complain(EXIT_FAILURE, &err);
	}
	free(report->summary);
	return status;
}

int prove(const struct facts *facts, const struct settings *settings)
{
	struct verify_report report = {
		.facts = facts, .verification = { .model = facts->model, .plan = facts->plan }
	};
	struct error err;
	const bool broke = facts->plan->counters == COUNTERS_HARDWARE &&
			   (verification_measure(&report.verification, &err) < 0 ||
			    verification_judge(&report.verification, &err) < 0);
	const int status = broke ? complain(EXIT_FAILURE, &err) : deliver(&report, settings);

	verification_free(&report.verification);
	return status;
}
