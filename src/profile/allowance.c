#include "allowance.h"

#include <stdlib.h>
#include <unistd.h>

#include "stalltop/file.h"
#include "stalltop/headroom.h"

/* Where memory is short is where a profile is wanted, and most programs need far less. */
#define ALWAYS_ALLOWED_BYTES (UINT64_C(64) << 20)

static uint64_t resident_bytes(void)
{
	char text[128];
	char *second;

	file_read(text, sizeof(text), "/proc/self/statm");
	if (strtoull(text, &second, 10) == 0)
		return 0;
	return strtoull(second, NULL, 10) * (uint64_t)getpagesize();
}

bool allowance_covers(uint64_t bytes)
{
	if (bytes > ALLOWANCE_MAX_BYTES)
		return false;

	const uint64_t used = resident_bytes();

	if (used + bytes <= ALWAYS_ALLOWED_BYTES)
		return true;
	return used + bytes <= ALLOWANCE_MAX_BYTES &&
	       used + bytes <= (used + headroom_find_evicting().bytes) / 2;
}
