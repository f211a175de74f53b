/* What a sample at some address was waiting for, as far as the code tells. */
#ifndef STALLTOP_ESTIMATE_X86_SITE_H
#define STALLTOP_ESTIMATE_X86_SITE_H

#include "../waits.h"
#include "instruction.h"
#include "stalltop/sampling/records.h"

#define WINDOW_MAX 10

/* Instructions that run one after the other, up to a sample or on from it. Those that write no
 * register may be left out. */
struct insn_window {
	struct instruction steps[WINDOW_MAX];
	size_t count;
};

/* Bytes per iteration: a constant, plus a multiple of a register that the loop leaves alone. */
struct stride {
	int64_t constant;
	int64_t factor;
	uint8_t variable;
	/* An unrolled loop makes several accesses in an iteration through the same registers. */
	unsigned accesses;
	uint64_t stream; /* The address of the first. */
};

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

/* `site` is NULL if the code is unknown. */
struct observation observe_sample(const struct sample *sample, const struct sample_site *site,
				  struct maps *maps);

/* A load can overwrite the register that holds its address. Returns whether the sample fell
 * shortly before such a load, and so still has the address. `seen` is from observe_sample(). */
bool observe_lookahead(const struct sample *sample, const struct sample_site *site,
		       struct maps *maps, const struct observation *seen,
		       struct observation *lookahead);

#endif
