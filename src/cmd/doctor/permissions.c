/* The checks of what this process may do. They judge by what was tried, never by the UID. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "checks.h"

#define PARANOID_HIGHEST_UPSTREAM 2
#define AMPLE_DESCRIPTORS 4096
#define SAFE_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-"

/* Offers `command` with the program's path as its last word. */
static void offer_on_program(const struct facts *facts, const char *advice, const char *command,
			     struct finding *finding)
{
	const char *path = facts->program_path;
	const char *quote = path[strspn(path, SAFE_IN_SHELL)] ? "'" : "";
	char *line;
	size_t length;
	FILE *out = xopen_memstream(&line, &length);

	fprintf(out, "%s %s", command, quote);
	for (; *path; path++) {
		if (*path == '\'')
			fputs("'\\''", out);
		else
			fputc(*path, out);
	}
	fputs(quote, out);
	fclose(out);
	finding_fix(finding, advice, line);
	free(line);
}

/* Above 2, the kernels of Debian and Ubuntu take CAP_SYS_ADMIN, and CAP_PERFMON does not help. */
static bool needs_sys_admin(const struct facts *facts)
{
	return facts->access.user_error && facts->access.paranoid > PARANOID_HIGHEST_UPSTREAM;
}

static void offer_container_flag(const struct facts *facts, struct finding *finding)
{
	const bool admin = needs_sys_admin(facts);

	if (facts->container && strcmp(facts->container, "Kubernetes") == 0)
		finding_fix(finding, "Run as root, with this in the container's securityContext:",
			    admin ? "capabilities: {add: [SYS_ADMIN]}"
				  : "capabilities: {add: [PERFMON]}");
	else
		finding_fix(finding,
			    "Run as root in a container that docker or podman run was given:",
			    admin ? "--cap-add SYS_ADMIN" : "--cap-add PERFMON");
}

static void offer_privilege(const struct facts *facts, struct finding *finding)
{
	const bool perfmon = facts->may_gain_perfmon && !needs_sys_admin(facts);

	/* A program does not even start if it has a file capability outside the bounding set. */
	if (!perfmon && !facts->may_gain_sys_admin) {
		offer_container_flag(facts, finding);
		return;
	}
	offer_on_program(facts, "Run it as root:", "sudo", finding);
	offer_on_program(facts, "Give the program the capability, for everyone who can run it:",
			 perfmon ? "sudo setcap cap_perfmon+ep" : "sudo setcap cap_sys_admin+ep",
			 finding);
}

static void offer_paranoid(const struct facts *facts, int level, struct finding *finding)
{
	const char *command = arena_printf(finding->fixes->arena,
					   "sudo sysctl kernel.perf_event_paranoid=%d", level);

	finding_fix(finding,
		    facts->container ? "On the host, allow it for all users until the next boot:"
				     : "Allow it for all users until the next boot:",
		    command);
}

static enum finding_status needs_perf(struct finding *finding)
{
	finding_say(finding, "needs perf events");
	return FINDING_UNTESTED;
}

enum finding_status check_perf(const struct facts *facts, struct finding *finding)
{
	const enum fallback fallback = facts->plan->fallback;
	const int error = facts->access.user_error;

	if (!error && fallback != FALLBACK_SECURITY_POLICY) {
		finding_say(finding, "perf_event_open works");
		return FINDING_OK;
	}
	finding_say(finding, "%s (%s)", facts->plan->reason,
		    error ? strerror(error) : "for hardware events");
	if (fallback == FALLBACK_SECURITY_POLICY)
		finding_fix(finding, "Find the rule of SELinux or AppArmor that refused it:",
			    "sudo journalctl -b | grep -iE 'denied.*perf'");
	if (fallback == FALLBACK_NO_PERF_EVENTS)
		finding_fix(finding, "Leave any sandbox, or boot a kernel that was built with:",
			    "CONFIG_PERF_EVENTS=y");
	return FINDING_MISSING;
}

enum finding_status check_paranoid(const struct facts *facts, struct finding *finding)
{
	const int level = facts->access.paranoid;

	if (level == PARANOID_UNKNOWN) {
		finding_say(finding, "perf_event_paranoid cannot be read");
		return FINDING_UNTESTED;
	}
	finding_say(finding, "perf_event_paranoid is %d", level);
	if (facts->plan->fallback != FALLBACK_PARANOID)
		return facts->access.user_error ? FINDING_INFO : FINDING_OK;

	finding_say(finding, ", at which this kernel denies everything without CAP_SYS_ADMIN; "
			     "CAP_PERFMON does not help");
	offer_paranoid(facts, PARANOID_HIGHEST_UPSTREAM, finding);
	offer_privilege(facts, finding);
	return FINDING_MISSING;
}

enum finding_status check_capabilities(const struct facts *facts, struct finding *finding)
{
	const struct {
		const char *name;
		bool held;
	} capabilities[] = {
		{ "CAP_PERFMON", facts->access.cap_perfmon },
		{ "CAP_SYS_ADMIN", facts->access.cap_sys_admin },
		{ "CAP_SYS_PTRACE", facts->access.cap_sys_ptrace },
	};
	size_t held = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(capabilities); i++)
		if (capabilities[i].held)
			finding_say(finding, "%s%s", held++ ? ", " : "", capabilities[i].name);
	if (held == 0)
		finding_say(finding, "none that bear on counting");
	else if (facts->access.cap_sys_admin && facts->access.kernel_error == EACCES)
		finding_say(finding, "; in a user namespace they do not lift the paranoid level");
	return FINDING_INFO;
}

enum finding_status check_seccomp(const struct facts *facts, struct finding *finding)
{
	if (facts->plan->fallback != FALLBACK_SECCOMP) {
		finding_say(finding, "%s",
			    facts->access.seccomp ? "a filter is installed, and is not in the way"
						  : "no filter");
		return FINDING_OK;
	}
	finding_say(finding, "a filter refuses perf_event_open");
	offer_container_flag(facts, finding);
	if (!facts->container)
		finding_fix(finding,
			    "In a systemd service, add to the unit's list of allowed calls:",
			    "SystemCallFilter=perf_event_open");
	return FINDING_MISSING;
}

enum finding_status check_kernel_mode(const struct facts *facts, struct finding *finding)
{
	if (facts->access.user_error)
		return needs_perf(finding);
	if (!facts->access.kernel_error) {
		finding_say(finding, "can be counted");
		return FINDING_OK;
	}
	finding_say(finding, "denied, so counters cover user mode only");
	if (facts->access.paranoid > 1)
		offer_paranoid(facts, 1, finding);
	offer_privilege(facts, finding);
	return FINDING_LIMITED;
}

enum finding_status check_other_users(const struct facts *facts, struct finding *finding)
{
	if (facts->access.user_error)
		return needs_perf(finding);
	if (facts->other_user_error == NOT_TRIED) {
		finding_say(finding, "no process of another user is in sight");
		return FINDING_INFO;
	}
	if (!facts->other_user_error) {
		finding_say(finding, "their processes can be counted");
		return FINDING_OK;
	}
	finding_say(finding, "their processes get no counters, only the figures of /proc");
	offer_privilege(facts, finding);
	return FINDING_LIMITED;
}

static void offer_bpf_privilege(const struct facts *facts, struct finding *finding)
{
	if (!facts->may_gain_perfmon) {
		finding_fix(finding, "Run as root in a container that has these capabilities:",
			    "--cap-add BPF --cap-add PERFMON");
		return;
	}
	offer_on_program(facts, "Run it as root:", "sudo", finding);
	offer_on_program(facts, "Give the program the capabilities, for everyone who can run it:",
			 "sudo setcap cap_bpf,cap_perfmon+ep", finding);
}

enum finding_status check_bpf(const struct facts *facts, struct finding *finding)
{
	const int error = -facts->bpf.code;

	if (!error) {
		finding_say(finding, "loads, so short-lived processes can be seen");
		return FINDING_OK;
	}
	finding_say(finding, "does not load, so short-lived processes are missed: %s",
		    facts->bpf.message);
	if (error == EPERM || error == EACCES)
		offer_bpf_privilege(facts, finding);
	else if (error == ENOPKG)
		finding_fix(finding,
			    "Install clang and libbpf's headers, and build stalltop again.", NULL);
	else
		finding_fix(finding, "Boot a recent kernel that was built with:",
			    "CONFIG_BPF_SYSCALL=y CONFIG_BPF_EVENTS=y CONFIG_DEBUG_INFO_BTF=y");
	return FINDING_LIMITED;
}

enum finding_status check_container(const struct facts *facts, struct finding *finding)
{
	const char *kind = facts->container;

	if (!facts->own_pid_namespace) {
		finding_say(finding, "%s", kind ? kind : "none seen");
		return FINDING_INFO;
	}
	finding_say(finding, "%s%sa PID namespace hides the host's other processes",
		    kind ? kind : "", kind ? ": " : "");
	if (kind && strcmp(kind, "Kubernetes") == 0)
		finding_fix(finding, "To see them, add to the pod's spec:", "hostPID: true");
	else
		finding_fix(finding, "To see them, give docker or podman run:", "--pid=host");
	return FINDING_LIMITED;
}

enum finding_status check_proc(const struct facts *facts, struct finding *finding)
{
	if (!facts->proc_hidden) {
		finding_say(finding, "hides no user's processes");
		return FINDING_OK;
	}
	finding_say(finding, "hides other users' processes, so the list is partial");
	offer_on_program(facts, "Run it as root:", "sudo", finding);
	finding_fix(finding, "Show them to all users:", "sudo mount -o remount,hidepid=0 /proc");
	return FINDING_LIMITED;
}

enum finding_status check_descriptors(const struct facts *facts, struct finding *finding)
{
	finding_say(finding, "up to %llu open files", facts->descriptor_limit);
	if (facts->descriptor_limit >= AMPLE_DESCRIPTORS)
		return FINDING_OK;

	finding_say(finding, "; each event of each thread takes one, so some may go uncounted");
	if (facts->container)
		finding_fix(finding, "Give docker or podman run:", "--ulimit nofile=524288");
	else
		finding_fix(finding, "Raise this shell's hard limit:",
			    "sudo prlimit --pid $$ --nofile=:524288");
	return FINDING_LIMITED;
}
