#include "stalltop/cli/cgroup_option.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/complain.h"
#include "stalltop/proc/cgroup.h"
#include "stalltop/proc/file.h"

#define USUAL_MOUNT "/sys/fs/cgroup"

/* As in /proc/PID/cgroup, where the unified hierarchy has no name. */
static const char *const hierarchies[] = { "", "name=systemd", "cpu", "cpuacct" };

/* NULL if the hierarchy is not mounted. The caller frees it. */
static char *directory_in(const char *hierarchy, const char *path)
{
	char *mountinfo = file_read_all("/proc/self/mountinfo");
	char *membership = xasprintf("0:%s:%s", hierarchy, path);
	char *directory =
		cgroup_directory_of(membership, hierarchy[0] ? hierarchy : "cpu", mountinfo).path;

	free(membership);
	free(mountinfo);
	return directory;
}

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

/* Under v1 each hierarchy is mounted one level down, and may have links to it. */
static size_t mount_length(const char *path)
{
	const size_t usual = strlen(USUAL_MOUNT);

	if (!cgroup_is_within(path, USUAL_MOUNT))
		return 0;

	const size_t deeper = path[usual] ? usual + 1 + strcspn(path + usual + 1, "/") : usual;
	char *directory = xasprintf("%.*s", (int)deeper, path);
	struct stat top, below;
	const bool mounted = stat(USUAL_MOUNT, &top) == 0 && stat(directory, &below) == 0 &&
			     top.st_dev != below.st_dev;

	free(directory);
	return mounted ? deeper : usual;
}

int cgroup_option_parse(struct task_filter *filter, const char *typed, struct error *err)
{
	if (strlen(typed) >= CGROUP_MAX_BYTES)
		return error_set(err, -E2BIG, "the path is longer than %d bytes",
				 CGROUP_MAX_BYTES - 1);

	char *tidy = tidy_path(typed);
	/* The paths that it is compared with have been cleaned too. */
	char *path = text_clean(tidy + mount_length(tidy), CGROUP_MAX_BYTES);
	const char *last = strrchr(path, '/');
	const bool climbs = strstr(path, "/../") || (last && strcmp(last, "/..") == 0);

	text_copy(filter->cgroup, sizeof(filter->cgroup), path[0] ? path : "/");
	free(path);
	free(tidy);
	return climbs ? error_set(err, -EINVAL, "the path may not contain '..'") : 0;
}

int cgroup_option_check(const struct task_filter *filter, struct error *err)
{
	bool found = strlen(filter->cgroup) <= 1;

	for (size_t i = 0; i < ARRAY_LENGTH(hierarchies) && !found; i++) {
		char *directory = directory_in(hierarchies[i], filter->cgroup);
		struct stat status;

		found = directory && stat(directory, &status) == 0 && S_ISDIR(status.st_mode);
		free(directory);
	}
	if (found)
		return 0;
	return error_set(err, -ENOENT, "there is no cgroup '%s' (--view cgroups -i lists them)",
			 excerpt(filter->cgroup).text);
}
