/* SPDX-License-Identifier: MIT */
/*
 * One walk over a report serves every format for machines. It builds the JSON object section by
 * section, and hands each figure, with the labels of its section, to the formats that have no
 * nesting. In JSON, what is missing is null, and its reason is noted under "unavailable".
 */
#ifndef SCHEDTOP_REPORT_WALK_SECTION_H
#define SCHEDTOP_REPORT_WALK_SECTION_H

#include <jansson.h>

#include "model/interval/tally.h"
#include "model/latency/histogram.h"
#include "model/metrics/metric.h"

enum subject_kind {
	SUBJECT_MACHINE, /* all the CPUs together */
	SUBJECT_CPU,
	SUBJECT_LEVEL,
	SUBJECT_DOMAIN,
	SUBJECT_TASK,
	SUBJECT_PROCESS,
	SUBJECT_WAIT,	/* one of the worst */
	SUBJECT_RUNNER, /* a task on one CPU */
	SUBJECT_CGROUP,
	SUBJECT_SCHEDULER,
	SUBJECT_FINDING,
	SUBJECT_COMPARE,
	SUBJECT_COMMAND,
	SUBJECT_PROGRAM, /* the command's processes of one name */
	SUBJECT_GROUP,
	NR_SUBJECT_KINDS
};

extern const char *const subject_kind_names[NR_SUBJECT_KINDS];

enum label {
	LABEL_CPU,
	LABEL_SCOPE,
	LABEL_PID,
	LABEL_TID,
	LABEL_NAME,
	NR_LABELS
};

extern const char *const label_names[NR_LABELS];

struct flat_figure {
	enum subject_kind kind;
	const char *labels[NR_LABELS]; /* NULL where one does not apply; may hold any bytes */
	const struct metric *metric;   /* for its name, unit and help */
	struct value value;
	const struct tally *tally; /* if there is one, it has every digit */
	const char *text;	   /* what a finding or a verdict says; may be NULL */
	const char *text_label;	   /* if @text tells figures apart: the name of such a label */
	const struct histogram *histogram; /* if there is one, @value is its count */
	bool raw;      /* a counter's change over the window, where others are derived from those */
	bool is_event; /* a perf event that was chosen by name */
	bool minor;    /* past the bound on the number of series */
};

typedef void (*figure_fn)(void *context, const struct flat_figure *figure);

/* @unavailable is the report's object of reasons, by the figure's name. */
struct json_target {
	json_t *object;
	json_t *unavailable;
};

static inline struct json_target json_target_new(json_t *unavailable)
{
	return (struct json_target){ json_object(), unavailable };
}

void json_add_figure(struct json_target to, const char *name, struct value value, enum unit unit);
/* A new object of them. */
json_t *json_of_metrics(json_t *unavailable, const struct metric *metrics, size_t count,
			const void *subject);
void json_mark_estimate(json_t *object, const char *name);
void json_note_missing(json_t *unavailable, const char *name, enum reason why);

/* A JSON object, and what its figures are about. A section inside it inherits the labels. */
struct section {
	struct json_target json;
	figure_fn visit; /* NULL when only JSON is wanted */
	void *context;
	enum subject_kind kind;
	bool raw;
	bool is_event;
	bool minor;
	const char *texts[NR_LABELS];
	char numbers[NR_LABELS][12]; /* the labels that have no text */
};

/* Starts the member @key as an empty list, for section_item() to add to. */
void section_list(const struct section *parent, const char *key);
struct section section_item(const struct section *parent, const char *key, enum subject_kind kind);
struct section section_object(const struct section *parent, const char *key,
			      enum subject_kind kind);
/* An object of raw counters. */
struct section section_counters(const struct section *parent, const char *key);
void section_label_number(struct section *section, enum label label, int number);

/* For JSON alone. Takes @value over. */
void section_set(const struct section *section, const char *key, json_t *value);
/* For the flat formats alone. @text may be NULL. */
void section_row(const struct section *section, const struct metric *metric, struct value value,
		 const char *text);
/* The same for any figure, which gets the section's kind and labels. */
void section_hand_over(const struct section *section, struct flat_figure figure);
/* These three are for every format. A tally keeps every digit, where a double would round. */
void section_figure(const struct section *section, const struct metric *metric, struct value value);
void section_tally(const struct section *section, const struct metric *metric,
		   const struct tally *tally);
void section_metrics(const struct section *section, const struct metric *metrics, size_t count,
		     const void *subject);

#endif
