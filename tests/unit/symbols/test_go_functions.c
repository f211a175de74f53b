/* Go's table of functions, on a made-up section. */
#include <stdlib.h>
#include <string.h>

#include "../../../src/symbols/go_functions.h"
#include "../unit.h"

#define TEXT 0x401000

static const struct table {
	uint32_t magic;
	uint8_t sizes[4];
	uint64_t count, files, text, offsets[5];
	char names[32];
	uint32_t entries[5], details[2][2];
} whole = {
	0xfffffff1,
	{ 0, 0, 1, 8 },
	2,
	0,
	TEXT,
	{ offsetof(struct table, names), [4] = offsetof(struct table, entries) },
	"main.main\0runtime.gcDrain",
	{ 0, 20, 0x40, 28, 0x100 },
	{ { 0, 0 }, { 0x40, 10 } },
};

/* The section is copied, so that a sanitizer sees a read past its end. */
static size_t count_functions(const struct table *table, size_t size)
{
	struct symtab functions = { 0 };
	char *copy = memcpy(malloc(size + 1), table, size);

	go_functions_add(&functions, (struct go_section){ copy, size }, (struct go_section){ 0 });
	free(functions.entries);
	free(copy);
	return functions.count;
}

TEST(a_function_ends_where_the_next_begins)
{
	struct symtab functions = { 0 };

	go_functions_add(&functions, (struct go_section){ (const char *)&whole, sizeof(whole) },
			 (struct go_section){ 0 });
	assert_string_equal(symtab_find(&functions, TEXT + 0x3f)->name, "main.main");
	assert_string_equal(symtab_find(&functions, TEXT + 0x40)->name, "runtime.gcDrain");
	assert_null(symtab_find(&functions, TEXT + 0x100));
	free(functions.entries);
}

TEST(newer_programs_have_the_start_of_the_text_in_their_module)
{
	const uint64_t module[24] = { [22] = 2 * TEXT };
	struct table table = whole;
	struct symtab functions = { 0 };

	table.text = 0;
	assert_int_equal(count_functions(&table, sizeof(table)), 0);
	go_functions_add(&functions, (struct go_section){ (const char *)&table, sizeof(table) },
			 (struct go_section){ (const char *)module, sizeof(module) });
	assert_string_equal(symtab_find(&functions, 2 * TEXT)->name, "main.main");
	free(functions.entries);
}

TEST(a_damaged_table_gives_only_what_is_whole)
{
	struct table table = whole;

	for (size_t size = 0; size < offsetof(struct table, details[1][1]) + 4; size++)
		assert_in_range(count_functions(&table, size), 0, 1);
	table.details[0][1] = UINT32_MAX;
	assert_int_equal(count_functions(&table, sizeof(table)), 1);
	table.count = UINT64_MAX;
	assert_in_range(count_functions(&table, sizeof(table)), 1, 3);
	table.magic = 0xfffffffa;
	assert_int_equal(count_functions(&table, sizeof(table)), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_function_ends_where_the_next_begins),
		cmocka_unit_test(newer_programs_have_the_start_of_the_text_in_their_module),
		cmocka_unit_test(a_damaged_table_gives_only_what_is_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
