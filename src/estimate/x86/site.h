/* What a sample at some address was waiting for, as far as the code tells. */
#ifndef STALLTOP_ESTIMATE_X86_SITE_H
#define STALLTOP_ESTIMATE_X86_SITE_H

#include "address_recovery.h"
#include "loop.h"

struct sample_site {
	struct insn_window behind; /* The instructions that led to the sample. */
	size_t blamed;		   /* An index into that window, unless it is empty. */
	struct stride stride;	   /* Of the blamed instruction. */
	/* From the sample to a load that overwrites its own address. Empty if none is near. */
	struct insn_window ahead;
};

/* The excerpt starts at most CODE_RADIUS bytes before `ip`. */
void site_decode(struct sample_site *site, const struct code_bytes *excerpt, uint64_t ip);

static inline const struct instruction *site_blamed(const struct sample_site *site)
{
	return site->behind.count ? &site->behind.steps[site->blamed] : NULL;
}

#endif
