/* The compiled BPF program, as tracer.c declares it. */
	.section .rodata
	.balign 8
	.global charge_object, charge_object_end
	.hidden charge_object, charge_object_end
charge_object:
	.incbin "charge.bpf.o"
charge_object_end:

	.section .note.GNU-stack, "", %progbits
