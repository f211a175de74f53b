/* Finds the data that a sample was using, from its registers and its decoded code. */
#ifndef STALLTOP_ESTIMATE_X86_OBSERVE_H
#define STALLTOP_ESTIMATE_X86_OBSERVE_H

#include "../observation.h"
#include "site.h"
#include "stalltop/sampling/records.h"

/* `site` is NULL if the code is unknown. */
struct observation observe_sample(const struct sample *sample, const struct sample_site *site,
				  struct maps *maps);

/* A load can overwrite the register that holds its address. Returns whether the sample fell
 * shortly before such a load, and so still has the address. `seen` is from observe_sample(). */
bool observe_lookahead(const struct sample *sample, const struct sample_site *site,
		       struct maps *maps, const struct observation *seen,
		       struct observation *lookahead);

#endif
