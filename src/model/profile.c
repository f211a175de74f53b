/* Copying a profile, and its legend. */
#include "stalltop/model/profile.h"

struct profile *profile_copy(const struct profile *profile, struct arena *arena)
{
	struct profile *copy = arena_copy(arena, profile, sizeof(*copy));
	struct profile_function *functions =
		arena_copy(arena, profile->functions, profile->function_count * sizeof(*functions));

	for (size_t i = 0; i < profile->function_count; i++) {
		struct profile_function *function = &functions[i];
		struct profile_line *lines =
			arena_copy(arena, function->lines, function->line_count * sizeof(*lines));

		for (size_t line = 0; line < function->line_count; line++)
			lines[line].file = arena_strdup(arena, lines[line].file);
		function->name = arena_strdup(arena, function->name);
		function->object = arena_strdup(arena, function->object);
		function->lines = lines;
	}
	copy->functions = functions;
	copy->notes = (struct notes){ 0 };
	notes_add_all(&copy->notes, arena, &profile->notes);
	return copy;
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
			"timer samples, of how much of its own time the code stalls on "
			"cache misses.",
	};

	return legends[basis];
}
