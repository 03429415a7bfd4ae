// SPDX-License-Identifier: MIT
#include "parse/sched_files.h"

#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

/* A numbered IRQ's line ends with its device. Any other ends with words that all describe it. */
static void name_interrupt(struct interrupt_count *interrupt, struct span label, struct span rest)
{
	struct span description = span_trim(rest), word;
	uint64_t number;

	span_copy(interrupt->name, sizeof(interrupt->name), label);
	while (span_number(label, &number) && scan_word(&rest, &word))
		description = word;
	if (description.length)
		TEXT_APPEND(interrupt->name, " %.*s", SPAN_QUOTE(description));
}

void parse_interrupts(struct span text, bool soft, const struct cpumask *cpus,
		      struct sched_sample *sched)
{
	uint64_t *ids = NULL, *counts, id;
	struct span line, word, label;
	size_t nr_columns = 0;

	if (!scan_line(&text, &line))
		return;
	while (scan_word(&line, &word) && scan_prefix(&word, "CPU") && span_number(word, &id) &&
	       id < MAX_CPUS && nr_columns < MAX_CPUS)
		*ARRAY_APPEND(ids, nr_columns) = id;
	counts = xcalloc(nr_columns, sizeof(*counts));
	while (ids && scan_line(&text, &line)) {
		struct interrupt_count interrupt = { .soft = soft };

		/* ERR and MIS have one number for the whole machine. */
		if (!scan_until(&line, ':', &label) ||
		    scan_numbers(&line, counts, nr_columns) < nr_columns)
			continue;
		name_interrupt(&interrupt, span_trim(label), line);
		for (size_t i = 0; i < nr_columns; i++) {
			interrupt.cpu = (int)ids[i];
			interrupt.count = counts[i];
			if (interrupt.count && cpumask_has(cpus, interrupt.cpu))
				*ARRAY_APPEND(sched->interrupts, sched->nr_interrupts) = interrupt;
		}
	}
	free(ids);
	free(counts);
}

bool parse_autogroup(struct span text, struct autogroup *autogroup)
{
	uint64_t id, nice;
	bool negative;

	if (!scan_prefix(&text, "/autogroup-") || !scan_number(&text, &id))
		return false;
	text = span_trim(text);
	if (!scan_prefix(&text, "nice "))
		return false;
	negative = scan_prefix(&text, "-");
	if (!scan_number(&text, &nice) || nice > 20)
		return false;
	autogroup->id = (int)(id & INT_MAX);
	autogroup->nice = negative ? -(int)nice : (int)nice;
	return true;
}

void parse_ext_events(struct span text, struct ext_sample *ext)
{
	struct span line, name;
	struct ext_event event;

	while (ext->nr_events < MAX_EXT_EVENTS && scan_line(&text, &line)) {
		if (!scan_word(&line, &name) || !scan_number(&line, &event.count))
			continue;
		name.length -= name.start[name.length - 1] == ':';
		span_copy(event.name, sizeof(event.name), name);
		*ARRAY_APPEND(ext->events, ext->nr_events) = event;
	}
}
