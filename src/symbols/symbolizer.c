/* Runs the subprocesses that read symbols, limits what they cost, and explains their failures. */
#include "stalltop/symbols/symbolizer.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "dso_source.h"
#include "elf_symbols.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"
#include "symtab.h"

#define MAX_TEXT_BYTES 1024

/* Each back reference in a mangled name can double the length that it expands to. */
#define MAX_MANGLED_BYTES 1024
#define MAX_BACK_REFERENCES 32

/* In a live view new addresses keep turning up, and each query reads the file again. So after an
 * initial allowance of CPU time, the queries of one file get at most 1/30 of a CPU for names and
 * 1/100 for lines. */
#define BURST_CPU_NS (500 * NS_PER_MS)
static const uint64_t pause_per_cost[] = { [SYMBOL_NAME] = 30, [SYMBOL_LINE] = 100 };

/* Symbols that lie in one DSO. */
struct symbol_query {
	struct dso *dso;
	enum symbol_part part;
	struct code_symbol **symbols;
	size_t count;
};

/* Back references look like "S_", "S1A_" and "T0_". */
static unsigned count_back_references(const char *name)
{
	unsigned count = 0;

	for (const char *at = name; (at = strpbrk(at, "ST")); at++) {
		const size_t digits = strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");

		if (at[1 + digits] == '_') {
			count++;
			at += digits;
		}
	}
	return count;
}

/* Returns a demangled C++ name, which the caller frees, or NULL. It needs libstdc++ at run time. */
static char *demangle(const char *name)
{
	static char *(*cxa_demangle)(const char *name, char *buffer, size_t *size, int *status);
	static bool tried; /* Only the subprocess gets here, and it has one thread. */
	int status;

	if (!text_after(name, "_Z") || strlen(name) > MAX_MANGLED_BYTES ||
	    count_back_references(name) > MAX_BACK_REFERENCES)
		return NULL;

	void *library = tried ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);

	tried = true;
	if (library)
		*(void **)&cxa_demangle = dlsym(library, "__cxa_demangle");
	return cxa_demangle ? cxa_demangle(name, NULL, NULL, &status) : NULL;
}

/* The subprocess writes a line for each symbol: the function's start or the line's number, a space,
 * and the name of the function or the file, which is empty if unknown. */
static void write_answer(FILE *out, enum symbol_part part, uint64_t number, const char *raw)
{
	char *demangled = raw && part == SYMBOL_NAME ? demangle(raw) : NULL;
	char *text = text_clean(demangled ? demangled : raw ? raw : "", MAX_TEXT_BYTES);

	fprintf(out, "%" PRIu64 " %s\n", number, text);
	free(text);
	free(demangled);
}

static enum subprocess_status answer_from_perf_map(void *context, FILE *out)
{
	const struct symbol_query *query = context;
	struct symtab names = { 0 };
	char *text = symtab_read_perf_map(&names, dso_open(query->dso));

	for (size_t i = 0; i < query->count; i++) {
		const struct symtab_entry *entry = symtab_find(&names, query->symbols[i]->offset);

		write_answer(out, SYMBOL_NAME, 0, entry ? entry->name : NULL);
	}
	free(names.entries);
	free(text);
	return SUBPROCESS_OK;
}

static enum subprocess_status answer_from_elf(void *context, FILE *out)
{
	const struct symbol_query *query = context;
	struct dso *dso = query->dso;
	const int fd = dso_open(dso);

	errno = 0;

	struct elf_symbols *elf = elf_symbols_open(fd, dso->path, dso->source->root, query->part);
	bool limited = errno == ENOMEM;

	if (!elf)
		return limited ? SUBPROCESS_MEMORY_LIMIT : SUBPROCESS_FAILED;
	for (size_t i = 0; i < query->count; i++) {
		const struct elf_symbol found = elf_symbols_find(elf, query->symbols[i]->offset);

		limited |= errno == ENOMEM;
		write_answer(out, query->part, found.number, found.text);
	}
	elf_symbols_close(elf);
	return limited ? SUBPROCESS_MEMORY_LIMIT : SUBPROCESS_OK;
}

static void store_answer(struct code_symbol *symbol, enum symbol_part part, const char *answer)
{
	char *rest;
	const uint64_t number = strtoull(answer, &rest, 10);
	char *text = rest[0] && rest[1] ? text_clean(rest + 1, MAX_TEXT_BYTES) : NULL;

	symbol->resolved[part] = true;
	if (part == SYMBOL_NAME) {
		free(symbol->name);
		symbol->name = text;
		symbol->start = number;
	} else {
		symbol->file = text;
		symbol->line = (unsigned)number;
	}
}

static void run_query(const struct symbolizer *symbolizer, struct symbol_query *query)
{
	struct symbol_load *load = &query->dso->source->loads[query->part];

	load->memory = subprocess_memory_limit();

	struct subprocess subprocess = {
		.function = query->dso->kind == DSO_FILE ? answer_from_elf : answer_from_perf_map,
		.context = query,
		.memory_bytes = load->memory.bytes,
		.deadline_ns = symbolizer->deadline_ns,
		.cancelled = symbolizer->cancelled,
	};

	load->status = subprocess_run(&subprocess);

	const uint64_t now_ns = clock_now_ns(), factor = pause_per_cost[query->part];
	char *cursor = subprocess.output;

	/* This is a token bucket, stored as the time at which it next has a token. */
	if (load->next_ns + BURST_CPU_NS * factor < now_ns)
		load->next_ns = now_ns - BURST_CPU_NS * factor;
	load->next_ns += subprocess.cpu_ns * factor;

	/* A line that was cut short would give a false name. */
	for (size_t i = 0; i < query->count && cursor && strchr(cursor, '\n'); i++)
		store_answer(query->symbols[i], query->part, strsep(&cursor, "\n"));
	free(subprocess.output);
}

static bool needs_query(const struct code_symbol *symbol, enum symbol_part part)
{
	const struct dso *dso = symbol->dso;
	const enum subprocess_status status = dso->source->loads[part].status;

	/* Two of the failures are not the file's fault, and are tried again. */
	if (status != SUBPROCESS_OK && status != SUBPROCESS_NOT_STARTED &&
	    status != SUBPROCESS_TIMED_OUT)
		return false;
	/* A JIT compiler reuses addresses, so its names are never kept. */
	if (dso->kind == DSO_JIT)
		return part == SYMBOL_NAME;
	return dso->kind == DSO_FILE && !symbol->resolved[part] && !elf_symbols_limitation &&
	       (part == SYMBOL_NAME || symbol->resolved[SYMBOL_NAME]);
}

bool symbolizer_is_pending(const struct code_symbol *symbol)
{
	return !symbol->resolved[SYMBOL_NAME] && needs_query(symbol, SYMBOL_NAME) &&
	       symbol->dso->source->loads[SYMBOL_NAME].status == SUBPROCESS_OK;
}

static int by_dso(const void *left, const void *right)
{
	const struct code_symbol *const *a = left, *const *b = right;

	return COMPARE((uintptr_t)(*a)->dso, (uintptr_t)(*b)->dso);
}

void symbolizer_resolve(const struct symbolizer *symbolizer, enum symbol_part part,
			struct code_symbol **symbols, size_t count)
{
	size_t needed = 0;

	for (size_t i = 0; i < count; i++)
		if (needs_query(symbols[i], part))
			symbols[needed++] = symbols[i];
	qsort(symbols, needed, ELEMENT_SIZE(symbols), by_dso);
	for (size_t i = 0; i < needed;) {
		struct symbol_query query = { symbols[i]->dso, part, &symbols[i], 0 };

		for (; i < needed && symbols[i]->dso == query.dso; i++)
			query.count++;
		if (clock_now_ns() >= query.dso->source->loads[part].next_ns)
			run_query(symbolizer, &query);
	}
}

static const char *describe_failure(const struct symbol_load *load, struct arena *arena)
{
	switch (load->status) {
	case SUBPROCESS_OK:
	case SUBPROCESS_FAILED:
		break;
	case SUBPROCESS_CRASHED:
		return "the process that read them crashed or was killed";
	case SUBPROCESS_MEMORY_LIMIT:
		return arena_printf(
			arena, "they need more memory than the limit of %" PRIu64 " MiB%s%s",
			load->memory.bytes / MIB, load->memory.limit ? ", which follows from " : "",
			load->memory.limit ? load->memory.limit : "");
	case SUBPROCESS_CPU_LIMIT:
		return arena_printf(arena, "they need more CPU time than the limit of %d s",
				    SUBPROCESS_CPU_LIMIT_S);
	case SUBPROCESS_HUNG:
		return arena_printf(arena, "the file system gave no answer for %d s", HANG_LIMIT_S);
	case SUBPROCESS_TIMED_OUT:
		return arena_printf(arena, "the limit of %d s for all files had passed",
				    SYMBOLIZER_LIMIT_S);
	case SUBPROCESS_CANCELLED:
		return "a signal interrupted it";
	case SUBPROCESS_NOT_STARTED:
		return "a process to read them could not be started";
	}
	return NULL;
}

void symbolizer_note_build(struct notes *notes, struct arena *arena)
{
	if (elf_symbols_limitation)
		notes_add(notes, arena, "no_libdw", "%s", elf_symbols_limitation);
}

void symbolizer_note_failure(const struct dso *dso, struct notes *notes, struct arena *arena)
{
	const char *names_cause = describe_failure(&dso->source->loads[SYMBOL_NAME], arena);
	const char *cause = names_cause ? names_cause
					: describe_failure(&dso->source->loads[SYMBOL_LINE], arena);

	if (!cause)
		return;

	const char *path = dso->kind == DSO_JIT
				   ? arena_printf(arena, "/tmp/perf-%d.map", (int)dso->source->pid)
				   : text_clean_in(arena, dso->path, MAX_TEXT_BYTES / 4);

	notes_add(notes, arena, "symbols_not_loaded", "The %s of %s were not loaded: %s.",
		  names_cause ? "symbols" : "source lines", path, cause);
}

bool symbolizer_note_unnamed(const struct dso *dso, struct notes *notes, struct arena *arena)
{
	const enum subprocess_status status = dso->source->loads[SYMBOL_NAME].status;

	if (dso->kind == DSO_OPAQUE || (dso->kind == DSO_FILE && elf_symbols_limitation) ||
	    (status != SUBPROCESS_OK && status != SUBPROCESS_FAILED))
		return false;

	const char *path = text_clean_in(arena, dso->path, MAX_TEXT_BYTES);

	if (dso->kind == DSO_JIT)
		notes_add(
			notes, arena, "no_perf_map",
			"Generated code has names if its runtime writes them to /tmp/perf-%d.map.",
			(int)dso->source->pid);
	else if (status == SUBPROCESS_OK)
		notes_add(notes, arena, "stripped",
			  "%s is stripped: install its debug symbols for names.", path);
	else
		notes_add(notes, arena, "unreadable_dso", "%s could not be read for names.", path);
	return true;
}
