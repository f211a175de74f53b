/* Why the kernel was running when a sample interrupted it: its control path. */
#ifndef STALLTOP_SAMPLING_KERNEL_PATH_H
#define STALLTOP_SAMPLING_KERNEL_PATH_H

enum kernel_path_kind {
	PATH_UNKNOWN, /* There is no call chain, or no symbols to read it with. */
	PATH_USER,    /* It interrupted user code. In the kernel, its path would have been known. */
	PATH_OTHER,   /* An interrupt, a kernel thread or a KVM guest. */
	PATH_FAULT,
	PATH_MAPPING, /* A call that maps or unmaps memory. */
	PATH_FUTEX,
	PATH_SYSCALL, /* Any other call. */
};

struct kernel_path {
	enum kernel_path_kind kind;
	/* The call, as strace names it, or the kind of fault: "anonymous", "cow", "file", "swap" or
	 * "numa". NULL if that is not known. It is clean text, and is never freed. */
	const char *name;
};

#endif
