// SPDX-License-Identifier: MIT
#include "model/interval/sched_ext.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static void add_event(struct ext_interval *ext, const char *name, uint64_t count, uint64_t span_ns)
{
	size_t at = 0;

	while (at < ext->nr_events && strcmp(ext->events[at].name, name) != 0)
		at++;
	if (at == MAX_EXT_EVENTS)
		return;
	if (at == ext->nr_events) {
		struct ext_event_total *event = ARRAY_APPEND(ext->events, ext->nr_events);

		TEXT_COPY(event->name, name);
	}
	ext->events[at].count += count;
	ext->events[at].span_ns += span_ns;
}

static void add_change(struct ext_interval *ext, struct ext_change change, const char *name)
{
	TEXT_COPY(change.name, name);
	if (ext->nr_changes < MAX_EXT_CHANGES)
		*ARRAY_APPEND(ext->changes, ext->nr_changes) = change;
}

void ext_interval_make(struct ext_interval *ext, const struct sample *from, const struct sample *to,
		       uint64_t elapsed_ns)
{
	const struct ext_sample *before = &from->sched.ext, *after = &to->sched.ext;
	struct ext_change change = { .offset_ns = elapsed_ns, .realtime_ns = to->realtime_ns };
	const bool reloaded = after->loads != before->loads;

	if (!reloaded && !strcmp(before->name, after->name)) {
		for (size_t i = 0; i < MIN(before->nr_events, after->nr_events); i++)
			add_event(ext, after->events[i].name,
				  clamped_delta(before->events[i].count, after->events[i].count),
				  elapsed_ns);
		return;
	}
	if (before->name[0])
		add_change(ext, change, before->name);
	change.loaded = true;
	if (reloaded || after->name[0])
		add_change(ext, change, after->name);
	change.loaded = false;
	if (reloaded && !after->name[0])
		add_change(ext, change, "");
}

void ext_interval_add(struct ext_interval *total, const struct ext_interval *next,
		      uint64_t offset_ns)
{
	for (size_t i = 0; i < next->nr_events; i++)
		add_event(total, next->events[i].name, next->events[i].count,
			  next->events[i].span_ns);
	for (size_t i = 0; i < next->nr_changes; i++) {
		struct ext_change change = next->changes[i];

		change.offset_ns += offset_ns;
		add_change(total, change, next->changes[i].name);
	}
}

void ext_interval_free(struct ext_interval *ext)
{
	free(ext->events);
	free(ext->changes);
}

struct value ext_event_rate(const struct ext_event_total *event)
{
	return value_ratio(value_of((double)event->count), value_of(seconds(event->span_ns)));
}
