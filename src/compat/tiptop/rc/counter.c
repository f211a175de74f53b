/* Translates a <counter> into an event. */
#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "expression.h"
#include "translate.h"

#define LAST_BASE_FAMILY 15U

/* The vendors add CPUID's extended family to the base one. tiptop makes it the upper digit. */
static unsigned family_digits(unsigned family)
{
	return family <= LAST_BASE_FAMILY ? family
					  : (family - LAST_BASE_FAMILY) << 4 | LAST_BASE_FAMILY;
}

static int check_cpu(const struct element *counter, const struct core_type *cpu, struct error *err)
{
	const char *arch = element_get(counter, "arch", NULL);
	const char *models = element_get(counter, "model", NULL);
	const bool x86 = cpu->vendor != VENDOR_ARM && cpu->family > 0;
	char model[24];

	snprintf(model, sizeof(model), "%02X_%02X", family_digits(cpu->family), cpu->model);
	if (arch && !(x86 && strcasecmp(arch, "x86") == 0))
		return error_set(err, -ENODEV, "it is for the architecture '%.40s'", arch);
	if (models && !(x86 && strstr(models, model)))
		return error_set(err, -ENODEV, "it is for the models %.80s, and this CPU is %s",
				 models, x86 ? model : "not x86");
	return 0;
}

static int read_type(const char *text, uint32_t *type, struct error *err)
{
	static const char *const names[] = {
		[PERF_TYPE_HARDWARE] = "HARDWARE",
		[PERF_TYPE_SOFTWARE] = "SOFTWARE",
		[PERF_TYPE_TRACEPOINT] = "TRACEPOINT",
		[PERF_TYPE_HW_CACHE] = "HW_CACHE",
		[PERF_TYPE_RAW] = "RAW",
	};
	char *end;
	const unsigned long long number = strtoull(text, &end, 0);

	for (*type = 0; *type < ARRAY_LENGTH(names); ++*type)
		if (strcasecmp(text, names[*type]) == 0)
			return 0;
	if (!isdigit((unsigned char)*text) || *end || number > INT32_MAX)
		return error_set(err, -EINVAL, "unknown type '%.40s'", text);
	*type = (uint32_t)number;
	return 0;
}

int tiptoprc_translate_counter(const struct element *counter, const struct core_type *cpu,
			       struct event *event, struct error *err)
{
	static const char *const required[] = { "alias", "config", NULL };

	if (element_require(counter, required, err) < 0 || check_cpu(counter, cpu, err) < 0 ||
	    read_type(element_get(counter, "type", "HARDWARE"), &event->type, err) < 0)
		return err->code;
	return expression_to_config(element_get(counter, "config", ""), &event->config, err);
}
