/* Which notes share an entry in the log of messages. */
#include "../../../src/tui/message_log.h"
#include "../unit.h"

static void log_note(struct message_log *log, const char *id, const char *text)
{
	struct note note = { id, text };

	message_log_add_notes(log, &(struct snapshot){ .notes = { &note, 1 } });
}

static void a_note_replaces_the_one_with_its_id_and_no_other(void **state)
{
	struct message_log log = { 0 };

	(void)state;
	log_note(&log, "descriptor_limit", "1 task goes uncounted.");
	log_note(&log, "denied", "2 tasks go uncounted.");
	log_note(&log, "descriptor_limit", "3 tasks go uncounted.");
	assert_int_equal(log.count, 2);
	assert_string_equal(log.entries[0].text, "3 tasks go uncounted.");
	assert_string_equal(log.entries[1].text, "2 tasks go uncounted.");
	message_log_release(&log);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_note_replaces_the_one_with_its_id_and_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
