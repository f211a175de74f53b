/* An event that a user defined, parsed but not yet resolved. perf/ resolves it for a machine. */
#ifndef STALLTOP_MODEL_USER_EVENT_H
#define STALLTOP_MODEL_USER_EVENT_H

#include "stalltop/base/text.h"
#include "stalltop/model/event.h"

#define USER_EVENT_MAX_NAME 64
#define USER_EVENT_UNNAMED "count_of_" /* Starts the name made up for an event of -e. */
#define SPEC_MAX_BYTES 255
#define SPEC_MAX_TERMS 16

enum spec_form {
	SPEC_CODE,	/* A generic name, rNNNN or type=N config=N. */
	SPEC_NAME,	/* An event of a CPU's file, or of sysfs. */
	SPEC_PMU,	/* pmu/term=N,term/ */
	SPEC_TRACEPOINT /* system:name */
};

struct spec_term {
	const char *name; /* Letters, digits and "_-.", with no dot first: safe in a path. */
	uint64_t value;	  /* 1 if it is bare. */
	bool bare;	  /* A flag, or the name of an event. */
};

struct user_event {
	const char *name;
	const char *label;  /* For messages: its term name=, its name, or for -e its text. */
	const char *origin; /* "config.ini:12" */
	/* Its name ends with a hash of the definition, because a recording and a configuration may
	 * define one name differently. Its code is set only for SPEC_CODE. */
	struct event event;
	enum spec_form form;
	const char *pmu; /* Or a tracepoint's system. As safe as a term's name. */
	struct spec_term terms[SPEC_MAX_TERMS]; /* A name is the only term. */
	size_t term_count;
	/* For SPEC_NAME: whether some CPU's file has it, and if not, the nearest that is known. */
	bool ours;
	struct suggestion nearest;
};

#endif
