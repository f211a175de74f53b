/* Disassembles the code around a sample, and allows for skid to find the instruction to blame. */
#include "site.h"

#define LISTING_MAX 112
#define LISTING_BEFORE 48
/* How many quick instructions can retire along with the one that waited. */
#define MAX_SKID 2
/* How many instructions may lie between a fence and the store that it waits for. */
#define MAX_FENCE_DISTANCE 4
#define MAX_SPIN_LOOP 12

/* The instructions around a sample, in the order of their addresses. */
struct disassembly {
	struct instruction items[LISTING_MAX];
	size_t count;
	size_t ip; /* The index of the one at the sample's address. */
};

/* x86 cannot be decoded backwards, but decoding from a wrong start resynchronises within a few
 * instructions. Returns the earliest start from which decoding arrives exactly at `ip`. */
static uint64_t find_start(const struct code_bytes *excerpt, uint64_t ip)
{
	const size_t end = ip - excerpt->start;
	bool tried[CODE_RADIUS] = { false };

	for (size_t first = 0; first < end; first++) {
		size_t offsets[CODE_RADIUS];
		size_t count = 0, at = first;

		while (at < end && !tried[at]) {
			tried[at] = true;
			offsets[count++] = at;
			at += instruction_length(excerpt, excerpt->start + at);
		}
		if (at == end)
			return excerpt->start +
			       offsets[count > LISTING_BEFORE ? count - LISTING_BEFORE : 0];
	}
	return ip;
}

static void disassemble(struct disassembly *listing, const struct code_bytes *excerpt, uint64_t ip)
{
	uint64_t address = find_start(excerpt, ip);

	listing->count = listing->ip = 0;
	while (listing->count < LISTING_MAX &&
	       instruction_decode(excerpt, address, &listing->items[listing->count])) {
		address = instruction_end(&listing->items[listing->count++]);
		if (address == ip)
			listing->ip = listing->count;
	}
}

static bool is_destination(const struct disassembly *listing, size_t at)
{
	for (size_t i = 0; i < listing->count; i++)
		if (instruction_destination(&listing->items[i]) == listing->items[at].address)
			return true;
	return false;
}

static bool is_quick(const struct instruction *instruction)
{
	return instruction->operation != OPERATION_OTHER &&
	       instruction->operation != OPERATION_MULTIPLY &&
	       instruction->operation != OPERATION_PAUSE &&
	       instruction->operation != OPERATION_FENCE && instruction->access == ACCESS_NONE &&
	       instruction_falls_through(instruction);
}

/* Returns the store that a fence waited for, or else the fence. */
static size_t find_fenced(const struct disassembly *listing, size_t fence)
{
	for (size_t at = fence; at-- > 0 && fence - at <= MAX_FENCE_DISTANCE &&
				instruction_falls_through(&listing->items[at]);)
		if (listing->items[at].stores && instruction_may_share(&listing->items[at]))
			return at;
	return fence;
}

/* Returns the instruction that held up `last`: itself, or an access or PAUSE shortly before it. */
static size_t find_blamed(const struct disassembly *listing, size_t last)
{
	size_t at = last;

	while (at > 0 && last - at < MAX_SKID && is_quick(&listing->items[at]) &&
	       !is_destination(listing, at))
		at--;

	const struct instruction *found = &listing->items[at];

	if (found->operation == OPERATION_FENCE)
		return find_fenced(listing, at);
	if (found->operation == OPERATION_PAUSE)
		return at;
	return instruction_may_share(found) && instruction_falls_through(found) ? at : last;
}

/* Finds the instruction that ran just before the sample. Returns false if there is none. */
static bool find_last_run(const struct disassembly *listing, uint64_t ip, size_t *last)
{
	const struct instruction *items = listing->items;
	const bool falls_in = listing->ip > 0 && instruction_falls_through(&items[listing->ip - 1]);

	*last = listing->ip - 1;
	if (falls_in && (items[*last].access == ACCESS_DATA || items[*last].atomic ||
			 items[*last].operation == OPERATION_PAUSE))
		return true;
	/* A compare is fused with its branch, so the sample lands at the branch's destination. */
	for (size_t i = 1; i < listing->count; i++) {
		if (instruction_destination(&items[i]) == ip &&
		    items[i - 1].operation == OPERATION_COMPARE &&
		    instruction_may_share(&items[i - 1])) {
			*last = i;
			return true;
		}
	}
	return falls_in;
}

struct loop {
	const struct instruction *first, *last;
	unsigned written;
};

/* Finds the loop around `listing[at]`, which ends at the first branch back to it or before it. */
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

/* Adds what an iteration does to one register. Returns false if that varies between iterations. */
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

/* Counts the accesses of one iteration. Reading an element and writing it back counts as one. */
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

/* Returns the stride of `listing[at]`. It is zeroed unless a simple loop sweeps that address. */
static struct stride loop_stride(const struct instruction *listing, size_t count, size_t at)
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

/* Returns whether a loop only reads memory and tests it, with nothing carried to its next round. */
static bool only_polls(const struct loop *loop)
{
	unsigned carried = loop->written & ~(1U << NO_REGISTER);
	bool reads = false;

	for (const struct instruction *at = loop->first; at <= loop->last; at++) {
		const bool tests =
			at->operation == OPERATION_COMPARE || instruction_destination(at);

		if ((!tests && !at->loads) ||
		    (at->access != ACCESS_NONE &&
		     (carried >> at->memory.base | carried >> at->memory.index) & 1))
			return false;
		reads |= instruction_may_share(at);
		carried &= ~(unsigned)at->written;
	}
	return reads;
}

static enum site_spin find_spin(const struct disassembly *listing, const struct insn_window *behind,
				size_t blamed)
{
	const struct instruction *slow = behind->count > 0 ? &behind->steps[blamed] : NULL;
	struct loop loop;

	if (listing->ip == listing->count || (slow && slow->atomic))
		return SPIN_NONE;
	if (listing->items[listing->ip].operation == OPERATION_PAUSE ||
	    (slow && slow->operation == OPERATION_PAUSE))
		return SPIN_WAITING;
	if (!find_loop(listing->items, listing->count, listing->ip, &loop) ||
	    loop.last - loop.first >= MAX_SPIN_LOOP)
		return SPIN_NONE;
	for (const struct instruction *at = loop.first; at <= loop.last; at++)
		if (at->operation == OPERATION_PAUSE)
			return SPIN_LOOP;
	return only_polls(&loop) ? SPIN_WAITING : SPIN_NONE;
}

/* The window reaches back only as far as there is a single path to the sample. */
static void look_behind(struct sample_site *site, const struct disassembly *listing, size_t last)
{
	const size_t blamed = find_blamed(listing, last);
	struct insn_window *window = &site->behind;
	size_t first = blamed;

	for (size_t steps = last - blamed + 1;
	     first > 0 && steps < WINDOW_MAX && !is_destination(listing, first) &&
	     instruction_falls_through(&listing->items[first - 1]);)
		steps += listing->items[--first].written != 0;
	for (size_t i = first; i <= last; i++) {
		if (i == blamed)
			site->blamed = window->count;
		if (i == blamed || listing->items[i].written)
			window->steps[window->count++] = listing->items[i];
	}
	if (listing->items[blamed].access == ACCESS_DATA)
		site->stride = loop_stride(listing->items, listing->count, blamed);
}

/* Returns the index of the likely next instruction, or `listing->count`. Backward branches count as
 * taken, since they close loops. Forward ones are mostly checks that seldom fail. */
static size_t likely_next(const struct disassembly *listing, size_t at)
{
	const struct instruction *step = &listing->items[at];
	size_t next = 0;

	if (instruction_falls_through(step) &&
	    (step->operation != OPERATION_BRANCH || step->constant >= 0))
		return at + 1;
	while (next < listing->count &&
	       listing->items[next].address != instruction_destination(step))
		next++;
	return next;
}

/* Follows the likely path from the sample to a load that overwrites its own address. */
static void look_ahead(struct insn_window *ahead, const struct disassembly *listing)
{
	for (size_t at = listing->ip, steps = 0, walked = 0;
	     walked < LISTING_MAX && at < listing->count && steps < WINDOW_MAX;
	     walked++, at = likely_next(listing, at)) {
		const struct instruction *step = &listing->items[at];

		if (step->written)
			ahead->steps[steps++] = *step;
		if (step->access == ACCESS_DATA && (instruction_writes(step, step->memory.base) ||
						    instruction_writes(step, step->memory.index))) {
			ahead->count = steps;
			return;
		}
	}
}

void site_decode(struct sample_site *site, const struct code_bytes *excerpt, uint64_t ip)
{
	struct disassembly listing;
	size_t last;

	*site = (struct sample_site){ 0 };
	disassemble(&listing, excerpt, ip);
	if (listing.ip < listing.count && listing.items[listing.ip].repeats) {
		/* The string instruction was interrupted halfway, so its registers are current. */
		site->behind =
			(struct insn_window){ .steps = { listing.items[listing.ip] }, .count = 1 };
		site->behind.steps[0].written = 0;
		return;
	}
	if (find_last_run(&listing, ip, &last))
		look_behind(site, &listing, last);
	look_ahead(&site->ahead, &listing);
	site->spin = find_spin(&listing, &site->behind, site->blamed);
}
