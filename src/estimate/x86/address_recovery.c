/* Walks a window of instructions backwards, undoing what can be undone, and then forwards,
 * computing the lost registers from those that survived. */
#include "address_recovery.h"

#include <string.h>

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

uint64_t operand_address(const struct memory_operand *memory, const uint64_t *registers)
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

bool recover_address(const struct insn_window *window, size_t at, const uint64_t *registers,
		     uint64_t *address)
{
	return recover(window, at, &window->steps[at].memory, registers, address);
}

bool recover_array_base(const struct insn_window *window, size_t at, const uint64_t *registers,
			uint64_t *address)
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

bool recover_address_ahead(const struct insn_window *window, const uint64_t *registers,
			   uint64_t *address)
{
	const struct register_state state = run_to(window, window->count - 1, registers);

	return address_in(&state, &window->steps[window->count - 1].memory, address);
}

bool recover_next_offset(const struct insn_window *window, size_t at, const uint64_t *registers,
			 uint64_t *offset)
{
	const struct register_state state = run_to(window, at, registers);
	const struct memory_operand *memory = &window->steps[at].memory;

	*offset = state.values[memory->index] * memory->scale;
	return knows(&state, memory->index);
}
