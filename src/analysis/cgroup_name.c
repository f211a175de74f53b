/* Short names for the cgroups of containers, pods and systemd units. */
#include "cgroup_name.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/model/snapshot.h"

#define HEX_DIGITS "0123456789abcdef"
#define CONTAINER_ID_DIGITS 64
#define CONTAINER_ID_SHOWN 12 /* As by docker ps. */
#define POD_ID_MIN_LENGTH 32  /* A static pod has a hash, and the others a UUID. */
#define POD_ID_SHOWN 8

/* The text before a container's ID. Under the systemd driver it is part of the same component,
 * and under the cgroupfs driver it may be the parent. The first match is used. */
static const struct {
	const char *prefix, *runtime;
} runtimes[] = {
	{ "/docker-", "docker" },
	{ "/docker/", "docker" },
	{ ":docker:", "docker" },
	{ "/moby/", "docker" },
	{ "/cri-containerd-", "containerd" },
	{ ":cri-containerd:", "containerd" },
	{ "/nerdctl-", "containerd" },
	{ "/k8s.io/", "containerd" },
	{ "/default/", "containerd" },
	{ "/crio-", "cri-o" },
	{ "/crio-conmon-", "conmon" },
	{ "/libpod-", "podman" },
	{ "/libpod-conmon-", "conmon" },
	{ "/", "container" },
};

/* Where `suffix` starts, if the text from `start` to `end` ends with it. Otherwise `end`. */
static const char *without_suffix(const char *start, const char *end, const char *suffix)
{
	const size_t length = strlen(suffix);

	return (size_t)(end - start) >= length && memcmp(end - length, suffix, length) == 0
		       ? end - length
		       : end;
}

static char *container_name(const char *path)
{
	const char *end = without_suffix(path, strchr(path, '\0'), ".scope");

	if (end - path < CONTAINER_ID_DIGITS)
		return NULL;

	const char *id = end - CONTAINER_ID_DIGITS;

	if (strspn(id, HEX_DIGITS) != CONTAINER_ID_DIGITS)
		return NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(runtimes); i++)
		if (without_suffix(path, id, runtimes[i].prefix) != id)
			return xasprintf("%s %.*s", runtimes[i].runtime, CONTAINER_ID_SHOWN, id);
	return NULL;
}

/* "podUID", or "kubepods-burstable-podUID.slice" with underscores in the UID. */
static char *pod_name(const char *component)
{
	const char *end = without_suffix(component, strchr(component, '\0'), ".slice");

	for (const char *pod = component; (pod = strstr(pod, "pod")); pod++) {
		const char *id = pod + strlen("pod");

		if ((pod == component || pod[-1] == '-') && end - id >= POD_ID_MIN_LENGTH &&
		    id + strspn(id, HEX_DIGITS "-_") == end)
			return xasprintf("pod %.*s", POD_ID_SHOWN, id);
	}
	return NULL;
}

/* systemd writes a byte that a unit's name may not hold as \xNN. */
static char *unit_name(const char *component)
{
	char *raw = xstrdup(component);
	char *out = raw;

	for (const char *in = component; *in; in++) {
		const bool escape = strncmp(in, "\\x", 2) == 0 && strspn(in + 2, HEX_DIGITS) >= 2;
		const long byte = escape ? strtol((char[]){ in[2], in[3], '\0' }, NULL, 16) : 0;

		*out++ = (char)(byte ? byte : *in);
		in += byte ? 3 : 0;
	}
	*out = '\0';

	char *name = text_clean(raw, CGROUP_MAX_BYTES);

	free(raw);
	return name;
}

char *cgroup_short_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *component = slash && slash[1] ? slash + 1 : path;
	char *name = container_name(path);

	if (!name)
		name = pod_name(component);
	return name ? name : unit_name(component);
}
