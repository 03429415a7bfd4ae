// SPDX-License-Identifier: MIT
#include "store/codec/sched_codec.h"

#include <limits.h>

#include "base/memory.h"
#include "base/text.h"

enum {
	MOST_ITEMS = 1 << 20
};

static json_t *encode_autogroup(const struct autogroup *autogroup)
{
	return json_pack("{si si si}", "pid", autogroup->pid, "id", autogroup->id, "nice",
			 autogroup->nice);
}

static json_t *encode_budget(const struct deadline_budget *budget)
{
	return json_pack("{si so so}", "tid", budget->tid, "runtime_ns",
			 encode_counter(budget->runtime_ns), "period_ns",
			 encode_counter(budget->period_ns));
}

static json_t *encode_interrupt(const struct interrupt_count *interrupt)
{
	json_t *item =
		json_pack("{si so so}", "cpu", interrupt->cpu, "name", encode_text(interrupt->name),
			  "count", encode_counter(interrupt->count));

	encode_flag(item, "soft", interrupt->soft);
	return item;
}

static json_t *encode_ext(const struct ext_sample *ext)
{
	json_t *object = json_pack("{so so}", "name", encode_text(ext->name), "loads",
				   encode_counter(ext->loads));
	json_t *events = json_array();

	for (size_t i = 0; i < ext->nr_events; i++)
		json_array_append_new(events,
				      json_pack("{so so}", "name", encode_text(ext->events[i].name),
						"count", encode_counter(ext->events[i].count)));
	encode_flag(object, "all_tasks", ext->all_tasks);
	encode_array_if_any(object, "events", events);
	return object;
}

void sched_encode(json_t *object, const struct sched_sample *sched)
{
	json_t *autogroups = json_array(), *budgets = json_array(), *interrupts = json_array();

	for (size_t i = 0; i < sched->nr_autogroups; i++)
		json_array_append_new(autogroups, encode_autogroup(&sched->autogroups[i]));
	for (size_t i = 0; i < sched->nr_budgets; i++)
		json_array_append_new(budgets, encode_budget(&sched->budgets[i]));
	for (size_t i = 0; i < sched->nr_interrupts; i++)
		json_array_append_new(interrupts, encode_interrupt(&sched->interrupts[i]));
	encode_optional(object, "rt_runtime_us", sched->rt_runtime_us);
	encode_optional(object, "rt_period_us", sched->rt_period_us);
	encode_flag(object, "autogroups_enabled", sched->autogroups_enabled);
	encode_array_if_any(object, "autogroups", autogroups);
	encode_array_if_any(object, "deadline_budgets", budgets);
	encode_array_if_any(object, "interrupts", interrupts);
	if (sched->ext.name[0] || sched->ext.loads)
		json_object_set_new(object, "sched_ext", encode_ext(&sched->ext));
}

static void decode_autogroup(struct decoder *decoder, const json_t *item,
			     struct autogroup *autogroup)
{
	autogroup->pid = decode_int(decoder, item, "pid", 1, INT_MAX);
	autogroup->id = decode_int(decoder, item, "id", 0, INT_MAX);
	autogroup->nice = decode_int(decoder, item, "nice", -20, 20);
}

static void decode_budget(struct decoder *decoder, const json_t *item,
			  struct deadline_budget *budget)
{
	budget->tid = decode_int(decoder, item, "tid", 1, INT_MAX);
	budget->runtime_ns = decode_counter(decoder, item, "runtime_ns");
	budget->period_ns = decode_counter(decoder, item, "period_ns");
}

static void decode_interrupt(struct decoder *decoder, const json_t *item,
			     struct interrupt_count *interrupt)
{
	interrupt->cpu = decode_int(decoder, item, "cpu", 0, MAX_CPUS - 1);
	interrupt->soft = decode_flag(decoder, item, "soft");
	TEXT_COPY(interrupt->name, decode_text(decoder, item, "name"));
	interrupt->count = decode_counter(decoder, item, "count");
}

static void decode_ext(struct decoder *decoder, const json_t *object, struct ext_sample *ext)
{
	const json_t *events = decode_array(decoder, object, "events", MAX_EXT_EVENTS);

	TEXT_COPY(ext->name, decode_text(decoder, object, "name"));
	ext->loads = decode_counter(decoder, object, "loads");
	ext->all_tasks = decode_flag(decoder, object, "all_tasks");
	for (size_t i = 0; i < json_array_size(events) && !decoder->failed; i++) {
		struct ext_event *event = ARRAY_APPEND(ext->events, ext->nr_events);

		TEXT_COPY(event->name, decode_text(decoder, json_array_get(events, i), "name"));
		event->count = decode_counter(decoder, json_array_get(events, i), "count");
	}
}

void sched_decode(struct decoder *decoder, const json_t *object, struct sched_sample *sched)
{
	const json_t *autogroups = decode_array(decoder, object, "autogroups", MOST_ITEMS);
	const json_t *budgets = decode_array(decoder, object, "deadline_budgets", MOST_ITEMS);
	const json_t *interrupts = decode_array(decoder, object, "interrupts", MOST_ITEMS);

	sched->rt_runtime_us = decode_optional(decoder, object, "rt_runtime_us");
	sched->rt_period_us = decode_optional(decoder, object, "rt_period_us");
	sched->autogroups_enabled = decode_flag(decoder, object, "autogroups_enabled");
	for (size_t i = 0; i < json_array_size(autogroups) && !decoder->failed; i++)
		decode_autogroup(decoder, json_array_get(autogroups, i),
				 ARRAY_APPEND(sched->autogroups, sched->nr_autogroups));
	for (size_t i = 0; i < json_array_size(budgets) && !decoder->failed; i++)
		decode_budget(decoder, json_array_get(budgets, i),
			      ARRAY_APPEND(sched->budgets, sched->nr_budgets));
	for (size_t i = 0; i < json_array_size(interrupts) && !decoder->failed; i++)
		decode_interrupt(decoder, json_array_get(interrupts, i),
				 ARRAY_APPEND(sched->interrupts, sched->nr_interrupts));
	if (decode_has(object, "sched_ext"))
		decode_ext(decoder, json_object_get(object, "sched_ext"), &sched->ext);
	sched_sample_sort(sched);
}
