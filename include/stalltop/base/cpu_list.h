/* Sets of CPUs as the kernel writes them: "0-3,8". */
#ifndef STALLTOP_BASE_CPU_LIST_H
#define STALLTOP_BASE_CPU_LIST_H

#include <sched.h>
#include <stdbool.h>

#include "stalltop/base/memory.h"

/* Reads as much of `text` as is a list. Returns whether the set has a member. */
bool cpu_list_parse(const char *text, cpu_set_t *set);
const char *cpu_list_format(struct arena *arena, const cpu_set_t *set);

#endif
