/* Reads command lines on worker threads, and keeps them in the process table. */
#include "commands.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/proc/task.h"

static void *read_command(id_t tid)
{
	/* The spare room lets text_clean() see that a command is too long. */
	char text[COMMAND_MAX_BYTES + 64];

	task_read_command(text, sizeof(text), (pid_t)tid);
	return text_clean(text, COMMAND_MAX_BYTES);
}

static void take_command(struct process *process)
{
	char *command = lookup_finish(&process->command_lookup);

	if (!command)
		return;
	/* A process that has exited since the scan reads as empty, so its earlier one is kept. */
	if (!*command && process->identity.command) {
		free(command);
		return;
	}
	free((char *)process->identity.command);
	process->identity.command = command;
}

/* Returns NULL unless the task's command line is needed and can still be read. */
static struct process *process_to_read(const struct task_sample *task, struct process_table *table,
				       const struct demand *demand)
{
	return !task->exited && !task->summed && task_filter_may_match(&demand->filter, task)
		       ? process_table_find(table, task->id.pid)
		       : NULL;
}

static void read_commands(struct workers *workers, struct snapshot *snapshot,
			  struct process_table *table, const struct demand *demand, uint64_t now_ns)
{
	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct process *process = process_to_read(&snapshot->tasks[i], table, demand);

		if (!process)
			continue;
		take_command(process);
		if (process->described_ns > process->command_lookup.begun_ns)
			lookup_begin(&process->command_lookup, workers, read_command,
				     (id_t)process->live_tid, now_ns);
	}
	workers_run(workers);
	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];
		struct process *process = process_to_read(task, table, demand);

		if (!process) {
			task->command = task->command ? task->command : "";
			continue;
		}
		take_command(process);
		if (process->identity.command &&
		    (!task->command || strcmp(task->command, process->identity.command) != 0))
			task->command = arena_strdup(&snapshot->arena, process->identity.command);
	}
}

void commands_add(struct workers *workers, struct snapshot *snapshot, struct process_table *table,
		  const struct demand *demand, uint64_t now_ns)
{
	if (demand->commands)
		read_commands(workers, snapshot, table, demand, now_ns);
	for (size_t i = 0; i < snapshot->task_count; i++)
		if (!demand->commands || !task_filter_matches(&demand->filter, &snapshot->tasks[i]))
			snapshot->tasks[i].command = NULL;
}
