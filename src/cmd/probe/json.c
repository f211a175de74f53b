/* The report for scripts. */
#include <json.h>
#include <stdlib.h>

#include "stalltop/export/output.h"
#include "wording.h"

static void add_bytes(struct json_object *object, const char *key, uint64_t bytes)
{
	json_object_object_add(object, key, json_object_new_int64((int64_t)bytes));
}

static struct json_object *new_latency(const struct probe *probe)
{
	struct json_object *array = json_object_new_array();

	for (size_t i = 0; i < probe->point_count; i++) {
		struct json_object *point = json_object_new_object();

		add_bytes(point, "bytes", probe->points[i].bytes);
		output_json_add_number(point, "ns", value_measured(probe->points[i].ns));
		json_object_array_add(array, point);
	}
	return array;
}

static struct json_object *new_caches(const struct probe *probe)
{
	struct json_object *array = json_object_new_array();
	struct probe_cache caches[PROBE_MAX_CACHES];
	const size_t count = probe_caches(probe, caches);

	for (size_t i = 0; i < count; i++) {
		struct json_object *cache = json_object_new_object();

		output_json_add_text(cache, "name", caches[i].name);
		add_bytes(cache, "bytes", caches[i].bytes);
		output_json_add_number(cache, "ns",
				       caches[i].hit ? value_measured(caches[i].hit->ns)
						     : value_absent(QUALITY_DENIED));
		json_object_array_add(array, cache);
	}
	return array;
}

static struct json_object *new_access(const struct probe *probe)
{
	struct json_object *object = json_object_new_object();

	add_bytes(object, "bytes", probe_largest(probe)->bytes);
	output_json_add_number(object, "sequential_ns", value_measured(probe->sequential_ns));
	output_json_add_number(object, "random_ns", value_measured(probe_largest(probe)->ns));
	return object;
}

static struct json_object *new_huge_pages(const struct probe *probe)
{
	struct json_object *object = json_object_new_object();
	const struct value share = probe->huge_share, small = probe->small_pages_ns;
	const double huge_ns = probe_largest(probe)->ns;

	output_json_add_number(object, "granted_pct",
			       (struct value){ 100 * share.number, share.quality });
	output_json_add_number(object, "huge_ns", (struct value){ huge_ns, small.quality });
	output_json_add_number(object, "small_ns", small);
	output_json_add_number(object, "gain",
			       (struct value){ small.number / huge_ns, small.quality });
	output_json_add_text(object, "reason", why_no_gain(probe));
	return object;
}

void probe_write_json(FILE *out, const struct probe *probe)
{
	struct json_object *document = output_json_document();
	const struct value dram = probe_dram_ns(probe);
	const char *cpu_name = probe->machine.cpu_name;
	char *summary = describe_miss(probe);

	output_json_add_text(document, "cpu", cpu_name[0] ? cpu_name : NULL);
	json_object_object_add(document, "pinned_to",
			       probe->cpu >= 0 ? json_object_new_int(probe->cpu) : NULL);
	output_json_add_text(document, "pages", describe_pages(probe));
	json_object_object_add(document, "latency", new_latency(probe));
	json_object_object_add(document, "caches", new_caches(probe));
	output_json_add_number(document, "dram_ns", dram);
	output_json_add_text(document, "stopped_by",
			     value_known(dram) ? NULL : probe->available.limit);
	json_object_object_add(document, "access", new_access(probe));
	json_object_object_add(document, "huge_pages", new_huge_pages(probe));
	output_json_add_text(document, "summary", summary);
	output_json_write(out, document);
	free(summary);
}
