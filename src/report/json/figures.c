// SPDX-License-Identifier: MIT
#include "report/json/figures.h"

#include <string.h>

/* One name may be missing in many places. That there was nothing to divide by says the least. */
void json_note_missing(json_t *unavailable, const char *name, enum reason why)
{
	const char *noted = json_string_value(json_object_get(unavailable, name));

	if (!noted ||
	    (why != REASON_NO_EVENTS && !strcmp(noted, reasons[REASON_NO_EVENTS].sentence)))
		json_object_set_new(unavailable, name, json_string(reasons[why].sentence));
}

static void mark_estimate(json_t *object, const char *name)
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
		mark_estimate(to.object, name);
}

void json_add_metrics(struct json_target to, const struct metric *metrics, size_t count,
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

void json_add_tally(struct json_target to, const char *name, const struct tally *tally)
{
	json_add_figure(to, name, tally_total(tally), UNIT_COUNT);
	if (tally_known(tally))
		json_object_set_new(to.object, name, json_count(tally->sum));
}
