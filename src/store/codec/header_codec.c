// SPDX-License-Identifier: MIT
#include "store/codec/header_codec.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static const char *const level_keys[NR_TOPOLOGY_LEVELS] = {
	[TOPOLOGY_CORE] = "core",	[TOPOLOGY_CLUSTER] = "cluster", [TOPOLOGY_CACHE] = "cache",
	[TOPOLOGY_BOOK] = "book",	[TOPOLOGY_DRAWER] = "drawer",	[TOPOLOGY_NODE] = "node",
	[TOPOLOGY_PACKAGE] = "package",
};

static json_t *encode_cpu(const struct topology_cpu *cpu)
{
	json_t *shares = json_object();

	for (int level = 0; level < NR_TOPOLOGY_LEVELS; level++)
		if (cpu->shares[level])
			json_object_set_new(shares, level_keys[level],
					    encode_cpus(cpu->shares[level]));
	return json_pack("{si si si so}", "cpu", cpu->id, "node", cpu->node, "capacity",
			 cpu->capacity, "shares", shares);
}

json_t *topology_encode(const struct topology *topology)
{
	json_t *cpus = json_array();

	for (size_t i = 0; i < topology->nr_cpus; i++)
		json_array_append_new(cpus, encode_cpu(&topology->cpus[i]));
	return json_pack("{so so so}", "isolated", encode_cpus(&topology->isolated), "tickless",
			 encode_cpus(&topology->tickless), "cpus", cpus);
}

static void encode_text_if_any(json_t *object, const char *key, const char *text)
{
	if (*text)
		json_object_set_new(object, key, encode_text(text));
}

json_t *header_encode(const struct header *header)
{
	const struct machine *machine = &header->machine;
	json_t *facts = json_pack("{so si si si}", "kernel", encode_text(machine->kernel), "hz",
				  machine->hz, "user_hz", machine->user_hz, "schedstat_version",
				  machine->schedstat_version);
	json_t *object;

	if (machine->pid)
		json_object_set_new(facts, "pid", json_integer(machine->pid));
	encode_text_if_any(facts, "host", machine->host);
	encode_text_if_any(facts, "kernel_build", machine->kernel_build);
	encode_text_if_any(facts, "cpu_model", machine->cpu_model);
	encode_text_if_any(facts, "command", machine->command);
	encode_text_if_any(facts, "note", machine->note);
	encode_flag(facts, "raw_dumps", machine->raw_dumps);
	encode_flag(facts, "hz_assumed", machine->hz_assumed);
	encode_flag(facts, "since_boot", machine->since_boot);
	object = json_pack("{ss si so so}", "format", "schedtop", "version", FORMAT_VERSION,
			   "machine", facts, "topology", topology_encode(header->topology));
	/* The width is fixed, so that the recorder can fill the number in afterwards. */
	if (header->nr_samples.present)
		json_object_set_new(object, "nr_samples",
				    json_sprintf("%012" PRIu64, header->nr_samples.value));
	return object;
}

static void decode_set(struct decoder *decoder, const json_t *object, const char *key,
		       struct cpumask *set)
{
	const struct cpumask *cpus = decode_cpus(decoder, object, key);

	if (cpus)
		*set = *cpus;
}

struct topology *topology_decode(struct decoder *decoder, const json_t *object)
{
	const json_t *cpus = decode_array(decoder, object, "cpus", MAX_CPUS);
	struct topology *topology = topology_new();
	int least = 0;

	if (!json_is_object(object))
		decode_fail(decoder, "topology", "an object");
	decode_set(decoder, object, "isolated", &topology->isolated);
	decode_set(decoder, object, "tickless", &topology->tickless);
	for (size_t i = 0; i < json_array_size(cpus) && !decoder->failed; i++) {
		const json_t *item = json_array_get(cpus, i),
			     *shares = json_object_get(item, "shares");
		struct topology_cpu *cpu = ARRAY_APPEND(topology->cpus, topology->nr_cpus);

		cpu->id = decode_int(decoder, item, "cpu", least, MAX_CPUS - 1);
		cpu->node = decode_int(decoder, item, "node", -1, MAX_CPUS - 1);
		cpu->capacity = decode_int(decoder, item, "capacity", 0, INT_MAX);
		for (int level = 0; level < NR_TOPOLOGY_LEVELS; level++)
			cpu->shares[level] = decode_cpus(decoder, shares, level_keys[level]);
		least = cpu->id + 1;
	}
	return topology;
}

static const char *decode_text_if_any(struct decoder *decoder, const json_t *object,
				      const char *key)
{
	return decode_has(object, key) ? decode_text(decoder, object, key) : "";
}

static void decode_machine(struct decoder *decoder, const json_t *object, struct machine *machine)
{
	*machine = (struct machine){ 0 };
	if (decode_has(object, "pid"))
		machine->pid = decode_int(decoder, object, "pid", 1, INT_MAX);
	TEXT_COPY(machine->host, decode_text_if_any(decoder, object, "host"));
	TEXT_COPY(machine->kernel, decode_text(decoder, object, "kernel"));
	TEXT_COPY(machine->kernel_build, decode_text_if_any(decoder, object, "kernel_build"));
	TEXT_COPY(machine->cpu_model, decode_text_if_any(decoder, object, "cpu_model"));
	TEXT_COPY(machine->command, decode_text_if_any(decoder, object, "command"));
	TEXT_COPY(machine->note, decode_text_if_any(decoder, object, "note"));
	machine->hz = decode_int(decoder, object, "hz", 1, MAX_HZ);
	machine->user_hz = decode_int(decoder, object, "user_hz", 1, MAX_HZ);
	machine->schedstat_version = decode_int(decoder, object, "schedstat_version", 0, INT_MAX);
	machine->raw_dumps = decode_flag(decoder, object, "raw_dumps");
	machine->hz_assumed = decode_flag(decoder, object, "hz_assumed");
	machine->since_boot = decode_flag(decoder, object, "since_boot");
}

bool header_is(const json_t *object)
{
	const char *format = json_string_value(json_object_get(object, "format"));

	return format && !strcmp(format, "schedtop");
}

static const char *what_it_is_instead(const json_t *object)
{
	if (decode_has(object, "elapsed_s"))
		return "this is a report, which keeps no raw counters; save with --snapshot or --record";
	if (decode_has(object, "monotonic_ns"))
		return "this is a sample, but the recording's first line is missing";
	if (decode_has(object, "counter-value"))
		return "this is perf stat output, which is for --compare";
	return "this is JSON, but not a schedtop snapshot or recording";
}

int header_decode(const json_t *object, struct header *header, struct error *error)
{
	struct decoder decoder = { .error = error };

	if (!header_is(object))
		return error_set(error, "%s", what_it_is_instead(object));
	decoder.version = header->version = decode_int(&decoder, object, "version", 1, INT_MAX);
	if (header->version > FORMAT_VERSION)
		return error_set(
			error,
			"format version %d is newer than this schedtop, which reads up to version %d; upgrade it",
			header->version, FORMAT_VERSION);
	decode_machine(&decoder, json_object_get(object, "machine"), &header->machine);
	header->nr_samples = decode_optional(&decoder, object, "nr_samples");
	header->topology = topology_decode(&decoder, json_object_get(object, "topology"));
	if (!decoder.failed)
		return 0;
	topology_release(header->topology);
	header->topology = NULL;
	return -1;
}
