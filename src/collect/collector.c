// SPDX-License-Identifier: MIT
#include "collect/collector.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

struct check *check_add(struct checks *checks, const char *id, const char *subject)
{
	struct check *check = ARRAY_APPEND(checks->items, checks->count);

	*check = (struct check){ .id = id, .subject = subject };
	return check;
}

void check_state(struct check *check, bool available, const char *format, ...)
{
	va_list arguments;

	check->available = available;
	va_start(arguments, format);
	vsnprintf(check->state, sizeof(check->state), format, arguments);
	va_end(arguments);
}

void check_remedy(struct check *check, const char *words, const char *command)
{
	check->remedy = words;
	check->command = command;
}
