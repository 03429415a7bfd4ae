// SPDX-License-Identifier: MIT
#include "collect/compare/requests.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collect/compare/run.h"
#include "parse/scan.h"

#define SEPARATORS " \t\r\n:="
/* Beyond this, a double does not hold every whole number. */
#define LARGEST_EXACT 0x1p53

/* Prometheus prints a large count as 1.234567e+06. */
static bool parse_word(const char *word, uint64_t *count)
{
	char *end;
	const double number = strtod(word, &end);

	if (span_number(span_of(word), count))
		return true;
	if (*end || !(number >= 0 && number <= LARGEST_EXACT) || number != floor(number))
		return false;
	*count = (uint64_t)number;
	return true;
}

/* One number among words will do, as in "12 access.log" or "total_commands_processed:12". */
static int parse_count(const char *output, uint64_t *count, struct error *error)
{
	char words[COMMAND_OUTPUT_SIZE], *rest;
	int found = 0;

	span_copy(words, sizeof(words), span_of(output));
	for (char *word = strtok_r(words, SEPARATORS, &rest); word;
	     word = strtok_r(NULL, SEPARATORS, &rest)) {
		uint64_t number;

		if (parse_word(word, &number) && !found++)
			*count = number;
	}
	if (found == 1)
		return 0;
	return error_set(error, "must print one whole number, and printed '%.*s'",
			 SPAN_QUOTE(span_trim(span_of(output))));
}

static int ask(const char *command, uint64_t *count, struct error *error)
{
	char output[COMMAND_OUTPUT_SIZE];
	struct error cause;

	if (compare_command_output(command, output, &cause) || parse_count(output, count, &cause))
		return error_set(error, "--requests (%.200s) %s", command, cause.message);
	return 0;
}

int request_counter_open(struct request_counter *counter, const char *command, struct error *error)
{
	*counter = (struct request_counter){ .command = command,
					     .why = command ? REASON_NONE : REASON_NOT_RECORDED };
	if (command && ask(command, &counter->first, error))
		return -1;
	counter->latest = counter->first;
	return 0;
}

void request_counter_poll(struct request_counter *counter)
{
	uint64_t count = 0;

	/* It gets a second try, since a terminal's Ctrl-C ends the command too. */
	counter->failed = counter->command != NULL;
	for (int attempt = 0; attempt < 2 && counter->failed; attempt++)
		counter->failed = ask(counter->command, &count, &counter->failure) != 0;
	if (!counter->command || counter->failed)
		return;
	counter->failed = count < counter->latest;
	if (counter->failed)
		error_set(&counter->failure,
			  "--requests (%.200s) fell from %" PRIu64 " to %" PRIu64, counter->command,
			  counter->latest, count);
	else
		counter->latest = count;
}

struct compare_count request_counter_settle(struct request_counter *counter, bool exited)
{
	struct compare_count count;

	if (counter->failed && !exited) {
		warning("%s", counter->failure.message);
		counter->why = REASON_NO_REQUESTS;
	}
	if (counter->failed || exited)
		counter->command = NULL;
	compare_count_set(&count, counter->latest - counter->first, 0, 0);
	count.raw.why = counter->why;
	return count;
}
