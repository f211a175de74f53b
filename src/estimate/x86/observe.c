/* Recovers the data address of a sample, or the best substitute for it. */
#include <string.h>

#include "site.h"

#define OBJECT_BYTES UINT64_C(4096)

struct register_state {
	uint64_t values[REGISTER_COUNT];
	unsigned known; /* A bit for each register, and one that is always set for NO_REGISTER. */
};

static bool knows(const struct register_state *state, unsigned number)
{
	return state->known >> number & 1;
}

static void learn(struct register_state *state, unsigned number, uint64_t value)
{
	if (knows(state, number))
		return;
	state->values[number] = value;
	state->known |= 1U << number;
}

static uint64_t zero_extend(uint64_t value, unsigned bits)
{
	return value << (64 - bits) >> (64 - bits);
}

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
	return (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

static uint64_t source_value(const struct instruction *step, const struct register_state *state)
{
	return step->source == NO_REGISTER ? (uint64_t)step->constant : state->values[step->source];
}

static uint64_t operand_address(const struct memory_operand *memory, const uint64_t *registers)
{
	return (memory->base == NO_REGISTER ? 0 : registers[memory->base]) +
	       (memory->index == NO_REGISTER ? 0 : registers[memory->index] * memory->scale) +
	       (uint64_t)(int64_t)memory->displacement;
}

static bool address_in(const struct register_state *state, const struct memory_operand *memory,
		       uint64_t *address)
{
	*address = operand_address(memory, state->values);
	return knows(state, memory->base) && knows(state, memory->index);
}

static struct register_state undo(const struct instruction *step,
				  const struct register_state *after)
{
	struct register_state before = *after;

	before.known &= ~(unsigned)step->written;
	if (step->target == NO_REGISTER || !knows(after, step->target))
		return before;

	const uint64_t result = after->values[step->target];
	const uint64_t source = source_value(step, after);
	const unsigned bits = step->target_bits;

	if (step->operation == OPERATION_MOVE || step->operation == OPERATION_MOVE_SIGNED) {
		if (step->source_bits >= 32)
			learn(&before, step->source, result);
	} else if (step->operation == OPERATION_ADDRESS) {
		if (step->memory.index == NO_REGISTER)
			learn(&before, step->memory.base,
			      zero_extend(result - (uint64_t)step->memory.displacement, bits));
	} else if (step->operation == OPERATION_ADD && knows(&before, step->source)) {
		learn(&before, step->target, zero_extend(result - source, bits));
	} else if (step->operation == OPERATION_SUBTRACT && knows(&before, step->source)) {
		learn(&before, step->target, zero_extend(result + source, bits));
	}
	return before;
}

static bool compute(const struct instruction *step, const struct register_state *state,
		    uint64_t *result)
{
	const uint64_t old = state->values[step->target];
	const uint64_t source = source_value(step, state);
	const unsigned bits = step->target_bits;

	switch (step->operation) {
	case OPERATION_MOVE:
		*result = zero_extend(source, step->source_bits);
		return knows(state, step->source);
	case OPERATION_MOVE_SIGNED:
		*result = sign_extend(source, step->source_bits);
		return knows(state, step->source);
	case OPERATION_ADDRESS:
		return address_in(state, &step->memory, result);
	case OPERATION_ADD:
		*result = old + source;
		break;
	case OPERATION_SUBTRACT:
		*result = old - source;
		break;
	case OPERATION_MULTIPLY:
		*result = old * source;
		break;
	case OPERATION_AND:
		*result = old & source;
		break;
	case OPERATION_OR:
		*result = old | source;
		break;
	case OPERATION_XOR:
		*result = old ^ source;
		break;
	case OPERATION_SHIFT_LEFT:
		*result = old << source % bits;
		break;
	case OPERATION_SHIFT_RIGHT:
		*result = zero_extend(old, bits) >> source % bits;
		break;
	case OPERATION_SHIFT_SIGNED:
		*result = (uint64_t)((int64_t)sign_extend(old, bits) >> source % bits);
		break;
	default:
		return false;
	}
	return knows(state, step->target) && knows(state, step->source);
}

static void redo(const struct instruction *step, const struct register_state *before,
		 struct register_state *after)
{
	uint64_t result;

	for (unsigned number = 0; number < REGISTER_COUNT; number++)
		if (knows(before, number) && !instruction_writes(step, number))
			learn(after, number, before->values[number]);
	if (step->target != NO_REGISTER && compute(step, before, &result))
		learn(after, step->target, zero_extend(result, step->target_bits));
}

static struct register_state sampled(const uint64_t *registers)
{
	struct register_state state = { .known = ~0U };

	memcpy(state.values, registers, sizeof(state.values));
	return state;
}

static bool recover(const struct insn_window *window, size_t at,
		    const struct memory_operand *memory, const uint64_t *registers,
		    uint64_t *address)
{
	struct register_state states[WINDOW_MAX + 1]; /* Before each step, and at the sample. */

	states[window->count] = sampled(registers);
	for (size_t i = window->count; i > at; i--)
		states[i - 1] = undo(&window->steps[i - 1], &states[i]);
	if (address_in(&states[at], memory, address))
		return true;
	for (size_t i = at; i > 0; i--)
		states[i - 1] = undo(&window->steps[i - 1], &states[i]);
	for (size_t i = 0; i < at; i++)
		redo(&window->steps[i], &states[i], &states[i + 1]);
	return address_in(&states[at], memory, address);
}

static bool recover_address(const struct insn_window *window, size_t at, const uint64_t *registers,
			    uint64_t *address)
{
	return recover(window, at, &window->steps[at].memory, registers, address);
}

static bool recover_array_base(const struct insn_window *window, size_t at,
			       const uint64_t *registers, uint64_t *address)
{
	struct memory_operand table = window->steps[at].memory;
	const bool indexed = table.index != NO_REGISTER;

	table.index = NO_REGISTER;
	return indexed && recover(window, at, &table, registers, address);
}

static struct register_state run_to(const struct insn_window *window, size_t at,
				    const uint64_t *registers)
{
	struct register_state state = sampled(registers);

	for (size_t i = 0; i < at; i++) {
		struct register_state after = { .known = 1U << NO_REGISTER };

		redo(&window->steps[i], &state, &after);
		state = after;
	}
	return state;
}

static bool recover_address_ahead(const struct insn_window *window, const uint64_t *registers,
				  uint64_t *address)
{
	const struct register_state state = run_to(window, window->count - 1, registers);

	return address_in(&state, &window->steps[window->count - 1].memory, address);
}

static bool recover_next_offset(const struct insn_window *window, size_t at,
				const uint64_t *registers, uint64_t *offset)
{
	const struct register_state state = run_to(window, at, registers);
	const struct memory_operand *memory = &window->steps[at].memory;

	*offset = state.values[memory->index] * memory->scale;
	return knows(&state, memory->index);
}

/* Returns the distance from one access to the next. `accesses` must not be 0. */
static uint64_t stride_bytes(const struct stride *stride, const uint64_t *registers)
{
	const uint64_t step =
		(uint64_t)stride->constant + (uint64_t)stride->factor * registers[stride->variable];

	return ((int64_t)step < 0 ? -step : step) / stride->accesses;
}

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
