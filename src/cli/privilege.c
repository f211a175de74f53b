/* Refuses to run setuid or setgid. */
#include "stalltop/cli/privilege.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/capability.h"

static int refuse_bits(struct error *err)
{
	return error_set(err, -EPERM,
			 "refusing to run %s; clear the bit with 'chmod ug-s', then use sudo or "
			 "'setcap cap_perfmon+ep'",
			 getuid() != geteuid() ? "setuid" : "setgid");
}

int privilege_check(struct error *err)
{
	if (getuid() != geteuid() || getgid() != getegid())
		return refuse_bits(err);
	if (!capability_set_aside())
		return error_set(err, -errno, "cannot lower the program's file capabilities: %s",
				 strerror(errno));
	return 0;
}
