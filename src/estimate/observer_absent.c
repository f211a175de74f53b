/* Takes the place of the observer in builds that cannot decode instructions. */
#include "stalltop/estimate/observer.h"

#include <errno.h>

#include "stalltop/base/memory.h"

const uint64_t observer_register_mask = 0;

int observer_check(const struct machine *machine, struct error *err)
{
	(void)machine;
#if defined(__x86_64__)
	return error_set(err, -ENOSYS, "this stalltop was built without Zydis");
#else
	return error_set(err, -ENOSYS, "the estimate can only decode x86-64 code");
#endif
}

struct observer *observer_new(struct maps *maps)
{
	(void)maps;
	return NULL;
}

void observer_free(struct observer *observer)
{
	(void)observer;
}

struct observation *observer_add(struct observer *observer, const struct sample *sample,
				 struct observations *out)
{
	struct observation *seen = ARRAY_PUSH(out->list, out->count);

	(void)observer;
	*seen = observation_without_code(sample, QUALITY_UNSUPPORTED);
	return seen;
}

void observer_rest(struct observer *observer)
{
	(void)observer;
}
