/* What a sample at some address was waiting for, as far as the code tells. */
#ifndef STALLTOP_ESTIMATE_X86_SITE_H
#define STALLTOP_ESTIMATE_X86_SITE_H

#include "address_recovery.h"
#include "loop.h"

struct site {
	struct trail trail;
	size_t blamed;	      /* In the trail, unless that is empty. */
	struct stride stride; /* Of the blamed instruction. */
	/* From the sample to a load that overwrites its own address. Empty if none is near. */
	struct trail ahead;
};

/* The excerpt starts at most CODE_REACH bytes before `ip`. */
void site_decode(struct site *site, const struct excerpt *excerpt, uint64_t ip);

static inline const struct instruction *site_blamed(const struct site *site)
{
	return site->trail.count ? &site->trail.steps[site->blamed] : NULL;
}

#endif
