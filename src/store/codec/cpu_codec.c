// SPDX-License-Identifier: MIT
/*
 * Many CPUs share each domain's name and span, so a sample lists those once. A CPU's copy of a
 * domain is then one row: its place in that list, and its counters in version 16's or 17's order.
 */
#include "store/codec/cpu_codec.h"

#include <stdlib.h>

#include "base/intern.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"

static const char *const event_keys[NR_CPU_EVENTS] = {
	[EVENT_SWITCHES] = "switches",
	[EVENT_MIGRATIONS] = "migrations",
	[EVENT_CYCLES] = "cycles",
	[EVENT_INSTRUCTIONS] = "instructions",
};

struct domain_writer {
	struct domain_layout layout;
	json_t *list;
	struct map places;
};

static size_t place_of(struct domain_writer *writer, const struct domain_sample *domain)
{
	const uint64_t key = map_addresses(domain->span, domain->name) + domain->inferred;
	size_t place = json_array_size(writer->list);
	json_t *item;

	if (map_get(&writer->places, key, &place))
		return place;
	item = json_pack("{so so}", "name", encode_text(domain->name), "cpus",
			 encode_cpus(domain->span));
	encode_flag(item, "inferred", domain->inferred);
	json_array_append_new(writer->list, item);
	map_set(&writer->places, key, place);
	return place;
}

static json_t *encode_domains(struct domain_writer *writer, const struct cpu_sample *cpu)
{
	json_t *rows = json_array();

	for (size_t level = 0; level < cpu->nr_domains; level++) {
		const struct domain_sample *domain = &cpu->domains[level];
		uint64_t row[1 + NR_DOMAIN_FIELDS] = { place_of(writer, domain) };

		for (size_t column = 0; column < writer->layout.nr_columns; column++)
			row[1 + column] = domain->counters[writer->layout.fields[column]];
		json_array_append_new(rows, encode_row(row, 1 + writer->layout.nr_columns));
	}
	return rows;
}

static json_t *encode_cpu(struct domain_writer *writer, const struct cpu_sample *cpu)
{
	json_t *item = json_pack("{si}", "cpu", cpu->id);

	if (cpu->has_ticks)
		json_object_set_new(item, "ticks", encode_row(cpu->ticks, NR_TICK_KINDS));
	if (cpu->has_sched)
		json_object_set_new(item, "sched", encode_row(cpu->sched, NR_CPU_FIELDS));
	encode_optional(item, "softirqs", cpu->softirqs);
	encode_optional(item, "usage_ns", cpu->usage_ns);
	for (int event = 0; event < NR_CPU_EVENTS; event++)
		if (cpu->events[event].why != REASON_NOT_RECORDED)
			json_object_set_new(item, event_keys[event],
					    encode_reading(&cpu->events[event]));
	if (cpu->nr_domains)
		json_object_set_new(item, "domains", encode_domains(writer, cpu));
	return item;
}

void cpus_encode(json_t *object, const struct sample *sample)
{
	struct domain_writer writer = { .layout = domain_layout(sample->split_imbalance, false),
					.list = json_array() };
	json_t *cpus = json_array();

	for (size_t i = 0; i < sample->nr_cpus; i++)
		json_array_append_new(cpus, encode_cpu(&writer, &sample->cpus[i]));
	encode_array_if_any(object, "domains", writer.list);
	json_object_set_new(object, "cpus", cpus);
	map_free(&writer.places);
}

struct domain_reader {
	struct domain_layout layout;
	struct domain_sample *list; /* without counters */
	size_t count;
};

static void decode_list(struct decoder *decoder, const json_t *object, struct domain_reader *reader)
{
	const json_t *list =
		decode_array(decoder, object, "domains", (size_t)MAX_CPUS * MAX_DOMAIN_LEVELS);

	for (size_t i = 0; i < json_array_size(list) && !decoder->failed; i++) {
		const json_t *item = json_array_get(list, i);
		struct domain_sample *domain = ARRAY_APPEND(reader->list, reader->count);
		char name[DOMAIN_NAME_SIZE];

		TEXT_COPY(name, decode_text(decoder, item, "name"));
		domain->name = intern_text(name);
		domain->inferred = decode_flag(decoder, item, "inferred");
		domain->span = decode_cpus(decoder, item, "cpus");
		if (!domain->span)
			decode_fail(decoder, "cpus", "the span of the domain");
	}
}

static void decode_domain(struct decoder *decoder, const struct domain_reader *reader,
			  const json_t *item, struct cpu_sample *cpu)
{
	const size_t length = 1 + reader->layout.nr_columns;
	uint64_t row[1 + NR_DOMAIN_FIELDS];
	struct domain_sample *domain;

	decode_element(decoder, item, "domains", row, length, length);
	if (row[0] >= reader->count)
		decode_fail(decoder, "domains",
			    "rows that begin with a place in the sample's list");
	if (decoder->failed)
		return;
	domain = ARRAY_APPEND(cpu->domains, cpu->nr_domains);
	*domain = reader->list[row[0]];
	for (size_t column = 1; column < length; column++) {
		if (row[column] > UINT32_MAX)
			decode_fail(decoder, "domains", "rows of 32-bit counters");
		domain->counters[reader->layout.fields[column - 1]] = (uint32_t)row[column];
	}
}

static void decode_cpu(struct decoder *decoder, const struct domain_reader *reader,
		       const json_t *item, struct cpu_sample *cpu)
{
	const json_t *rows = decode_array(decoder, item, "domains", MAX_DOMAIN_LEVELS);

	cpu->has_ticks = decode_has(item, "ticks");
	if (cpu->has_ticks)
		decode_row(decoder, item, "ticks", cpu->ticks, NR_TICK_KINDS, NR_TICK_KINDS);
	cpu->has_sched = decode_has(item, "sched");
	if (cpu->has_sched)
		decode_row(decoder, item, "sched", cpu->sched, NR_CPU_FIELDS, NR_CPU_FIELDS);
	cpu->softirqs = decode_optional(decoder, item, "softirqs");
	cpu->usage_ns = decode_optional(decoder, item, "usage_ns");
	for (int event = 0; event < NR_CPU_EVENTS; event++)
		if (decode_has(item, event_keys[event]))
			cpu->events[event] = decode_reading(decoder, item, event_keys[event]);
	for (size_t level = 0; level < json_array_size(rows); level++)
		decode_domain(decoder, reader, json_array_get(rows, level), cpu);
}

void cpus_decode(struct decoder *decoder, const json_t *object, struct sample *sample)
{
	struct domain_reader reader = { .layout = domain_layout(sample->split_imbalance, false) };
	const json_t *cpus = decode_array(decoder, object, "cpus", MAX_CPUS);
	int id = -1;

	if (!json_array_size(cpus))
		decode_fail(decoder, "cpus", "an array of at least one CPU");
	decode_list(decoder, object, &reader);
	for (size_t i = 0; i < json_array_size(cpus) && !decoder->failed; i++) {
		const json_t *item = json_array_get(cpus, i);

		id = decode_int(decoder, item, "cpu", id + 1, MAX_CPUS - 1);
		if (!decoder->failed)
			decode_cpu(decoder, &reader, item, sample_add_cpu(sample, id));
	}
	free(reader.list);
}
