/* Finds the data that a sample was waiting for, from the code around it and from its registers. */
#ifndef STALLTOP_ESTIMATE_X86_SITE_H
#define STALLTOP_ESTIMATE_X86_SITE_H

#include "../waits.h"
#include "instruction.h"

#define WINDOW_MAX 10

/* Consecutive instructions that end or start at a sample. Those that write no register may be left
 * out. */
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

enum site_spin {
	SPIN_NONE,
	SPIN_LOOP, /* In a short loop with PAUSE. Code that never has to wait may pass there too. */
	SPIN_WAITING, /* At PAUSE, or in a loop that can only end when memory changes. */
};

struct sample_site {
	enum site_spin spin;
	struct insn_window behind; /* The instructions that led to the sample. */
	size_t blamed;		   /* An index into that window, unless it is empty. */
	struct stride stride;	   /* Of the blamed instruction. */
	/* From the sample to a load that overwrites its own address. Empty if none is near. */
	struct insn_window ahead;
};

/* Decodes the code around `ip`. The excerpt must start at most CODE_RADIUS bytes before it. */
void site_decode(struct sample_site *site, const struct code_bytes *excerpt, uint64_t ip);

/* Decoded sites are cached for all of stalltop's threads, in a fixed amount of memory. A key stands
 * for the same code at whatever address. These take the address that it has for the caller. */
struct site_version {
	uint64_t digest;  /* Of the code. */
	uint64_t read_ns; /* When that was last read. */
};

bool site_cache_get(uint64_t key, uint64_t ip, struct sample_site *site,
		    struct site_version *version);
void site_cache_put(uint64_t key, uint64_t ip, const struct sample_site *site,
		    struct site_version version);

/* Fills the code and the data of `seen`, and returns how many it holds. `site` is NULL if the code
 * is unknown. There is a second observation if the sample fell shortly before a load that
 * overwrites its own address. */
size_t site_observe(const struct sample_site *site, const struct sample *sample, struct maps *maps,
		    struct observation seen[2]);

#endif
