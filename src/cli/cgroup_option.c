#include "stalltop/cli/cgroup_option.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/message.h"
#include "stalltop/proc/cgroup.h"

/* With one slash before each component, and none at the end. The caller frees it. */
static char *tidy_path(const char *typed)
{
	char *words = xstrdup(typed), *rest = NULL, *path;
	size_t length;
	FILE *out = xopen_memstream(&path, &length);

	for (char *word = strtok_r(words, "/", &rest); word; word = strtok_r(NULL, "/", &rest))
		if (strcmp(word, ".") != 0)
			fprintf(out, "/%s", word);
	fclose(out);
	free(words);
	return path;
}

int cgroup_option_parse(const struct option_spec *option, void *field, const char *typed,
			struct error *err)
{
	struct task_filter *filter = field;

	(void)option;
	if (strlen(typed) >= CGROUP_MAX_BYTES)
		return error_set(err, -E2BIG, "the path is longer than %d bytes",
				 CGROUP_MAX_BYTES - 1);

	char *tidy = tidy_path(typed);
	/* The paths that it is compared with have been cleaned too. */
	char *path = text_clean(cgroup_skip_mount_point(tidy), CGROUP_MAX_BYTES);
	const char *last = strrchr(path, '/');
	const bool climbs = strstr(path, "/../") || (last && strcmp(last, "/..") == 0);

	text_copy(filter->cgroup, sizeof(filter->cgroup), path[0] ? path : "/");
	free(path);
	free(tidy);
	return climbs ? error_set(err, -EINVAL, "the path may not contain '..'") : 0;
}

int cgroup_option_check(const struct task_filter *filter, struct error *err)
{
	if (strlen(filter->cgroup) <= 1 || cgroup_exists(filter->cgroup))
		return 0;
	return error_set(err, -ENOENT, "there is no cgroup '%s' (--view cgroups -i lists them)",
			 excerpt(filter->cgroup).text);
}
