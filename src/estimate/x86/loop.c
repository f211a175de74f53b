/* Finds the loop around an access, and adds up what one iteration does to its registers. */
#include "loop.h"

struct loop {
	const struct instruction *first, *last;
	unsigned written;
};

/* The first branch that comes back to the instruction or before it closes its loop. */
static bool find_loop(const struct instruction *listing, size_t count, size_t at, struct loop *loop)
{
	for (size_t i = at; i < count; i++) {
		const uint64_t destination = instruction_destination(&listing[i]);

		if (destination >= listing[0].address && destination <= listing[at].address) {
			*loop = (struct loop){ .first = &listing[i], .last = &listing[i] };
			loop->written = loop->first->written;
			while (loop->first->address > destination)
				loop->written |= (--loop->first)->written;
			return true;
		}
		if (!instruction_falls_through(&listing[i]))
			break;
	}
	return false;
}

/* Adds what an iteration does to one register. Returns false unless that is always the same. */
static bool add_steps(const struct loop *loop, unsigned number, int64_t scale,
		      struct stride *stride)
{
	for (const struct instruction *at = loop->first; at <= loop->last; at++) {
		const int64_t factor = at->operation == OPERATION_SUBTRACT ? -scale : scale;

		if (!instruction_writes(at, number))
			continue;
		if (at->operation == OPERATION_ADDRESS && at->memory.base == number &&
		    at->memory.index == NO_REGISTER) {
			stride->constant += scale * at->memory.displacement;
			continue;
		}
		if (at->operation != OPERATION_ADD && at->operation != OPERATION_SUBTRACT)
			return false;
		if (at->source == NO_REGISTER) {
			stride->constant += factor * at->constant;
			continue;
		}
		if ((loop->written >> at->source & 1) ||
		    (stride->factor && stride->variable != at->source))
			return false;
		stride->variable = at->source;
		stride->factor += factor;
	}
	return true;
}

static bool same_registers(const struct instruction *instruction,
			   const struct memory_operand *memory)
{
	return instruction->access == ACCESS_DATA && instruction->memory.base == memory->base &&
	       instruction->memory.index == memory->index;
}

/* Reading an element and writing it back is one access. */
static void count_accesses(const struct loop *loop, const struct memory_operand *memory,
			   struct stride *stride)
{
	for (const struct instruction *at = loop->first; at <= loop->last; at++) {
		const struct instruction *same = loop->first;

		if (!same_registers(at, memory))
			continue;
		while (!same_registers(same, memory) ||
		       same->memory.displacement != at->memory.displacement)
			same++;
		if (same == at && stride->accesses++ == 0)
			stride->stream = at->address;
	}
}

struct stride loop_stride(const struct instruction *listing, size_t count, size_t at)
{
	const struct memory_operand *memory = &listing[at].memory;
	struct stride stride = { 0 };
	struct loop loop;

	if (!find_loop(listing, count, at, &loop) || !add_steps(&loop, memory->base, 1, &stride) ||
	    !add_steps(&loop, memory->index, memory->scale, &stride) ||
	    (!stride.constant && !stride.factor))
		return (struct stride){ 0 };
	count_accesses(&loop, memory, &stride);
	return stride;
}
