#include "stalltop/cli/user_option.h"

#include <errno.h>
#include <pwd.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/complain.h"

static bool read_number(const char *text, uid_t *uid)
{
	long long number;

	if (!text_to_integer(text, &number) || number < 0 || number >= (uid_t)-1)
		return false;
	*uid = (uid_t)number;
	return true;
}

static bool find_here(const char *name, uid_t *uid)
{
	const struct passwd *account = getpwnam(name);

	if (account)
		*uid = account->pw_uid;
	return account != NULL;
}

static bool find_recorded(struct playback *playback, const char *name, uid_t *uid)
{
	bool found = false;

	for (size_t i = 0; !found && i < playback_count(playback); i++) {
		const struct snapshot *snapshot = playback_read(playback, i, false);

		found = snapshot && snapshot_find_user(snapshot, name, uid);
		snapshot_release(snapshot);
	}
	return found;
}

int user_option_apply(const struct settings *settings, struct playback *playback,
		      struct task_filter *filter, struct error *err)
{
	const char *user = settings->user;

	if (!user)
		return 0;
	filter->by_user = true;
	if (!playback && !find_here(user, &filter->uid) && !read_number(user, &filter->uid)) {
		error_set(err, -EINVAL, "there is no user '%s'", excerpt(user).text);
		return settings_blame(settings, "user", err);
	}
	if (playback && !read_number(user, &filter->uid) &&
	    !find_recorded(playback, user, &filter->uid)) {
		remark("The recording has no task of the user '%s'.", excerpt(user).text);
		filter->uid = (uid_t)-1;
	}
	return 0;
}
