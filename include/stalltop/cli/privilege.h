/* Privilege that the program must not be given. */
#ifndef STALLTOP_CLI_PRIVILEGE_H
#define STALLTOP_CLI_PRIVILEGE_H

#include "stalltop/base/error.h"

/* Fails if the program runs setuid or setgid: it would write any file and run any command for
 * whoever asked. File capabilities pass, since exec takes them from a launched command, but
 * those that override permissions are set aside. */
int privilege_check(struct error *err);

#endif
