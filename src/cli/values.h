/* How the value of each kind of option is read into its field. */
#ifndef STALLTOP_CLI_VALUES_H
#define STALLTOP_CLI_VALUES_H

#include "stalltop/cli/options.h"

#define ALL_CHOICES (~0U)

/* What the option takes: "a, b or c", or "1 to 9". Empty if it is neither. Bit n of `choices`
 * stands for choice n. The caller frees it. */
char *valid_values(const struct option_spec *option, unsigned choices);

option_setter set_flag;	   /* bool */
option_setter set_text;	   /* const char * */
option_setter set_count;   /* unsigned long, from `min` to `max` */
option_setter set_number;  /* double, from `min` to `max` */
option_setter set_choice;  /* An enum, by `choice` */
option_setter set_size;	   /* uint64_t, in bytes */
option_setter set_threads; /* enum view */
option_setter set_costs;   /* struct penalty_costs */

/* Each sets its part of a struct task_filter. */
option_setter set_pids, set_tasks, set_cgroup;

#endif
