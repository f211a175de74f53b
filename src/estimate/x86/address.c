/* Recovers the data address of a sample from the registers as they were some instructions later. It
 * undoes those instructions where it can, and recomputes lost registers from the rest. */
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

/* Returns what is known of the registers before a step, from what is known after it. */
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

/* Returns the result of an operation from OPERATION_ADD to OPERATION_SHIFT_SIGNED. */
static uint64_t calculate(const struct instruction *step, uint64_t old, uint64_t source)
{
	const unsigned bits = step->target_bits;

	switch (step->operation) {
	case OPERATION_ADD:
		return old + source;
	case OPERATION_SUBTRACT:
		return old - source;
	case OPERATION_MULTIPLY:
		return old * source;
	case OPERATION_AND:
		return old & source;
	case OPERATION_OR:
		return old | source;
	case OPERATION_XOR:
		return old ^ source;
	case OPERATION_SHIFT_LEFT:
		return old << source % bits;
	case OPERATION_SHIFT_RIGHT:
		return zero_extend(old, bits) >> source % bits;
	default:
		return (uint64_t)((int64_t)sign_extend(old, bits) >> source % bits);
	}
}

/* Computes what a step writes to its target. Returns false if an input is unknown. */
static bool compute(const struct instruction *step, const struct register_state *state,
		    uint64_t *result)
{
	const uint64_t source = source_value(step, state);

	if (step->operation == OPERATION_ADDRESS)
		return address_in(state, &step->memory, result);
	if (step->operation == OPERATION_MOVE)
		*result = zero_extend(source, step->source_bits);
	else if (step->operation == OPERATION_MOVE_SIGNED)
		*result = sign_extend(source, step->source_bits);
	else if (step->operation != OPERATION_OTHER && knows(state, step->target))
		*result = calculate(step, state->values[step->target], source);
	else
		return false;
	return knows(state, step->source);
}

/* Adds to `after` whatever follows from running the step on `before`. */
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

/* Finds the address that `memory` had at the blamed instruction. Returns false if a register that
 * it needs is lost. */
static bool recover(const struct sample_site *site, const struct memory_operand *memory,
		    const uint64_t *registers, uint64_t *address)
{
	const struct insn_window *window = &site->behind;
	const size_t at = site->blamed;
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

/* Returns the registers after the steps before `at` have run, starting from those of the sample. */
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

static struct observation blame(uint64_t ip, enum evidence evidence)
{
	return (struct observation){ .ip = ip, .stream = ip, .evidence = evidence };
}

/* Sets the address and its region. Returns false if it is not mapped. */
static bool locate(struct observation *seen, uint64_t address, struct maps *maps)
{
	const struct mapping *mapping = maps_find(maps, address);

	if (!mapping)
		return false;
	seen->space = mapping->space;
	seen->shared = mapping->shared;
	seen->address = address - mapping->origin;
	seen->region_start = mapping->region_start - mapping->origin;
	seen->region_end = mapping->region_end - mapping->origin;
	return true;
}

/* Finds the offset in its array that the blamed load will use next. It follows the loop back to the
 * load if that path is known, and otherwise repeats the path that led to the sample. */
static bool next_offset(const struct sample_site *site, const uint64_t *registers, uint64_t *offset)
{
	const struct instruction *load = &site->behind.steps[site->blamed];
	const struct insn_window *ahead = &site->ahead;
	const bool loops = ahead->count && ahead->steps[ahead->count - 1].address == load->address;
	const struct register_state state = loops ? run_to(ahead, ahead->count - 1, registers)
						  : run_to(&site->behind, site->blamed, registers);

	*offset = state.values[load->memory.index] * load->memory.scale;
	return knows(&state, load->memory.index);
}

/* Handles a load whose address cannot be recovered. If it chases pointers, its next address is as
 * scattered as its last. If only the index is lost, the base tells which mapping it read. */
static void guess(struct observation *seen, const struct sample_site *site,
		  const uint64_t *registers, struct maps *maps)
{
	const struct memory_operand *memory = &site->behind.steps[site->blamed].memory;
	struct memory_operand base = *memory;
	uint64_t table, offset;

	base.index = NO_REGISTER;
	if (memory->index == NO_REGISTER || !recover(site, &base, registers, &table) ||
	    !locate(seen, table, maps)) {
		if (locate(seen, operand_address(memory, registers), maps))
			seen->evidence = EVIDENCE_SUCCESSOR;
	} else if (next_offset(site, registers, &offset) &&
		   seen->address + offset >= seen->region_start &&
		   seen->address + offset < seen->region_end) {
		seen->address += offset;
		seen->evidence = EVIDENCE_SUCCESSOR;
	}
}

static void note_access(struct observation *seen, const struct instruction *blamed)
{
	seen->access_bytes = blamed->prefetch || blamed->repeats ? 0 : blamed->access_bytes;
	seen->writes = blamed->stores;
	seen->atomic = blamed->atomic;
}

static struct observation observe_blamed(const struct sample_site *site,
					 const struct sample *sample, struct maps *maps)
{
	if (!site || !site->behind.count)
		return blame(sample->ip, site ? EVIDENCE_NONE : EVIDENCE_LOST);

	const struct instruction *blamed = &site->behind.steps[site->blamed];
	const struct stride *stride = &site->stride;
	const bool far = blamed->access == ACCESS_DATA || blamed->access == ACCESS_OPAQUE;
	struct observation seen = blame(blamed->address, far ? EVIDENCE_LOST : EVIDENCE_NONE);
	uint64_t address;

	if (blamed->access == ACCESS_GLOBAL &&
	    locate(&seen, instruction_end(blamed) + (uint64_t)(int64_t)blamed->memory.displacement,
		   maps))
		note_access(&seen, blamed);
	if (blamed->access != ACCESS_DATA)
		return seen;
	seen.prefetch = blamed->prefetch;
	if (stride->accesses) {
		const uint64_t step =
			(uint64_t)stride->constant +
			(uint64_t)stride->factor * sample->registers[stride->variable];

		seen.stream = stride->stream;
		seen.stride_bytes = ((int64_t)step < 0 ? -step : step) / stride->accesses;
	}
	/* A repeated string instruction goes through its data line by line. */
	if (blamed->repeats)
		seen.stride_bytes = LINE_BYTES;
	if (!recover(site, &blamed->memory, sample->registers, &address))
		guess(&seen, site, sample->registers, maps);
	else if (locate(&seen, address, maps))
		seen.evidence = EVIDENCE_EXACT;
	if (seen.evidence == EVIDENCE_EXACT)
		note_access(&seen, blamed);
	return seen;
}

size_t site_observe(const struct sample_site *site, const struct sample *sample, struct maps *maps,
		    struct observation seen[2])
{
	seen[0] = observe_blamed(site, sample, maps);
	if (!site)
		return 1;
	seen[0].in_spin_loop = site->spin != SPIN_NONE;
	seen[0].sample.cause = site->spin == SPIN_WAITING ? CAUSE_SPIN : CAUSE_NONE;
	if (!site->ahead.count)
		return 1;

	const size_t last = site->ahead.count - 1;
	const struct register_state state = run_to(&site->ahead, last, sample->registers);
	uint64_t address;

	if (!address_in(&state, &site->ahead.steps[last].memory, &address))
		return 1;
	seen[1] = blame(site->ahead.steps[last].address, EVIDENCE_LOOKAHEAD);
	if (!locate(&seen[1], address, maps))
		return 1;

	/* One visit to an object must not look like two, which would make it seem hot. */
	const bool same_object =
		observation_has_address(&seen[0]) && seen[1].space == seen[0].space &&
		seen[1].address - seen[0].address + OBJECT_BYTES < 2 * OBJECT_BYTES;

	return same_object ? 1 : 2;
}
