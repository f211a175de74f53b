/* Definitions that the headers of Linux 4.18 lack. The running kernel may be newer or older than
 * the headers, so each user of these has a fallback. */
#ifndef STALLTOP_BASE_KERNEL_H
#define STALLTOP_BASE_KERNEL_H

#include <linux/capability.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

/* Since Linux 5.1, a new call has one number on every architecture but Alpha and MIPS. */
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424 /* 5.1 */
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434 /* 5.3 */
#endif
#ifndef SYS_openat2
#define SYS_openat2 437 /* 5.6 */
#endif

#if __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#else
struct open_how {
	uint64_t flags, mode, resolve;
};
#define RESOLVE_NO_MAGICLINKS 0x02
#define RESOLVE_NO_SYMLINKS 0x04
#define RESOLVE_IN_ROOT 0x10
#endif
#ifndef RESOLVE_CACHED
#define RESOLVE_CACHED 0x20
#endif

#ifndef CAP_PERFMON
#define CAP_PERFMON 38 /* 5.8 */
#endif
#ifndef CAP_BPF
#define CAP_BPF 39 /* 5.8 */
#endif

/* From 5.13, as an enumerator, which the preprocessor cannot look for. */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11

/* Sets the bit that 5.13 named inherit_thread. Older kernels answer EINVAL. */
static inline void perf_attr_inherit_threads_only(struct perf_event_attr *attr)
{
	struct {
		uint64_t before : 35, inherit_thread : 1, after : 28;
	} flags;
	char *const place = (char *)attr + offsetof(struct perf_event_attr, read_format) +
			    sizeof(attr->read_format);

	memcpy(&flags, place, sizeof(flags));
	flags.inherit_thread = 1;
	memcpy(place, &flags, sizeof(flags));
}

#endif
