/* Takes the place of the estimator in builds that cannot decode instructions. */
#include "stalltop/estimate/estimator.h"

#include <errno.h>

const uint64_t estimator_register_mask = 0;

int estimator_check(const struct machine *machine, struct error *err)
{
	(void)machine;
#if defined(__x86_64__)
	return error_set(err, -ENOSYS, "this stalltop was built without Zydis");
#else
	return error_set(err, -ENOSYS, "the estimate can only decode x86-64 code");
#endif
}

struct estimator *estimator_new(const struct machine *machine, struct maps *maps)
{
	(void)machine;
	(void)maps;
	return NULL;
}

void estimator_free(struct estimator *estimator)
{
	(void)estimator;
}

void estimator_add(struct estimator *estimator, const struct sample *sample)
{
	(void)estimator;
	(void)sample;
}

struct memory_waits estimator_conclude(struct estimator *estimator)
{
	(void)estimator;
	return (struct memory_waits){ .quality = QUALITY_UNSUPPORTED };
}
