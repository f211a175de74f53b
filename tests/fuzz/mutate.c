/* Most changes of single bytes are syntax errors. These keep the syntax, and so get further. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

struct span {
	size_t start, length;
};

static const char *const extremes[] = {
	"0",	      "1",	"-1",	"2147483647",	       "4294967296",
	"1e308",      "1e-320", "1e30", "9223372036854775807", "18446744073709551615",
	"0.00000001",
};

static int in_number(int byte)
{
	return isdigit(byte) || byte == '.';
}

static int in_word(int byte)
{
	return isalnum(byte) || byte == '_';
}

static int in_line(int byte)
{
	return byte != '\n';
}

/* The first run of such bytes from a random place on. It may be empty. */
static struct span pick(const uint8_t *bytes, size_t size, int (*belongs)(int), unsigned *seed)
{
	size_t start = (size_t)rand_r(seed) % size;

	while (start < size && !belongs(bytes[start]))
		start++;

	size_t end = start;

	while (start > 0 && belongs(bytes[start - 1]))
		start--;
	while (end < size && belongs(bytes[end]))
		end++;
	return (struct span){ start, end - start };
}

/* A number becomes an extreme one, a word or a line becomes another of the input, or it goes. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
	static int (*const kinds[])(int) = { in_number, in_number, in_word, in_line };
	const size_t choice = (size_t)rand_r(&seed) % (2 * ARRAY_LENGTH(kinds));

	if (size == 0 || choice >= ARRAY_LENGTH(kinds))
		return LLVMFuzzerMutate(bytes, size, room);

	const struct span old = pick(bytes, size, kinds[choice], &seed);
	const struct span other = pick(bytes, size, kinds[choice], &seed);
	char *text = kinds[choice] == in_number
			     ? xstrdup(extremes[(size_t)rand_r(&seed) % ARRAY_LENGTH(extremes)])
			     : strndup((char *)bytes + other.start,
				       rand_r(&seed) % 4 ? other.length : 0);
	const size_t length = strlen(text), end = old.start + old.length;

	if (size - old.length + length <= room) {
		memmove(bytes + old.start + length, bytes + end, size - end);
		memcpy(bytes + old.start, text, length);
		size = size - old.length + length;
	}
	free(text);
	return size;
}
