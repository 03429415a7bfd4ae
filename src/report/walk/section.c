// SPDX-License-Identifier: MIT
#include "report/walk/section.h"

#include <stdio.h>
#include <string.h>

#include "base/util.h"

const char *const subject_kind_names[NR_SUBJECT_KINDS] = {
	"machine", "cpu",	"level",   "domain",  "task",	 "process", "wait", "runner",
	"cgroup",  "scheduler", "finding", "compare", "command", "program", "group"
};
const char *const label_names[NR_LABELS] = { "cpu", "scope", "pid", "tid", "name" };

/* One name may be missing in many places. That there was nothing to divide by says the least. */
void json_note_missing(json_t *unavailable, const char *name, enum reason why)
{
	const char *noted = json_string_value(json_object_get(unavailable, name));

	if (!noted ||
	    (why != REASON_NO_EVENTS && !strcmp(noted, reasons[REASON_NO_EVENTS].sentence)))
		json_object_set_new(unavailable, name, json_string(reasons[why].sentence));
}

void json_mark_estimate(json_t *object, const char *name)
{
	if (!json_object_get(object, "estimated"))
		json_object_set_new(object, "estimated", json_array());
	json_array_append_new(json_object_get(object, "estimated"), json_string(name));
}

static json_t *json_count(uint64_t count)
{
	return json_integer((json_int_t)MIN(count, INT64_MAX));
}

void json_add_figure(struct json_target to, const char *name, struct value value, enum unit unit)
{
	json_t *number = NULL;

	if (value_known(value))
		number = unit == UNIT_COUNT ? json_count(round_to_u64(value.number))
					    : json_real(value.number);
	else
		json_note_missing(to.unavailable, name, value.why);
	json_object_set_new_nocheck(to.object, name, number ? number : json_null());
	if (number && value.estimate)
		json_mark_estimate(to.object, name);
}

static void json_add_metrics(struct json_target to, const struct metric *metrics, size_t count,
			     const void *subject)
{
	for (size_t i = 0; i < count; i++)
		json_add_figure(to, metrics[i].name, metric_value(&metrics[i], subject),
				metrics[i].unit);
}

json_t *json_of_metrics(json_t *unavailable, const struct metric *metrics, size_t count,
			const void *subject)
{
	const struct json_target to = json_target_new(unavailable);

	json_add_metrics(to, metrics, count, subject);
	return to.object;
}

void section_set(const struct section *section, const char *key, json_t *value)
{
	json_object_set_new(section->json.object, key, value);
}

void section_list(const struct section *parent, const char *key)
{
	section_set(parent, key, json_array());
}

static struct section section_inside(const struct section *parent, enum subject_kind kind)
{
	struct section section = *parent;

	section.json.object = json_object();
	section.kind = kind;
	return section;
}

struct section section_item(const struct section *parent, const char *key, enum subject_kind kind)
{
	const struct section item = section_inside(parent, kind);

	json_array_append_new(json_object_get(parent->json.object, key), item.json.object);
	return item;
}

struct section section_object(const struct section *parent, const char *key, enum subject_kind kind)
{
	const struct section object = section_inside(parent, kind);

	section_set(parent, key, object.json.object);
	return object;
}

struct section section_counters(const struct section *parent, const char *key)
{
	struct section counters = section_object(parent, key, parent->kind);

	counters.raw = true;
	return counters;
}

void section_label_number(struct section *section, enum label label, int number)
{
	snprintf(section->numbers[label], sizeof(section->numbers[label]), "%d", number);
}

void section_hand_over(const struct section *section, struct flat_figure figure)
{
	if (!section->visit)
		return;
	figure.kind = section->kind;
	figure.raw = section->raw;
	figure.is_event = section->is_event;
	figure.minor = section->minor;
	for (int label = 0; label < NR_LABELS; label++)
		figure.labels[label] = section->numbers[label][0] ? section->numbers[label]
								  : section->texts[label];
	section->visit(section->context, &figure);
}

void section_row(const struct section *section, const struct metric *metric, struct value value,
		 const char *text)
{
	section_hand_over(section,
			  (struct flat_figure){ .metric = metric, .value = value, .text = text });
}

void section_figure(const struct section *section, const struct metric *metric, struct value value)
{
	if (section->visit)
		section_row(section, metric, value, NULL);
	else
		json_add_figure(section->json, metric->name, value, metric->unit);
}

void section_tally(const struct section *section, const struct metric *metric,
		   const struct tally *tally)
{
	section_hand_over(section, (struct flat_figure){ .metric = metric,
							 .value = tally_total(tally),
							 .tally = tally });
	json_add_figure(section->json, metric->name, tally_total(tally), UNIT_COUNT);
	if (tally_known(tally))
		section_set(section, metric->name, json_count(tally->sum));
}

void section_metrics(const struct section *section, const struct metric *metrics, size_t count,
		     const void *subject)
{
	for (size_t i = 0; i < count; i++)
		section_figure(section, &metrics[i], metric_value(&metrics[i], subject));
}
