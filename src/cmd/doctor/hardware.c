/* The checks of what the hardware can count. Permissions are checked elsewhere. */
#include <string.h>

#include "checks.h"

/* clang-format off */
static const struct {
	const char *hypervisor; /* As machine_identify() names it. */
	const char *advice, *setting;
} pmu_settings[] = {
	{ "", "Look for a firmware setting that turns performance counters off, and see what the "
	  "kernel said of them at boot:", "sudo dmesg | grep -iE 'performance events|perfevents'" },
	{ "KVM", "With QEMU, start the guest with:", "-cpu host,pmu=on" },
	{ "KVM", "With libvirt, use the CPU mode host-passthrough, and add to <features>:",
	  "<pmu state='on'/>" },
	{ "QEMU", "Run the guest under KVM, with:", "-accel kvm -cpu host,pmu=on" },
	{ "VMware", "Turn on \"Virtualize CPU performance counters\", which in the .vmx file is:",
	  "vpmc.enable = \"TRUE\"" },
	{ "Hyper-V", "On a Hyper-V host of your own, stop the VM and run:",
	  "Set-VMProcessor VM_NAME -Perfmon @(\"pmu\")" },
	{ "Xen", "Boot Xen itself with:", "vpmu=on" },
	{ "VirtualBox", "VirtualBox gives its guests no PMU: run stalltop on the host.", NULL },
	{ "Amazon EC2", "Use an instance of generation 7 or later, or a 6g: every size has some "
	  "events. All events take a metal size or a whole socket, such as c5.9xlarge, "
	  "m6i.16xlarge, c7i.24xlarge or c7g.16xlarge.", NULL },
	{ "Google Cloud", "Use a C4 or C4A machine type, and give gcloud compute instances create:",
	  "--performance-monitoring-unit=standard" },
};
/* clang-format on */

static void offer_pmu(const struct machine *machine, struct finding *finding)
{
	for (size_t i = 0; i < ARRAY_LENGTH(pmu_settings); i++)
		if (strcmp(pmu_settings[i].hypervisor, machine->hypervisor) == 0)
			finding_fix(finding, pmu_settings[i].advice, pmu_settings[i].setting);
	if (machine->hypervisor[0])
		finding_fix(finding,
			    "Ask the host's operator for a virtual PMU, or use bare metal.", NULL);
}

static bool counts_in_hardware(const struct facts *facts)
{
	return facts->plan->counters == COUNTERS_HARDWARE;
}

static enum finding_status needs_pmu(struct finding *finding)
{
	finding_say(finding, "needs hardware counters");
	return FINDING_UNTESTED;
}

/* Tells the core types of a hybrid processor apart. */
static void say_core_type(const struct machine *machine, unsigned index, struct finding *finding)
{
	const char *pmu = machine->core_types[index].pmu;

	if (machine->core_type_count > 1)
		finding_say(finding, "%s%s: ", index > 0 ? "; " : "", pmu);
}

enum finding_status check_cpu(const struct facts *facts, struct finding *finding)
{
	const struct machine *machine = &facts->machine;
	enum finding_status status = FINDING_OK;

	finding_say(finding, "%s, %u online; ",
		    machine->cpu_name[0] ? machine->cpu_name : "unnamed model", machine->cpu_count);
	for (unsigned i = 0; i < machine->core_type_count; i++) {
		const struct core_type *core = &machine->core_types[i];

		say_core_type(machine, i, finding);
		if (core->vendor == VENDOR_ARM)
			finding_say(finding, "implementer %#x part %#x", core->implementer,
				    core->part);
		else
			finding_say(finding, "family %#x model %#x", core->family, core->model);
		if (facts->core_names[i]) {
			finding_say(finding, ", described as %s", facts->core_names[i]);
		} else {
			finding_say(finding, " has no description, so its events are generic");
			status = FINDING_LIMITED;
		}
	}
	if (status == FINDING_LIMITED)
		finding_fix(finding, "Describe it in data/ and rebuild: see doc/data-files.md.",
			    NULL);
	return status;
}

enum finding_status check_hypervisor(const struct facts *facts, struct finding *finding)
{
	const char *name = facts->machine.hypervisor;

	finding_say(finding, "%s", name[0] ? name : "none seen");
	return FINDING_INFO;
}

enum finding_status check_pmu(const struct facts *facts, struct finding *finding)
{
	const struct machine *machine = &facts->machine;

	switch (facts->plan->fallback) {
	case FALLBACK_NONE:
		finding_say(finding, "%s", facts->plan->pmu_busy ? "present" : "counts");
		return FINDING_OK;
	case FALLBACK_NO_PMU:
		finding_say(finding, "%s, so nothing counts cycles or instructions",
			    facts->plan->reason);
		break;
	case FALLBACK_PMU_COUNTS_NOTHING:
		finding_say(finding, "%s: events open, but stay at 0", facts->plan->reason);
		break;
	default:
		/* The kernel refuses before it looks for a PMU, so only sysfs can tell. */
		if (machine->core_types[0].pmu[0]) {
			finding_say(finding, "the kernel lists '%s', but it could not be tried",
				    machine->core_types[0].pmu);
			return FINDING_UNTESTED;
		}
		finding_say(finding, "the kernel lists no PMU, so software counters are the most "
				     "that perf events could give");
	}
	offer_pmu(machine, finding);
	return FINDING_MISSING;
}

enum finding_status check_counters(const struct facts *facts, struct finding *finding)
{
	if (!counts_in_hardware(facts))
		return needs_pmu(finding);
	for (unsigned i = 0; i < facts->machine.core_type_count; i++) {
		say_core_type(&facts->machine, i, finding);
		finding_say(finding, "%u free beside cycles and instructions",
			    facts->spare_counters[i]);
	}
	if (facts->access.nmi_watchdog)
		finding_say(finding, "; the NMI watchdog holds one");
	if (!plan_lacks_counters(facts->plan))
		return FINDING_OK;

	finding_say(finding, "; too few to count the main events all the time");
	if (facts->access.nmi_watchdog)
		finding_fix(finding, "Free the watchdog's, if you can do without lockup detection:",
			    "sudo sysctl kernel.nmi_watchdog=0");
	finding_fix(finding, "Stop any other program that holds counters. This lists them:",
		    "sudo find /proc/[0-9]*/fd -lname '*perf_event*' -printf '%h\\n' | uniq");
	return FINDING_LIMITED;
}

enum finding_status check_events(const struct facts *facts, struct finding *finding)
{
	const struct plan *plan = facts->plan;

	if (!counts_in_hardware(facts))
		return needs_pmu(finding);
	finding_say(finding, "always on: ");
	for (size_t i = 0; i < plan->group_count; i++) {
		const struct group_plan *group = &plan->groups[i];

		if (!group->always_on)
			continue;
		say_core_type(&facts->machine, group->core_type, finding);
		for (size_t event = 0; event < group->count; event++)
			finding_say(finding, "%s%s", event ? ", " : "", group->events[event].name);
	}
	return FINDING_INFO;
}

/* The doctor's busy loop has too few misses for some ratios. Those columns still work. */
static bool works(const struct column_fact *column)
{
	return column->quality <= QUALITY_PENDING;
}

static size_t say_columns(const struct facts *facts, bool working, const char *lead,
			  struct finding *finding)
{
	size_t count = 0;

	for (size_t i = 0; i < facts->column_count; i++) {
		const struct column_fact *column = &facts->columns[i];

		if (works(column) != working)
			continue;
		finding_say(finding, "%s%s", count++ ? ", " : lead, column->id);
		if (column->quality == QUALITY_ESTIMATED || (!working && counts_in_hardware(facts)))
			finding_say(finding, " (%s)", quality_label(column->quality));
	}
	return count;
}

enum finding_status check_columns(const struct facts *facts, struct finding *finding)
{
	if (facts->column_count == 0) {
		finding_say(finding, "stalltop did not find its own process in /proc");
		return FINDING_UNTESTED;
	}

	const size_t working = say_columns(facts, true, "working: ", finding);

	if (say_columns(facts, false, working ? "; absent: " : "absent: ", finding) == 0)
		return FINDING_OK;
	/* A hypervisor may pass some events through and not others. */
	if (counts_in_hardware(facts) && facts->machine.hypervisor[0] &&
	    !plan_lacks_counters(facts->plan))
		offer_pmu(&facts->machine, finding);
	return FINDING_LIMITED;
}

enum finding_status check_sampling(const struct facts *facts, struct finding *finding)
{
	if (facts->precise_sampling)
		finding_say(finding, "%s is present, for samples that name the exact instruction",
			    facts->precise_sampling);
	else
		finding_say(finding, "no PEBS, IBS or Arm SPE, which counting does not need");
	return FINDING_INFO;
}

enum finding_status check_estimate(const struct facts *facts, struct finding *finding)
{
	if (facts->plan->counters == COUNTERS_HARDWARE) {
		finding_say(finding, "not needed, since the PMU counts");
		return FINDING_INFO;
	}
	if (facts->plan->counters == COUNTERS_PROC) {
		finding_say(finding, "needs perf events");
		return FINDING_UNTESTED;
	}
	if (facts->estimate.code) {
		finding_say(finding, "none: %s", facts->estimate.message);
		return FINDING_LIMITED;
	}
	finding_say(finding, "timer samples land after the load that waits, as the method needs");
	return FINDING_OK;
}
