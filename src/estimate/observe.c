#include "observe.h"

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

static bool locate(struct observation *seen, uint64_t address, struct mappings *mappings)
{
	const struct mapping *mapping = mappings_find(mappings, address);

	if (!mapping)
		return false;
	seen->address = address;
	seen->region = mapping->start;
	seen->region_bytes = mapping->end - mapping->start;
	return true;
}

/* For a load whose address is beyond recovery. If it follows links, its next address is spread as
 * widely as its last. And if only the index is lost, the base tells which mapping it read. */
static void guess(struct observation *seen, const struct site *site, const uint64_t *registers,
		  struct mappings *mappings)
{
	const struct instruction *load = site_blamed(site);
	const uint64_t next = operand_address(&load->memory, registers);
	uint64_t table;

	if (replay_table(&site->trail, site->blamed, registers, &table) &&
	    locate(seen, table, mappings)) {
		if (next - seen->region < seen->region_bytes) {
			seen->address = next;
			seen->evidence = EVIDENCE_SUCCESSOR;
		}
	} else if (locate(seen, next, mappings)) {
		seen->evidence = EVIDENCE_SUCCESSOR;
	}
}

struct observation observe(const struct sample *sample, const struct site *site,
			   struct mappings *mappings)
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
	if (!replay_address(&site->trail, site->blamed, sample->registers, &address))
		guess(&seen, site, sample->registers, mappings);
	else if (locate(&seen, address, mappings))
		seen.evidence = EVIDENCE_EXACT;
	return seen;
}

bool observe_witness(const struct sample *sample, const struct site *site,
		     struct mappings *mappings, struct observation *witness)
{
	const struct trail *ahead = &site->ahead;
	uint64_t address;

	if (!ahead->count || !replay_ahead(ahead, sample->registers, &address))
		return false;
	*witness = blame(sample, ahead->steps[ahead->count - 1].address, EVIDENCE_WITNESS);
	return locate(witness, address, mappings);
}
