/* The compiled BPF program, as bpf_engine.c declares it. */
	.section .rodata
	.balign 8
	.global charge_object, charge_object_end
	.hidden charge_object, charge_object_end
charge_object:
	.incbin "charge.bpf.o"
charge_object_end:

	.section .note.GNU-stack, "", %progbits

/* One object without these notes would turn branch protection off for the whole program. */
#if defined __CET__
#include <cet.h>
#elif defined __ARM_FEATURE_BTI_DEFAULT
	.section .note.gnu.property, "a"
	.balign 8
	.long 4, 16, 5 /* The sizes of the name and the property; NT_GNU_PROPERTY_TYPE_0. */
	.asciz "GNU"
	.long 0xc0000000, 4, 3, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC. */
#endif
