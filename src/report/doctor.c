// SPDX-License-Identifier: MIT
#include "report/doctor.h"

#include <stdlib.h>

#include "base/text.h"
#include "report/phrases.h"
#include "report/prose.h"
#include "store/codec/codec.h"
#include "store/codec/json_text.h"

static void print_text(FILE *out, const struct interval *instant, const struct checks *checks)
{
	prose_paragraph(out, "", "%s, %s", phrase_machine(instant).text,
			phrase_hz(instant->machine).text);
	fputc('\n', out);
	for (const struct check *check = checks->items;
	     check < ARRAY_END(checks->items, checks->count); check++) {
		char lead[32] = "";

		TEXT_APPEND(lead, "%-4s%-17s", check->available ? "yes" : "NO", check->subject);
		prose_paragraph(out, lead, "%s", check->state);
		if (check->remedy)
			prose_paragraph(out, "                     ", "%s", check->remedy);
		if (check->command)
			fprintf(out, "%23s%s\n", "", check->command);
	}
}

static void print_json(FILE *out, const struct interval *instant, const struct checks *checks)
{
	json_t *list = json_array();

	for (const struct check *check = checks->items;
	     check < ARRAY_END(checks->items, checks->count); check++)
		json_array_append_new(list, json_pack("{ss sb so ss? ss?}", "id", check->id,
						      "available", check->available, "state",
						      encode_text(check->state), "remedy",
						      check->remedy, "command", check->command));
	json_text_print(out,
			json_pack("{so si so}", "kernel", encode_text(instant->machine->kernel),
				  "hz", instant->machine->hz, "checks", list));
}

void report_doctor(FILE *out, enum format format, const struct machine *machine,
		   const struct collection *collection, struct sample *sample)
{
	const struct interval instant = { .machine = machine, .last = sample };
	const struct checks checks = collection_check(collection, sample);

	if (format == FORMAT_JSON)
		print_json(out, &instant, &checks);
	else
		print_text(out, &instant, &checks);
	free(checks.items);
}
