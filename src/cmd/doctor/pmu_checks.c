/* Checks what the CPU and its hypervisor can count. */
#include <string.h>

#include "finding.h"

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
	{ "Amazon EC2", "Use a metal size or a whole socket, such as c5.9xlarge, m6i.16xlarge, "
	  "c7i.24xlarge or c7g.16xlarge: those have all events.", NULL },
	{ "Amazon EC2", "Use any size of generation 7 or later, or of 6g. That gives IPC and some "
	  "stall counts, but on Intel no last-level misses.", NULL },
	{ "Google Cloud", "Use a C4 or C4A machine type, which then has all but the last-level "
	  "cache's events, and give gcloud compute instances create:",
	  "--performance-monitoring-unit=standard" },
};
/* clang-format on */

static void offer_pmu(const struct machine *machine, struct finding *finding)
{
	for (size_t i = 0; i < ARRAY_LENGTH(pmu_settings); i++)
		if (strcmp(pmu_settings[i].hypervisor, machine->hypervisor) == 0)
			offer(finding, pmu_settings[i].advice, pmu_settings[i].setting);
	if (machine->hypervisor[0])
		offer(finding, "Ask the host's operator for a virtual PMU, or use bare metal.",
		      NULL);
}

/* A hypervisor may pass some events through and not others. */
static void offer_more_events(const struct machine *machine, struct finding *finding)
{
	if (strcmp(machine->hypervisor, "Amazon EC2") == 0)
		offer(finding, "Use a metal size or a whole socket, such as c7i.24xlarge.", NULL);
	else if (strcmp(machine->hypervisor, "Google Cloud") == 0)
		offer(finding,
		      "Use a C4 with 96 or 192 vCPUs, and give gcloud compute instances create:",
		      "--performance-monitoring-unit=enhanced");
	else if (machine->hypervisor[0])
		offer(finding,
		      "Ask the host's operator to pass more events through, or use bare metal.",
		      NULL);
}

static bool counts_in_hardware(const struct facts *facts)
{
	return facts->plan->counters == COUNTERS_HARDWARE;
}

/* On a hybrid CPU, names the core type that the following text is about. */
static void say_core_type(const struct machine *machine, unsigned index, struct finding *finding)
{
	const char *pmu = machine->core_types[index].pmu;

	if (machine->core_type_count > 1)
		say(finding, "%s%s: ", index > 0 ? "; " : "", pmu);
}

static enum finding_status check_cpu(const struct facts *facts, struct finding *finding)
{
	const struct machine *machine = &facts->machine;
	enum finding_status status = FINDING_OK;

	say(finding, "%s, %u online; ", machine->cpu_name[0] ? machine->cpu_name : "unnamed model",
	    machine->cpu_count);
	for (unsigned i = 0; i < machine->core_type_count; i++) {
		const struct core_type *core = &machine->core_types[i];

		say_core_type(machine, i, finding);
		if (core->vendor == VENDOR_ARM)
			say(finding, "implementer %#x part %#x", core->implementer, core->part);
		else
			say(finding, "family %#x model %#x", core->family, core->model);
		if (facts->core_names[i]) {
			say(finding, ", described as %s", facts->core_names[i]);
		} else if (core->mixed) {
			offer(finding, "Use a kernel that knows this model.", NULL);
			return conclude(
				finding, FINDING_LIMITED,
				" has kinds of core that this kernel cannot tell apart, so its events are generic");
		} else {
			say(finding, " has no description, so its events are generic");
			status = FINDING_LIMITED;
		}
	}
	if (status == FINDING_LIMITED)
		offer(finding, "Describe it in ~/.config/stalltop/cpus/: see doc/data-files.md.",
		      NULL);
	return status;
}

static enum finding_status check_hypervisor(const struct facts *facts, struct finding *finding)
{
	const char *name = facts->machine.hypervisor;

	return conclude(finding, FINDING_INFO, name[0] ? name : "none seen");
}

static enum finding_status check_pmu(const struct facts *facts, struct finding *finding)
{
	const struct plan *plan = facts->plan;
	const char *listed = facts->machine.core_types[0].pmu;

	if (plan->fallback == FALLBACK_NONE)
		return conclude(finding, FINDING_OK, plan->pmu_busy ? "present" : "counts");
	if (plan->fallback == FALLBACK_NO_PMU) {
		say(finding, "%s, so nothing counts cycles or instructions", plan->reason);
	} else if (plan->fallback == FALLBACK_PMU_COUNTS_NOTHING) {
		say(finding, "%s: events open, but stay at 0", plan->reason);
	} else if (listed[0]) {
		/* The kernel denies access before it looks for a PMU, so only sysfs shows one. */
		say(finding, "the kernel lists '%s', but it could not be tried", listed);
		return FINDING_UNTESTED;
	} else {
		say(finding, "the kernel lists no PMU, so software counters are the most "
			     "that perf events could give");
	}
	offer_pmu(&facts->machine, finding);
	return FINDING_MISSING;
}

static enum finding_status check_counters(const struct facts *facts, struct finding *finding)
{
	if (!counts_in_hardware(facts))
		return conclude(finding, FINDING_UNTESTED, "needs hardware counters");
	for (unsigned i = 0; i < facts->machine.core_type_count; i++) {
		say_core_type(&facts->machine, i, finding);
		say(finding, "%u free beside cycles and instructions",
		    facts->plan->spare_counters[i]);
	}
	if (facts->access.nmi_watchdog)
		say(finding, "; the NMI watchdog holds one");
	if (facts->plan->unbacked_counters) {
		say(finding,
		    "; the hypervisor offers more, but they count nothing and are not used");
		offer(finding,
		      "On the host, free a counter that its NMI watchdog or a profiler holds:",
		      "sudo sysctl kernel.nmi_watchdog=0");
		return FINDING_LIMITED;
	}
	if (!plan_lacks_counters(facts->plan))
		return FINDING_OK;

	say(finding, "; too few to count the main events all the time");
	if (facts->access.nmi_watchdog)
		offer(finding, "Free the watchdog's, if you can do without lockup detection:",
		      "sudo sysctl kernel.nmi_watchdog=0");
	offer(finding, "If another program holds counters, stop it. This lists any that do:",
	      "sudo find /proc/[0-9]*/fd -lname '*perf_event*' -printf '%h\\n' | uniq");
	return FINDING_LIMITED;
}

static enum finding_status check_events(const struct facts *facts, struct finding *finding)
{
	const struct plan *plan = facts->plan;

	if (!counts_in_hardware(facts))
		return conclude(finding, FINDING_UNTESTED, "needs hardware counters");
	say(finding, "always on: ");
	for (size_t i = 0; i < plan->group_count; i++) {
		const struct group_plan *group = &plan->groups[i];

		if (!group->always_on)
			continue;
		say_core_type(&facts->machine, group->core_type, finding);
		for (size_t event = 0; event < group->count; event++)
			say(finding, "%s%s", event ? ", " : "", group->events[event].name);
	}

	const char *dead = plan_list_dead_events(plan, finding->fixes->arena);

	if (!dead)
		return FINDING_INFO;
	say(finding,
	    "; left out, as they open but did not count under test (a rare one may work): %s",
	    dead);
	offer_more_events(&facts->machine, finding);
	return FINDING_LIMITED;
}

static enum finding_status check_switches(const struct facts *facts, struct finding *finding)
{
	const struct switch_cost *cost = &facts->switch_cost;

	if (!counts_in_hardware(facts))
		return conclude(finding, FINDING_UNTESTED, "needs hardware counters");
	if (cost->quality != QUALITY_MEASURED)
		return conclude(finding, FINDING_UNTESTED, "a context switch could not be timed");
	say(finding,
	    "counters add %.1f us to a context switch, or %.1f us in a drill-down, so a task with "
	    "over %.0f switches per CPU-second is counted for only part of the time",
	    cost->always_on_ns / 1000, cost->drilldown_ns / 1000,
	    SWITCH_TAX_PLANNED * 1e9 / cost->always_on_ns);
	return FINDING_INFO;
}

/* Lists the columns that work, or those that do not, after `lead`. Returns their number. */
static size_t say_columns(const struct facts *facts, bool working, const char *lead,
			  struct finding *finding)
{
	size_t count = 0;

	for (size_t i = 0; i < facts->column_count; i++) {
		const struct column_fact *column = &facts->columns[i];

		/* The doctor's busy loop has too few misses for some ratios, but they work. */
		if ((column->quality <= QUALITY_PENDING) != working)
			continue;
		say(finding, "%s%s", count++ ? ", " : lead, column->id);
		if (column->quality == QUALITY_ESTIMATED || (!working && counts_in_hardware(facts)))
			say(finding, " (%s)", quality_label(column->quality));
	}
	return count;
}

static enum finding_status check_columns(const struct facts *facts, struct finding *finding)
{
	if (facts->column_count == 0)
		return conclude(finding, FINDING_UNTESTED,
				"stalltop did not find its own process in /proc");

	const size_t working = say_columns(facts, true, "working: ", finding);

	if (say_columns(facts, false, working ? "; absent: " : "absent: ", finding) == 0)
		return FINDING_OK;
	/* The check of the events has the fix for dead ones. */
	if (counts_in_hardware(facts) && !plan_lacks_counters(facts->plan) &&
	    !plan_list_dead_events(facts->plan, finding->fixes->arena))
		offer_more_events(&facts->machine, finding);
	return FINDING_LIMITED;
}

static enum finding_status check_sampling(const struct facts *facts, struct finding *finding)
{
	if (facts->precise_sampling)
		say(finding, "%s is present, for samples that name the exact instruction",
		    facts->precise_sampling);
	else
		say(finding, "no PEBS, IBS or Arm SPE, which counting does not need");
	return FINDING_INFO;
}

static enum finding_status check_estimate(const struct facts *facts, struct finding *finding)
{
	if (facts->plan->counters == COUNTERS_PROC)
		return conclude(finding, FINDING_UNTESTED, "needs perf events");
	if (facts->estimate.code) {
		say(finding, "none of cache misses or contended lines: %s",
		    facts->estimate.message);
		return facts->counts_memory_stalls ? FINDING_INFO : FINDING_LIMITED;
	}
	return conclude(finding, FINDING_OK,
			"timer samples land after the load that waits, as the method needs");
}

const struct check pmu_checks[] = {
	{ "cpu", "CPU", check_cpu },
	{ "hypervisor", "Hypervisor", check_hypervisor },
	{ "pmu", "PMU", check_pmu },
	{ "counters", "Counters", check_counters },
	{ "events", "Events", check_events },
	{ "switches", "Switches", check_switches },
	{ "columns", "Columns", check_columns },
	{ "sampling", "Sampling", check_sampling },
	{ "estimate", "Estimate", check_estimate },
	{ 0 },
};
