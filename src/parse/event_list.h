/* SPDX-License-Identifier: MIT */
/*
 * The syntax of perf stat -e: "cycles:u,{r1a8,cpu/event=0x3c,cmask=1/}:k". What the names mean
 * depends on the machine, and is left to the caller.
 */
#ifndef SCHEDTOP_PARSE_EVENT_LIST_H
#define SCHEDTOP_PARSE_EVENT_LIST_H

#include "parse/scan.h"

struct listed_event {
	struct span text;	     /* as it was spelt, without its group's modifiers */
	struct span pmu;	     /* empty unless it is pmu/terms/ */
	struct span name;	     /* the event's name, or the terms between the slashes */
	struct span label;	     /* what a name= term calls it, or empty */
	struct span modifiers;	     /* such as "uk" */
	struct span group_modifiers; /* those after the closing brace */
	bool starts_group;	     /* also true of an event outside braces */
};

/* Zero-initialise all but @rest. */
struct event_list {
	struct span rest;
	struct span members; /* what remains of the current group */
	struct span group_modifiers;
};

static inline bool event_list_has_more(const struct event_list *list)
{
	return list->members.length || list->rest.length;
}

int event_list_next(struct event_list *list, struct listed_event *event, struct error *error);

#endif
