#include "stalltop/profile.h"

#include <stdarg.h>

void profile_add_note(struct profile *profile, struct arena *arena, const char *format, ...)
{
	va_list arguments;
	char note[640];

	va_start(arguments, format);
	vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	if (profile->note_count < PROFILE_MAX_NOTES)
		profile->notes[profile->note_count++] = arena_strdup(arena, note);
}

const char *profile_legend(enum profile_basis basis)
{
	static const char *const legends[] = {
		[PROFILE_TIME_ONLY] = "TIME is the share of all CPU time.",
		[PROFILE_MISSES] =
			"TIME is the share of all CPU time, and MISSES of all last-level "
			"cache misses.",
		[PROFILE_ESTIMATE] =
			"TIME is the share of all CPU time. ~MEMORY is an estimate, from "
			"timer samples, of how much of its own time the code waits for "
			"memory.",
	};

	return legends[basis];
}
