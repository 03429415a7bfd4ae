// SPDX-License-Identifier: MIT
#include "parse/event_list.h"

#include <string.h>

static struct span from(struct span text, size_t offset)
{
	return (struct span){ text.start + offset, text.length - offset };
}

/* Takes the text up to the first comma that is neither between slashes nor in braces. */
static int take_item(struct span *rest, struct span *item, struct error *error)
{
	bool in_terms = false, in_group = false;
	size_t end = 0;

	for (; end < rest->length && (rest->start[end] != ',' || in_terms || in_group); end++) {
		const char c = rest->start[end];

		if ((c == '{' && in_group) || (c == '}' && !in_group))
			return error_set(error, "\"%.*s\" has a stray %c", SPAN_QUOTE(*rest), c);
		in_terms ^= c == '/';
		in_group ^= c == '{' || c == '}';
	}
	*item = span_trim((struct span){ rest->start, end });
	if (in_terms || in_group)
		return error_set(error, "\"%.*s\" lacks its closing %c", SPAN_QUOTE(*item),
				 in_terms ? '/' : '}');
	if (!item->length || end + 1 == rest->length)
		return error_set(error, "an event's name is empty");
	*rest = from(*rest, MIN(end + 1, rest->length));
	return 0;
}

static bool are_modifiers(struct span text)
{
	for (size_t i = 0; i < text.length; i++)
		if (!strchr("ukhIGHpPSDWeb", text.start[i]))
			return false;
	return true;
}

static int check_modifiers(struct span text, struct error *error)
{
	if (are_modifiers(text))
		return 0;
	return error_set(error, "\"%.*s\" is not made of the modifiers u k h I G H p P S D W e b",
			 SPAN_QUOTE(text));
}

static struct span find_label(struct span terms)
{
	struct span term, quoted;

	while (scan_until(&terms, ',', &term)) {
		term = span_trim(term);
		if (scan_prefix(&term, "name="))
			return scan_prefix(&term, "'") && scan_until(&term, '\'', &quoted) ? quoted
											   : term;
	}
	return span_of("");
}

/*
 * What follows the last colon is taken as modifiers only if it is all modifier letters, since names
 * have colons too: sched:sched_switch, INST_RETIRED:ANY_P.
 */
static int split_event(struct listed_event *event, struct error *error)
{
	struct span rest = event->text;
	const char *colon = memrchr(rest.start, ':', rest.length);

	event->name = rest;
	event->modifiers = span_of("");
	if (span_contains(rest, "/")) {
		scan_until(&rest, '/', &event->pmu);
		scan_until(&rest, '/', &event->name);
		scan_prefix(&rest, ":");
		event->modifiers = rest;
		event->label = find_label(event->name);
		if (!event->pmu.length)
			return error_set(error, "\"%.*s\" is not of the form pmu/term=value/",
					 SPAN_QUOTE(event->text));
	} else if (colon && are_modifiers(from(rest, (size_t)(colon - rest.start) + 1))) {
		event->name.length = (size_t)(colon - rest.start);
		event->modifiers = from(rest, event->name.length + 1);
	}
	return check_modifiers(event->modifiers, error);
}

static int open_group(struct event_list *list, struct error *error)
{
	struct span item = { 0 };

	if (take_item(&list->rest, &item, error))
		return -1;
	list->members = item;
	list->group_modifiers = span_of("");
	if (!scan_prefix(&item, "{"))
		return span_contains(item, "{")
			       ? error_set(error, "\"%.*s\" has a stray {", SPAN_QUOTE(item))
			       : 0;
	scan_until(&item, '}', &list->members);
	scan_prefix(&item, ":");
	list->group_modifiers = item;
	return check_modifiers(item, error);
}

int event_list_next(struct event_list *list, struct listed_event *event, struct error *error)
{
	*event = (struct listed_event){ .starts_group = !list->members.length };
	if (event->starts_group && open_group(list, error))
		return -1;
	event->group_modifiers = list->group_modifiers;
	if (take_item(&list->members, &event->text, error))
		return -1;
	return split_event(event, error);
}
