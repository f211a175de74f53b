/* The outcome of one of the doctor's checks. */
#ifndef STALLTOP_CMD_DOCTOR_FINDING_H
#define STALLTOP_CMD_DOCTOR_FINDING_H

#include "stalltop/base/memory.h"

enum finding_status {
	FINDING_INFO, /* Neither good nor bad. */
	FINDING_OK,
	FINDING_LIMITED,
	FINDING_MISSING,
	FINDING_UNTESTED, /* Something that another finding reports stood in the way. */
};

/* Any one of a finding's fixes is enough. */
struct fix {
	char *advice;
	char *command; /* Or a setting, to be copied as it stands. May be NULL. */
};

struct finding {
	const char *id, *title;
	enum finding_status status;
	char *detail;
	struct fix *fixes;
	size_t fix_count;
};

/* Adds to the end of the detail. */
void finding_say(struct finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);
void finding_fix(struct finding *finding, const char *advice, const char *command); /* Copies. */
void finding_free(struct finding *finding);

const char *finding_status_name(enum finding_status status);

#endif
