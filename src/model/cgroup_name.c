/* Recognises containers, pods and systemd's units by the paths of their cgroups. */
#include "stalltop/model/cgroup_name.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/model/snapshot.h"

#define HEX_DIGITS "0123456789abcdef"
#define CONTAINER_ID_DIGITS 64
#define POD_ID_MIN_LENGTH 32 /* A static pod has a hash, and the others a UUID. */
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

/* Returns where `suffix` starts if the text from `start` to `end` ends with it, and otherwise
 * `end`. */
static const char *without_suffix(const char *start, const char *end, const char *suffix)
{
	const size_t length = strlen(suffix);

	return (size_t)(end - start) >= length && memcmp(end - length, suffix, length) == 0
		       ? end - length
		       : end;
}

const char *cgroup_container_of(const char *path, const char **id)
{
	const char *end = without_suffix(path, strchr(path, '\0'), ".scope");

	if (end - path < CONTAINER_ID_DIGITS)
		return NULL;
	*id = end - CONTAINER_ID_DIGITS;
	if (strspn(*id, HEX_DIGITS) != CONTAINER_ID_DIGITS)
		return NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(runtimes); i++)
		if (without_suffix(path, *id, runtimes[i].prefix) != *id)
			return runtimes[i].runtime;
	return NULL;
}

/* Recognises "podUID", and "kubepods-burstable-podUID.slice" with underscores in the UID. */
static const char *pod_name(struct arena *arena, const char *component)
{
	const char *end = without_suffix(component, strchr(component, '\0'), ".slice");

	for (const char *pod = component; (pod = strstr(pod, "pod")); pod++) {
		const char *id = pod + strlen("pod");

		if ((pod == component || pod[-1] == '-') && end - id >= POD_ID_MIN_LENGTH &&
		    id + strspn(id, HEX_DIGITS "-_") == end)
			return arena_printf(arena, "pod %.*s", POD_ID_SHOWN, id);
	}
	return NULL;
}

/* Undoes the \xNN escapes with which systemd writes the bytes that a unit's name may not hold. */
static const char *unit_name(struct arena *arena, const char *component)
{
	char *raw = arena_alloc(arena, strlen(component) + 1), *out = raw;

	for (const char *in = component; *in; in++) {
		const bool escape = strncmp(in, "\\x", 2) == 0 && strspn(in + 2, HEX_DIGITS) >= 2;
		const long byte = escape ? strtol((char[]){ in[2], in[3], '\0' }, NULL, 16) : 0;

		*out++ = (char)(byte ? byte : *in);
		in += byte ? 3 : 0;
	}
	return text_clean_in(arena, raw, CGROUP_MAX_BYTES);
}

const char *cgroup_short_name(struct arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *component = slash && slash[1] ? slash + 1 : path;
	const char *id, *runtime = cgroup_container_of(path, &id);
	const char *name = runtime ? arena_printf(arena, "%s %.*s", runtime, CONTAINER_ID_SHOWN, id)
				   : pod_name(arena, component);

	return name ? name : unit_name(arena, component);
}
