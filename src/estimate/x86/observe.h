/* From a sample and its site to the data that it was using. */
#ifndef STALLTOP_ESTIMATE_X86_OBSERVE_H
#define STALLTOP_ESTIMATE_X86_OBSERVE_H

#include "../observation.h"
#include "site.h"
#include "stalltop/sampling/sampler.h"

/* `site` is NULL if the code is unknown. */
struct observation observe_sample(const struct sample *sample, const struct sample_site *site,
				  struct mappings *mappings);

/* Whether the sample caught the address of a load that was about to destroy it. `seen` is what
 * observe() made of it. */
bool observe_lookahead(const struct sample *sample, const struct sample_site *site,
		       struct mappings *mappings, const struct observation *seen,
		       struct observation *lookahead);

#endif
