/* Decodes instructions with Zydis. */
#include "instruction.h"

#include <Zydis/Zydis.h>
#include <sys/param.h>

#include "../waits.h"

#define MODE ZYDIS_MACHINE_MODE_LONG_64

/* The bits of the general-purpose registers in asm/perf_regs.h. */
const uint64_t observer_register_mask = 0xff00ff;

static uint8_t register_number(ZydisRegister name)
{
	/* Zydis has the order of the encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi. */
	static const uint8_t numbers[REGISTER_COUNT] = { 0, 2, 3,  1,  7,  6,  4,  5,
							 8, 9, 10, 11, 12, 13, 14, 15 };
	const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(MODE, name);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return NO_REGISTER;
	return numbers[whole - ZYDIS_REGISTER_RAX];
}

static const uint8_t operations[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	[ZYDIS_MNEMONIC_MOV] = OPERATION_MOVE,
	[ZYDIS_MNEMONIC_MOVZX] = OPERATION_MOVE,
	[ZYDIS_MNEMONIC_MOVSX] = OPERATION_MOVE_SIGNED,
	[ZYDIS_MNEMONIC_MOVSXD] = OPERATION_MOVE_SIGNED,
	[ZYDIS_MNEMONIC_CDQE] = OPERATION_MOVE_SIGNED,
	[ZYDIS_MNEMONIC_LEA] = OPERATION_ADDRESS,
	[ZYDIS_MNEMONIC_ADD] = OPERATION_ADD,
	[ZYDIS_MNEMONIC_INC] = OPERATION_ADD,
	[ZYDIS_MNEMONIC_SUB] = OPERATION_SUBTRACT,
	[ZYDIS_MNEMONIC_DEC] = OPERATION_SUBTRACT,
	[ZYDIS_MNEMONIC_IMUL] = OPERATION_MULTIPLY,
	[ZYDIS_MNEMONIC_AND] = OPERATION_AND,
	[ZYDIS_MNEMONIC_OR] = OPERATION_OR,
	[ZYDIS_MNEMONIC_XOR] = OPERATION_XOR,
	[ZYDIS_MNEMONIC_SHL] = OPERATION_SHIFT_LEFT,
	[ZYDIS_MNEMONIC_SHR] = OPERATION_SHIFT_RIGHT,
	[ZYDIS_MNEMONIC_SAR] = OPERATION_SHIFT_SIGNED,
	[ZYDIS_MNEMONIC_CMP] = OPERATION_COMPARE,
	[ZYDIS_MNEMONIC_TEST] = OPERATION_COMPARE,
	[ZYDIS_MNEMONIC_PAUSE] = OPERATION_PAUSE,
	[ZYDIS_MNEMONIC_TPAUSE] = OPERATION_PAUSE,
	[ZYDIS_MNEMONIC_UMWAIT] = OPERATION_PAUSE,
	[ZYDIS_MNEMONIC_MWAITX] = OPERATION_PAUSE,
	[ZYDIS_MNEMONIC_MFENCE] = OPERATION_FENCE,
	[ZYDIS_MNEMONIC_JMP] = OPERATION_JUMP,
	[ZYDIS_MNEMONIC_CALL] = OPERATION_LEAVE,
	[ZYDIS_MNEMONIC_RET] = OPERATION_LEAVE,
	[ZYDIS_MNEMONIC_SYSCALL] = OPERATION_LEAVE,
	[ZYDIS_MNEMONIC_INT3] = OPERATION_LEAVE,
	[ZYDIS_MNEMONIC_UD2] = OPERATION_LEAVE,
};

static enum insn_operation operation_of(const ZydisDecodedInstruction *decoded)
{
	if (decoded->meta.category == ZYDIS_CATEGORY_COND_BR)
		return OPERATION_BRANCH;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_IMUL && decoded->operand_count_visible != 2)
		return OPERATION_OTHER;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_JMP && !decoded->raw.imm[0].is_relative)
		return OPERATION_LEAVE;
	return operations[decoded->mnemonic];
}

static void note_memory(struct instruction *out, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	const bool global = memory->base == ZYDIS_REGISTER_RIP;
	const bool per_thread =
		memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS;
	const bool stack = memory->base == ZYDIS_REGISTER_RSP && !memory->index;

	if (out->access == ACCESS_DATA)
		return;
	out->memory = (struct memory_operand){
		.displacement = (int32_t)memory->disp.value,
		.base = register_number(memory->base),
		.index = register_number(memory->index),
		.scale = memory->scale,
	};
	if (memory->type == ZYDIS_MEMOP_TYPE_AGEN) {
		if (global) {
			out->operation = OPERATION_MOVE;
			out->relative = true;
			out->constant = (int64_t)instruction_end(out) + memory->disp.value;
		}
	} else if (memory->type == ZYDIS_MEMOP_TYPE_VSIB) {
		out->access = ACCESS_OPAQUE;
	} else if (per_thread || stack) {
		out->access = ACCESS_LOCAL;
	} else {
		out->access = global ? ACCESS_GLOBAL : ACCESS_DATA;
	}
	out->access_bytes = (uint8_t)MIN(operand->size / 8, LINE_BYTES);
	out->stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

/* Arithmetic is followed only where it sets a whole register from a register or a constant. */
static void note_arithmetic(struct instruction *out, const ZydisDecodedOperand *operands)
{
	const ZydisDecodedOperand *source = &operands[1];

	if (operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[0].size >= 32)
		out->target = register_number(operands[0].reg.value);
	out->target_bits = operands[0].size;
	out->source_bits = 64;

	if (out->target == NO_REGISTER || out->access != ACCESS_NONE) {
		out->operation = OPERATION_OTHER;
	} else if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		out->constant = source->imm.value.s;
	} else if (source->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		const ZydisRegister name = source->reg.value;

		out->source = register_number(name);
		out->source_bits = out->source == NO_REGISTER ? 64 : source->size;
		if (name == ZYDIS_REGISTER_RFLAGS) /* inc and dec */
			out->constant = 1;
		else if (out->source == NO_REGISTER ||
			 (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH))
			out->operation = OPERATION_OTHER;
	}
}

bool instruction_decode(const struct code_bytes *excerpt, uint64_t address, struct instruction *out)
{
	const size_t offset = address - excerpt->start;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	*out = (struct instruction){ .address = address,
				     .target = NO_REGISTER,
				     .source = NO_REGISTER };
	ZydisDecoderInit(&decoder, MODE, ZYDIS_STACK_WIDTH_64);
	if (offset >= excerpt->length ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, excerpt->bytes + offset,
					       excerpt->length - offset, &decoded, operands)))
		return false;

	out->length = decoded.length;
	out->operation = operation_of(&decoded);
	out->prefetch = decoded.meta.category == ZYDIS_CATEGORY_PREFETCH;
	out->repeats = decoded.attributes &
		       (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
	if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP)
		return true;
	for (size_t i = 0; i < decoded.operand_count; i++) {
		if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			note_memory(out, &operands[i]);
		else if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
			 (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			out->written |= (uint16_t)(1U << register_number(operands[i].reg.value));
	}
	out->loads = out->access != ACCESS_NONE && !out->stores &&
		     (out->operation == OPERATION_MOVE || out->operation == OPERATION_MOVE_SIGNED);
	/* An exchange with memory is atomic without the prefix. */
	out->atomic = out->stores && (decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK ||
				      decoded.mnemonic == ZYDIS_MNEMONIC_XCHG);
	/* The JVM and GCC write a fence as an atomic operation on the stack, which is faster. */
	if (out->atomic && out->access == ACCESS_LOCAL)
		out->operation = OPERATION_FENCE;
	if (out->operation == OPERATION_BRANCH || out->operation == OPERATION_JUMP)
		out->constant = decoded.raw.imm[0].value.s;
	else if (out->operation != OPERATION_OTHER && out->operation < OPERATION_COMPARE)
		note_arithmetic(out, operands);
	return true;
}

unsigned instruction_length(const struct code_bytes *excerpt, uint64_t address)
{
	const size_t offset = address - excerpt->start;
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, MODE, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (offset >= excerpt->length ||
	    ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, excerpt->bytes + offset,
						      excerpt->length - offset, &decoded)))
		return 0;
	return decoded.length;
}
