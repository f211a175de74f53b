/* x86-64 instructions, reduced to what they do to addresses. */
#ifndef STALLTOP_ESTIMATE_X86_INSTRUCTION_H
#define STALLTOP_ESTIMATE_X86_INSTRUCTION_H

#include "code.h"

/* Registers are numbered in their order in a sample: rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, and
 * then r8 to r15. */
#define REGISTER_COUNT 16
#define NO_REGISTER REGISTER_COUNT

enum insn_operation {
	OPERATION_OTHER,
	/* target = source */
	OPERATION_MOVE,
	OPERATION_MOVE_SIGNED,
	/* target = the address of `memory` */
	OPERATION_ADDRESS,
	/* target = target (operator) source */
	OPERATION_ADD,
	OPERATION_SUBTRACT,
	OPERATION_MULTIPLY,
	OPERATION_AND,
	OPERATION_OR,
	OPERATION_XOR,
	OPERATION_SHIFT_LEFT,
	OPERATION_SHIFT_RIGHT,
	OPERATION_SHIFT_SIGNED,
	/* These change no register that matters. */
	OPERATION_COMPARE,
	OPERATION_PAUSE,
	OPERATION_FENCE,  /* It waits for the stores before it. */
	OPERATION_BRANCH, /* Conditional, by `constant` bytes from its end. */
	OPERATION_JUMP,	  /* Unconditional, by the same distance. */
	OPERATION_LEAVE,  /* A call, a return or an indirect jump. */
};

enum insn_access {
	ACCESS_NONE,
	ACCESS_LOCAL,  /* The stack or a thread-local variable. */
	ACCESS_GLOBAL, /* At its displacement from the end of the instruction. */
	ACCESS_OPAQUE, /* Through a vector of addresses. */
	ACCESS_DATA,
};

struct memory_operand {
	int32_t displacement;
	uint8_t base, index, scale;
};

struct instruction {
	uint64_t address;
	int64_t constant; /* The source, if that is NO_REGISTER. */
	struct memory_operand memory;
	enum insn_operation operation;
	enum insn_access access;
	uint16_t written; /* A bit for each register. */
	uint8_t length;
	uint8_t target, source;
	uint8_t target_bits, source_bits;
	uint8_t access_bytes;
	bool loads; /* It does nothing but copy from memory to a register. */
	bool stores, atomic;
	bool prefetch;
	bool relative; /* `constant` is an address that moves with the code. */
	bool repeats;  /* A string instruction, which an interrupt can stop halfway. */
};

/* These return false and 0 if the instruction is invalid or lies outside the excerpt. */
bool instruction_decode(const struct code_bytes *excerpt, uint64_t address,
			struct instruction *out);
unsigned instruction_length(const struct code_bytes *excerpt, uint64_t address);

static inline uint64_t instruction_end(const struct instruction *instruction)
{
	return instruction->address + instruction->length;
}

/* Returns the target of a branch or a jump, and 0 for any other instruction. */
static inline uint64_t instruction_destination(const struct instruction *instruction)
{
	if (instruction->operation != OPERATION_BRANCH && instruction->operation != OPERATION_JUMP)
		return 0;
	return instruction_end(instruction) + (uint64_t)instruction->constant;
}

/* Returns whether execution can go on to the following instruction. */
static inline bool instruction_falls_through(const struct instruction *instruction)
{
	return instruction->operation != OPERATION_JUMP &&
	       instruction->operation != OPERATION_LEAVE;
}

/* Returns whether it accesses memory that another thread may use. */
static inline bool instruction_may_share(const struct instruction *instruction)
{
	return instruction->access == ACCESS_DATA || instruction->access == ACCESS_GLOBAL;
}

static inline bool instruction_writes(const struct instruction *instruction, unsigned number)
{
	return instruction->written >> number & 1;
}

#endif
