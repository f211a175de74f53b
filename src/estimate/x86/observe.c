/* Recovers the data address of a sample, or the best substitute for it. */
#include "observe.h"

#define OBJECT_BYTES UINT64_C(4096)

static struct observation blame(const struct sample *sample, uint64_t ip, enum evidence evidence)
{
	return (struct observation){
		.ip = ip,
		.stream = ip,
		.time_ns = sample->time_ns,
		.tid = sample->tid,
		.evidence = evidence,
	};
}

static bool locate(struct observation *seen, uint64_t address, struct maps *maps)
{
	const struct mapping *mapping = maps_find(maps, address);

	if (!mapping)
		return false;
	seen->address = address;
	seen->region = mapping->region_start;
	seen->region_bytes = mapping->region_end - mapping->region_start;
	return true;
}

static uint64_t load_ahead(const struct sample_site *site)
{
	return site->ahead.count ? site->ahead.steps[site->ahead.count - 1].address : 0;
}

/* Follows the loop back to the load if that path is known, and otherwise the path that led here. */
static bool next_offset(const struct sample_site *site, const uint64_t *registers, uint64_t *offset)
{
	if (load_ahead(site) == site_blamed(site)->address)
		return recover_next_offset(&site->ahead, site->ahead.count - 1, registers, offset);
	return recover_next_offset(&site->behind, site->blamed, registers, offset);
}

/* Handles a load whose address cannot be recovered. If it follows links, its next address is spread
 * as widely as its last. And if only the index is lost, the base tells which mapping it read. */
static void guess(struct observation *seen, const struct sample_site *site,
		  const uint64_t *registers, struct maps *maps)
{
	const struct memory_operand *memory = &site_blamed(site)->memory;
	uint64_t table;
	uint64_t offset;

	if (!recover_array_base(&site->behind, site->blamed, registers, &table) ||
	    !locate(seen, table, maps)) {
		if (locate(seen, operand_address(memory, registers), maps))
			seen->evidence = EVIDENCE_SUCCESSOR;
	} else if (next_offset(site, registers, &offset) &&
		   table + offset - seen->region < seen->region_bytes) {
		seen->address = table + offset;
		seen->evidence = EVIDENCE_SUCCESSOR;
	}
}

struct observation observe_sample(const struct sample *sample, const struct sample_site *site,
				  struct maps *maps)
{
	const struct instruction *blamed = site ? site_blamed(site) : NULL;
	uint64_t address;

	if (!blamed)
		return blame(sample, sample->ip, site ? EVIDENCE_NONE : EVIDENCE_LOST);
	if (blamed->access != ACCESS_DATA)
		return blame(sample, blamed->address,
			     blamed->access == ACCESS_OPAQUE ? EVIDENCE_LOST : EVIDENCE_NONE);

	struct observation seen = blame(sample, blamed->address, EVIDENCE_LOST);

	if (site->stride.accesses) {
		seen.stream = site->stride.stream;
		seen.stride_bytes = stride_bytes(&site->stride, sample->registers);
	}
	if (!recover_address(&site->behind, site->blamed, sample->registers, &address))
		guess(&seen, site, sample->registers, maps);
	else if (locate(&seen, address, maps))
		seen.evidence = EVIDENCE_EXACT;
	return seen;
}

bool observe_lookahead(const struct sample *sample, const struct sample_site *site,
		       struct maps *maps, const struct observation *seen,
		       struct observation *lookahead)
{
	uint64_t address;

	if (!site->ahead.count || !recover_address_ahead(&site->ahead, sample->registers, &address))
		return false;
	/* One visit to an object must not look like two, which would make it seem hot. */
	if (observation_has_address(seen) &&
	    address - seen->address + OBJECT_BYTES < 2 * OBJECT_BYTES)
		return false;
	*lookahead = blame(sample, load_ahead(site), EVIDENCE_LOOKAHEAD);
	return locate(lookahead, address, maps);
}
