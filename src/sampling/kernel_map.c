/* Knows the kernel's functions by name, and reads call chains with them.
 *
 * Which functions appear in a chain depends on the kernel's version and on its compiler, which
 * inlines some and leaves others by a jump. So each path has several, at different depths. */
#include "kernel_map.h"

#include <linux/perf_event.h>
#include <string.h>

#define MAX_NAME_BYTES 63

/* What a function in a chain shows. */
enum frame_role {
	FRAME_NONE,
	FRAME_OTHER,	  /* The task did not ask for this work, or it is a guest's. */
	FRAME_CALL,	  /* A system call is under way. */
	FRAME_FAULT,	  /* A page fault is being handled. */
	FRAME_FAULT_KIND, /* If a fault is being handled, it is of this kind. */
};

/* It ends where the next begins. */
struct kernel_range {
	uint64_t start;
	enum frame_role role;
	struct kernel_path path;
};

/* clang-format off */
/* The first match counts. A final `*` matches any rest, and the name "*" stands for that rest. */
static const struct known_function {
	const char *pattern;
	enum frame_role role;
	const char *name;
} known_functions[] = {
	/* A softirq that a call runs itself, as to deliver a packet over loopback, is that call's
	 * work. So only the softirqs that follow an interrupt are listed. */
	{ "irq_exit*", FRAME_OTHER, NULL },
	{ "__irq_exit*", FRAME_OTHER, NULL },
	{ "asm_sysvec_*", FRAME_OTHER, NULL },
	{ "asm_common_interrupt", FRAME_OTHER, NULL },
	{ "el0_interrupt", FRAME_OTHER, NULL },
	{ "el1_interrupt", FRAME_OTHER, NULL },
	{ "ret_from_fork*", FRAME_OTHER, NULL },
	{ "kthread", FRAME_OTHER, NULL },
	{ "kvm_vcpu_ioctl", FRAME_OTHER, NULL },
	{ "kvm_arch_vcpu_ioctl_run", FRAME_OTHER, NULL },

	{ "asm_exc_page_fault", FRAME_FAULT, NULL },
	{ "page_fault", FRAME_FAULT, NULL },
	{ "async_page_fault", FRAME_FAULT, NULL },
	{ "do_page_fault", FRAME_FAULT, NULL },
	{ "do_mem_abort", FRAME_FAULT, NULL },
	{ "el0_da", FRAME_FAULT, NULL },
	{ "el0_ia", FRAME_FAULT, NULL },

	{ "do_wp_page", FRAME_FAULT_KIND, "cow" },
	{ "wp_page_copy", FRAME_FAULT_KIND, "cow" },
	{ "do_cow_fault", FRAME_FAULT_KIND, "cow" },
	{ "do_huge_pmd_wp_page", FRAME_FAULT_KIND, "cow" },
	{ "do_swap_page", FRAME_FAULT_KIND, "swap" },
	{ "do_numa_page", FRAME_FAULT_KIND, "numa" },
	{ "do_huge_pmd_numa_page", FRAME_FAULT_KIND, "numa" },
	{ "migrate_misplaced_*", FRAME_FAULT_KIND, "numa" },
	{ "do_fault", FRAME_FAULT_KIND, "file" },
	{ "__do_fault", FRAME_FAULT_KIND, "file" },
	{ "do_read_fault", FRAME_FAULT_KIND, "file" },
	{ "do_shared_fault", FRAME_FAULT_KIND, "file" },
	{ "do_page_mkwrite", FRAME_FAULT_KIND, "file" },
	{ "finish_fault", FRAME_FAULT_KIND, "file" },
	{ "filemap_map_pages", FRAME_FAULT_KIND, "file" },
	{ "do_anonymous_page", FRAME_FAULT_KIND, "anonymous" },
	{ "do_huge_pmd_anonymous_page", FRAME_FAULT_KIND, "anonymous" },
	/* do_anonymous_page() is often inlined. The other kinds call these too, but further in. */
	{ "alloc_anon_folio", FRAME_FAULT_KIND, "anonymous" },
	{ "alloc_pages_vma", FRAME_FAULT_KIND, "anonymous" },
	{ "vma_alloc_folio*", FRAME_FAULT_KIND, "anonymous" },
	{ "vma_alloc_zeroed*", FRAME_FAULT_KIND, "anonymous" },
	{ "__mem_cgroup_charge", FRAME_FAULT_KIND, "anonymous" },
	{ "map_anon_folio*", FRAME_FAULT_KIND, "anonymous" },

	{ "entry_SYSCALL_*", FRAME_CALL, NULL },
	{ "do_syscall_64", FRAME_CALL, NULL },
	{ "el0_svc*", FRAME_CALL, NULL },
	/* A call's own function often ends in a jump to one of these, and so leaves the chain. */
	{ "ksys_mmap_pgoff", FRAME_CALL, "mmap" },
	{ "vm_mmap_pgoff", FRAME_CALL, "mmap" },
	{ "__vm_munmap", FRAME_CALL, "munmap" },
	{ "do_madvise", FRAME_CALL, "madvise" },
	{ "do_mprotect_pkey", FRAME_CALL, "mprotect" },
	{ "do_futex", FRAME_CALL, "futex" },
	{ "do_sched_yield", FRAME_CALL, "sched_yield" },
	{ "do_readv", FRAME_CALL, "readv" },
	{ "do_writev", FRAME_CALL, "writev" },
	{ "do_sendfile", FRAME_CALL, "sendfile" },
	{ "do_fsync", FRAME_CALL, "fsync" },
	{ "do_sys_open*", FRAME_CALL, "openat" },
	{ "do_faccessat", FRAME_CALL, "access" },
	{ "do_readlinkat", FRAME_CALL, "readlink" },
	{ "do_unlinkat", FRAME_CALL, "unlink" },
	{ "do_epoll_wait", FRAME_CALL, "epoll_wait" },
	{ "do_epoll_pwait", FRAME_CALL, "epoll_pwait" },
	{ "kernel_clone", FRAME_CALL, "clone" },
	{ "_do_fork", FRAME_CALL, "clone" },
	{ "do_execveat_common", FRAME_CALL, "execve" },
	{ "do_group_exit", FRAME_CALL, "exit_group" },
	{ "__x64_sys_*", FRAME_CALL, "*" },
	{ "__arm64_sys_*", FRAME_CALL, "*" },
	{ "__se_sys_*", FRAME_CALL, "*" },
	{ "__do_sys_*", FRAME_CALL, "*" },
	{ "__sys_*", FRAME_CALL, "*" },
	{ "ksys_*", FRAME_CALL, "*" },
};

static const struct {
	const char *inside, *outside;
} renamed_calls[] = {
	{ "newstat", "stat" }, { "newlstat", "lstat" }, { "newfstat", "fstat" },
	{ "newuname", "uname" }, { "sendfile64", "sendfile" }, { "mmap_pgoff", "mmap" },
};
/* clang-format on */

static const char *const mapping_calls[] = { "mmap", "munmap",	"mremap",
					     "brk",  "madvise", "mprotect" };

/* Returns what the pattern's `*` matched, or NULL if the name does not match. A compiler's suffix,
 * as in "do_fault.isra.0", is no part of a name. */
static const char *match(const char *pattern, const char *name)
{
	while (*pattern && *pattern == *name) {
		pattern++;
		name++;
	}
	return *pattern == '*' || (!*pattern && (!*name || *name == '.')) ? name : NULL;
}

static const char *call_name(struct kernel_map *map, const char *rest)
{
	const size_t length = strspn(rest, "abcdefghijklmnopqrstuvwxyz0123456789_");

	for (size_t i = 0; i < ARRAY_LENGTH(renamed_calls); i++)
		if (match(renamed_calls[i].inside, rest))
			return renamed_calls[i].outside;
	return length > 0 && length <= MAX_NAME_BYTES
		       ? arena_printf(&map->names, "%.*s", (int)length, rest)
		       : NULL;
}

static enum kernel_path_kind kind_of_call(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_LENGTH(mapping_calls); i++)
		if (strcmp(name, mapping_calls[i]) == 0)
			return PATH_MAPPING;
	return name && match("futex*", name) ? PATH_FUTEX : PATH_SYSCALL;
}

static struct kernel_range range_of(struct kernel_map *map, const struct kernel_symbol *symbol)
{
	for (size_t i = 0; i < ARRAY_LENGTH(known_functions); i++) {
		const struct known_function *known = &known_functions[i];
		const char *rest = match(known->pattern, symbol->name), *name = known->name;

		if (!rest)
			continue;
		if (name && name[0] == '*')
			name = call_name(map, rest);
		return (struct kernel_range){
			symbol->address,
			known->role,
			{ known->role == FRAME_CALL ? kind_of_call(name) : PATH_FAULT, name },
		};
	}
	return (struct kernel_range){ .start = symbol->address };
}

/* Unknown functions only end the range before them, so a run of them needs one entry. That leaves
 * a few in a hundred. */
void kernel_map_add(struct kernel_map *map, const struct kernel_symbol *symbol)
{
	/* The last two mark the padding before a function. */
	if ((symbol->module[0] && strcmp(symbol->module, "kvm") != 0) ||
	    match("__pfx_*", symbol->name) || match("__cfi_*", symbol->name))
		return;

	const struct kernel_range range = range_of(map, symbol);
	const struct kernel_range *last = map->count > 0 ? &map->ranges[map->count - 1] : NULL;

	if (range.role != FRAME_NONE || symbol->module[0] ||
	    (last && last->role != FRAME_NONE && last->start != range.start))
		*ARRAY_PUSH(map->ranges, map->count) = range;
}

/* Of a function's aliases, a known one goes last, which is where a search ends. */
static int compare_ranges(const void *left, const void *right)
{
	const struct kernel_range *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->role, b->role);
}

void kernel_map_finish(struct kernel_map *map)
{
	ARRAY_SORT(map->ranges, map->count, compare_ranges);
}

static struct kernel_range range_at(const struct kernel_map *map, uint64_t address)
{
	size_t low = 0, high = map->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (map->ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	/* The last range has no end, and so would take in the modules above it. */
	return low > 0 && low < map->count ? map->ranges[low - 1] : (struct kernel_range){ 0 };
}

/* The outermost name counts, since execve() maps files and a copy on write allocates a page. But a
 * fault within a call is a fault, and an interrupt of either is neither. */
struct kernel_path kernel_map_read_chain(const struct kernel_map *map, const uint64_t *chain,
					 size_t length)
{
	struct kernel_path path = { PATH_UNKNOWN, NULL };

	/* The kernel gives no frames for a sample that interrupted a guest. */
	if (length == 0)
		return (struct kernel_path){ PATH_OTHER, NULL };
	for (size_t i = length; i-- > 0 && chain[i] < (uint64_t)PERF_CONTEXT_MAX;) {
		/* A call that never returns may be the last instruction of its function. */
		const bool is_return_address = i > 0 && chain[i - 1] < (uint64_t)PERF_CONTEXT_MAX;
		const struct kernel_range range = range_at(map, chain[i] - is_return_address);
		const bool in_fault = path.kind == PATH_FAULT;

		if (range.role == FRAME_OTHER)
			return (struct kernel_path){ PATH_OTHER, NULL };
		if (in_fault
			    ? range.role == FRAME_FAULT_KIND && !path.name
			    : range.role == FRAME_FAULT || (range.role == FRAME_CALL && !path.name))
			path = range.path;
	}
	return path;
}
