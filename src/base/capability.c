/* Lowers and raises the calling thread's effective capabilities. */
#include "stalltop/base/capability.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OVER_FILES                                                \
	(CAP_TO_MASK(CAP_CHOWN) | CAP_TO_MASK(CAP_DAC_OVERRIDE) | \
	 CAP_TO_MASK(CAP_DAC_READ_SEARCH) | CAP_TO_MASK(CAP_FOWNER) | CAP_TO_MASK(CAP_FSETID))

static uint32_t aside;

/* Returns which of OVER_FILES were in effect before, or -1. They are all in the first word, so two
 * system calls do what would otherwise take libcap. */
static int64_t change_effective(uint32_t raised, uint32_t lowered)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, words) < 0)
		return -1;

	const uint32_t before = words[0].effective;

	words[0].effective = (before | raised) & ~lowered;
	if (words[0].effective != before && syscall(SYS_capset, &header, words) < 0)
		return -1;
	return before & OVER_FILES;
}

bool capability_set_aside(void)
{
	if (!getauxval(AT_SECURE) || geteuid() == 0)
		return true;

	const int64_t held = change_effective(0, OVER_FILES);

	aside = held > 0 ? (uint32_t)held : 0;
	return held >= 0;
}

void capability_borrow(void)
{
	if (aside)
		change_effective(aside, 0);
}

void capability_return(void)
{
	const int cause = errno;

	if (aside)
		change_effective(0, aside);
	errno = cause;
}
