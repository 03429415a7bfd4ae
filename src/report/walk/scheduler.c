// SPDX-License-Identifier: MIT
/* The sched_ext scheduler: its name, its event counters, and when one came or went. */
#include "report/walk/walk.h"
#include "store/codec/codec.h"

static const struct metric event_rate = { .name = "events_per_s",
					  .unit = UNIT_RATE,
					  .help = "one of sched_ext's event counters" };

static json_t *name_or_null(const char *name)
{
	return name[0] ? encode_text(name) : json_null();
}

static json_t *change_of(const struct ext_change *change, double start_s)
{
	return json_pack("{ss so sf so}", "change", change->loaded ? "loaded" : "removed",
			 "scheduler", name_or_null(change->name), "time_s",
			 start_s + seconds(change->offset_ns), "unix_time_s",
			 change->realtime_ns ? json_real(seconds(change->realtime_ns))
					     : json_null());
}

void walk_scheduler(const struct section *root, const struct report *report)
{
	const struct ext_interval *ext = &report->window->ext;
	json_t *changes = json_array();

	section_set(root, "scheduler", name_or_null(report->window->last->sched.ext.name));
	section_list(root, "scheduler_events");
	for (size_t i = 0; i < ext->nr_events; i++) {
		struct section item = section_item(root, "scheduler_events", SUBJECT_SCHEDULER);

		item.texts[LABEL_NAME] = ext->events[i].name;
		section_set(&item, "name", encode_text(ext->events[i].name));
		section_figure(&item, &event_rate, ext_event_rate(&ext->events[i]));
	}
	for (size_t i = 0; i < ext->nr_changes; i++)
		json_array_append_new(changes, change_of(&ext->changes[i], report->start_s));
	section_set(root, "scheduler_changes", changes);
}
