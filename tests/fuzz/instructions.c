/* Machine code, sampled at each of its first bytes and taken on to the estimate's sum of waits. */
#include <math.h>
#include <string.h>

#include "../../src/estimate/x86/site.h"
#include "fuzz.h"
#include "stalltop/base/clock.h"

#ifdef HAVE_ZYDIS

#define CODE_START 0x400000
#define DATA_START UINT64_C(0x10000000)
#define SAMPLES 24

/* They point into the data, unless the bytes after the code say otherwise. */
static struct sample sample_at(size_t offset, struct input input, size_t code_size,
			       uint64_t registers[REGISTER_COUNT])
{
	struct sample sample = { .tid = 1, .time_ns = offset * NS_PER_MS, .registers = registers };
	const size_t bytes = REGISTER_COUNT * sizeof(*registers);
	const size_t spare = input.size - code_size;

	sample.ip = CODE_START + offset;
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		registers[i] = i % 2 ? DATA_START + i * offset * 4096 : i * offset;
	memcpy(registers, input.text + code_size, spare < bytes ? spare : bytes);
	return sample;
}

void fuzz_instructions(struct input input)
{
	struct mapping data = { .start = DATA_START,
				.end = 16 * DATA_START,
				.path = (char[]){ "" } };
	struct maps maps = {
		.list = &data, .count = 1, .regions_stale = true, .next_read_ns = UINT64_MAX
	};
	struct code_bytes excerpt = { .start = CODE_START, .length = sizeof(excerpt.bytes) };
	struct observation seen[2 * SAMPLES];
	uint64_t registers[REGISTER_COUNT];
	size_t count = 0;

	if (input.size < excerpt.length)
		excerpt.length = input.size;
	memcpy(excerpt.bytes, input.text, excerpt.length);
	for (size_t offset = 0, i = 0;
	     offset < excerpt.length && offset <= CODE_RADIUS && i < SAMPLES; i++) {
		const struct sample sample = sample_at(offset, input, excerpt.length, registers);
		const unsigned length = instruction_length(&excerpt, sample.ip);
		struct sample_site site;

		REQUIRE(offset + length <= excerpt.length, "length");
		site_decode(&site, &excerpt, sample.ip);
		REQUIRE(!site.behind.count || site.blamed < site.behind.count, "blame");
		count += site_observe(&site, &sample, &maps, &seen[count]);
		offset += length ? length : 1;
	}
	for (size_t i = 0; i < count; i++) {
		seen[i].sample.pid = (pid_t)(i % 3);
		seen[i].resident_bytes = 1e9F;
	}
	waits_judge(&(struct observations){ seen, count }, &(struct machine){ 0 });
	for (size_t i = 0; i < count; i++) {
		const struct judged_sample *judged = &seen[i].sample;

		REQUIRE(judged->low >= 0 && judged->low <= judged->high && judged->high <= 1,
			"waits");
		REQUIRE(isfinite(judged->footprint_bytes), "size");
	}
}

#endif
