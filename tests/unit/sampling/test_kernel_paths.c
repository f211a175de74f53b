/* Call chains as several kernels and compilers leave them, over a made-up list of symbols. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../../src/sampling/kernel_classifier.h"
#include "../unit.h"

#define TEXT_START UINT64_C(0xffffffff81000000)
#define FUNCTION_BYTES 0x100
#define MAX_FRAMES 16

#define CALL "entry_SYSCALL_64_after_hwframe do_syscall_64 "
#define FAULT "asm_exc_page_fault do_user_addr_fault handle_mm_fault "

static const char *const functions[] = {
	"entry_SYSCALL_64_after_hwframe",
	"asm_exc_page_fault",
	"asm_sysvec_call_function",
	"ret_from_fork_asm",
	"do_syscall_64",
	"do_user_addr_fault",
	"handle_mm_fault",
	"ksys_read",
	"vfs_read",
	"__x64_sys_sendto",
	"do_softirq",
	"__irq_exit_rcu",
	"__se_sys_futex",
	"__do_sys_newfstat.llvm.42",
	"ksys_mmap_pgoff",
	"__x64_sys_execve",
	"vm_mmap_pgoff",
	"__x64_sys_exit_group",
	"do_wp_page",
	"vma_alloc_folio_noprof",
	"do_fault.isra.0",
	"do_fault_around",
	"do_swap_page",
	"__x64_sys_ioctl",
	"el0_svc",
	"__arm64_sys_sched_yield",
	"el0_da",
	"proc_sys_read",
	"_etext",
	/* These are of the module kvm, which lists them backwards. */
	"kvm_before",
	"kvm_arch_vcpu_ioctl_run",
	"kvm_after",
};

#define CORE_FUNCTIONS (ARRAY_LENGTH(functions) - 3)

static struct kernel_map map;

static int build_map(void **state __attribute__((unused)))
{
	for (size_t i = 0; i < ARRAY_LENGTH(functions); i++) {
		const bool core = i < CORE_FUNCTIONS;
		const size_t at = core ? i : ARRAY_LENGTH(functions) - 1 - (i - CORE_FUNCTIONS);

		kernel_map_add(&map, &(struct kernel_symbol){ TEXT_START + at * FUNCTION_BYTES,
							      functions[at], core ? "" : "kvm" });
	}
	kernel_map_finish(&map);
	return 0;
}

static uint64_t address_of(const char *name)
{
	size_t i = 0;

	while (i < ARRAY_LENGTH(functions) && strcmp(functions[i], name) != 0)
		i++;
	assert_true(i < ARRAY_LENGTH(functions));
	return TEXT_START + i * FUNCTION_BYTES;
}

/* `frames` has the outermost first. Each caller's call is its last instruction. */
static struct kernel_path classify(struct kernel_classifier *classifier, struct sample sample,
				   const char *frames)
{
	uint64_t chain[MAX_FRAMES], *first = chain + MAX_FRAMES;
	char *copy = xstrdup(frames), *rest = copy;

	for (const char *name; (name = strsep(&rest, " "));)
		*--first = address_of(name) + (rest ? FUNCTION_BYTES : 0);
	*--first = (uint64_t)PERF_CONTEXT_KERNEL;
	free(copy);
	sample.kernel = true;
	sample.callchain = first;
	sample.callchain_length = (size_t)(chain + MAX_FRAMES - first);
	return kernel_classify(classifier, &map, &sample);
}

static void assert_path(struct kernel_path path, enum kernel_path_kind kind, const char *name)
{
	assert_int_equal(path.kind, kind);
	assert_string_equal(path.name ? path.name : "", name);
}

static void expect(const char *frames, enum kernel_path_kind kind, const char *name)
{
	static struct kernel_classifier classifier;

	classifier = (struct kernel_classifier){ 0 };
	assert_path(classify(&classifier, (struct sample){ .pid = 1, .tid = 1 }, frames), kind,
		    name);
}

/* Offers samples of 2 ms each in the kernel, `apart_ms` apart. */
static bool needs_map(pid_t pid, uint64_t apart_ms)
{
	static struct kernel_classifier classifier;
	struct sample sample = { .pid = pid, .kernel = true };
	bool needed = false;

	classifier = (struct kernel_classifier){ 0 };
	for (int i = 0; i < 100; i++, sample.time_ns += apart_ms * 1000000)
		needed = kernel_map_is_needed(&classifier, &sample, 2e6);
	return needed;
}

TEST(symbols_are_read_only_for_other_processes_that_are_often_in_the_kernel)
{
	assert_true(needs_map(getpid() + 1, 10));
	assert_false(needs_map(getpid() + 1, 25));
	assert_false(needs_map(getpid(), 2));
}

TEST(a_call_is_named_by_its_outermost_known_function)
{
	expect(CALL "ksys_read vfs_read", PATH_SYSCALL, "read");
	expect(CALL "__do_sys_newfstat.llvm.42", PATH_SYSCALL, "fstat");
	expect(CALL "__x64_sys_execve vm_mmap_pgoff", PATH_SYSCALL, "execve");
	expect(CALL "__x64_sys_exit_group vfs_read", PATH_SYSCALL, "exit_group");
	expect("el0_svc __arm64_sys_sched_yield", PATH_SYSCALL, "sched_yield");
	expect(CALL "proc_sys_read", PATH_SYSCALL, "");
}

TEST(calls_for_memory_and_for_locks_are_kinds_of_their_own)
{
	expect(CALL "ksys_mmap_pgoff", PATH_MAPPING, "mmap");
	expect(CALL "__se_sys_futex", PATH_FUTEX, "futex");
}

TEST(a_fault_has_its_kind_even_within_a_call)
{
	expect(FAULT "vma_alloc_folio_noprof", PATH_FAULT, "anonymous");
	expect(FAULT "do_wp_page vma_alloc_folio_noprof", PATH_FAULT, "cow");
	expect(FAULT "do_fault.isra.0", PATH_FAULT, "file");
	expect("el0_da do_swap_page", PATH_FAULT, "swap");
	expect(FAULT "do_fault_around", PATH_FAULT, "");
	expect(CALL "ksys_read " FAULT "do_wp_page", PATH_FAULT, "cow");
	expect(CALL "ksys_mmap_pgoff handle_mm_fault do_wp_page", PATH_MAPPING, "mmap");
}

TEST(interrupts_kernel_threads_and_guests_are_no_calls)
{
	expect(CALL "ksys_read asm_sysvec_call_function", PATH_OTHER, "");
	expect(FAULT "__irq_exit_rcu do_softirq", PATH_OTHER, "");
	expect("ret_from_fork_asm ksys_read", PATH_OTHER, "");
	expect(CALL "__x64_sys_ioctl kvm_arch_vcpu_ioctl_run kvm_after", PATH_OTHER, "");
	assert_path(kernel_map_read_chain(&map, NULL, 0), PATH_OTHER, "");
	expect(CALL "__x64_sys_ioctl kvm_before kvm_after", PATH_SYSCALL, "ioctl");
	expect(CALL "__x64_sys_sendto do_softirq", PATH_SYSCALL, "sendto");
}

TEST(a_broken_chain_or_a_missing_map_leaves_the_path_unknown)
{
	static struct kernel_classifier classifier;
	const struct sample user = { .pid = 1 }, kernel = { .pid = 1, .kernel = true };

	expect("vfs_read", PATH_UNKNOWN, "");
	assert_path(kernel_classify(&classifier, NULL, &kernel), PATH_UNKNOWN, "");
	assert_path(kernel_classify(&classifier, NULL, &user), PATH_UNKNOWN, "");
	assert_path(kernel_classify(&classifier, &map, &user), PATH_USER, "");
}

TEST(time_in_the_entry_code_goes_to_the_call_that_was_made_there_before)
{
	static struct kernel_classifier classifier;
	const uint64_t lock[] = { 0, 0, 0x401000 }, file[] = { 0, 0, 0x402010 };
	const struct sample locking = { .pid = 1, .tid = 1, .registers = lock };
	const struct sample reading = { .pid = 1, .tid = 2, .registers = file };
	const struct sample stranger = { .pid = 1 + CALL_SITE_SLOTS, .tid = 1, .registers = lock };

	classify(&classifier, locking, CALL "__se_sys_futex");
	classify(&classifier, reading, CALL "ksys_read");
	assert_path(classify(&classifier, locking, "do_syscall_64"), PATH_FUTEX, "futex");
	assert_path(classify(&classifier, reading, "do_syscall_64"), PATH_SYSCALL, "read");
	assert_path(classify(&classifier, stranger, "do_syscall_64"), PATH_SYSCALL, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			symbols_are_read_only_for_other_processes_that_are_often_in_the_kernel),
		cmocka_unit_test(a_call_is_named_by_its_outermost_known_function),
		cmocka_unit_test(calls_for_memory_and_for_locks_are_kinds_of_their_own),
		cmocka_unit_test(a_fault_has_its_kind_even_within_a_call),
		cmocka_unit_test(interrupts_kernel_threads_and_guests_are_no_calls),
		cmocka_unit_test(a_broken_chain_or_a_missing_map_leaves_the_path_unknown),
		cmocka_unit_test(
			time_in_the_entry_code_goes_to_the_call_that_was_made_there_before),
	};

	return cmocka_run_group_tests(tests, build_map, NULL);
}
