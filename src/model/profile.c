/* Copying a profile, and its legend. */
#include "stalltop/model/profile.h"

static struct profile_function copy_function(struct profile_function function, struct arena *arena)
{
	struct profile_line *lines = arena_alloc(arena, function.line_count * sizeof(*lines));

	for (size_t i = 0; i < function.line_count; i++) {
		lines[i] = function.lines[i];
		lines[i].file = arena_strdup(arena, lines[i].file);
	}
	function.name = arena_strdup(arena, function.name);
	function.object = arena_strdup(arena, function.object);
	function.lines = lines;
	return function;
}

struct profile *profile_copy(const struct profile *profile, struct arena *arena)
{
	struct profile *copy = arena_alloc(arena, sizeof(*copy));
	struct profile_function *functions =
		arena_alloc(arena, profile->function_count * sizeof(*functions));

	*copy = *profile;
	for (size_t i = 0; i < profile->function_count; i++)
		functions[i] = copy_function(profile->functions[i], arena);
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
			"timer samples, of how much of its own time the code waits for "
			"memory.",
	};

	return legends[basis];
}
