// SPDX-License-Identifier: MIT
#include "store/saved_runs.h"

#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "store/codec/compare_codec.h"
#include "store/codec/json_text.h"

#define FORMAT_NAME "schedtop-runs"

enum {
	RUNS_VERSION = 2
};

struct saved_runs {
	json_t *root;
};

struct saved_runs *saved_runs_new(const char *machine, const char *const *commands, int count)
{
	struct saved_runs *saved = xcalloc(1, sizeof(*saved));
	json_t *list = json_array();

	for (int i = 0; i < count; i++)
		json_array_append_new(
			list, json_pack("{so s[]}", "command", encode_text(commands[i]), "runs"));
	saved->root = json_pack("{ss si so so}", "format", FORMAT_NAME, "version", RUNS_VERSION,
				"machine", encode_text(machine), "commands", list);
	return saved;
}

void saved_runs_free(struct saved_runs *saved)
{
	if (saved)
		json_decref(saved->root);
	free(saved);
}

void saved_runs_add(struct saved_runs *saved, int command, const struct compare_process *run,
		    const struct counter_table *counters)
{
	json_t *entry = json_array_get(json_object_get(saved->root, "commands"), (size_t)command);

	json_array_append_new(json_object_get(entry, "runs"),
			      compare_encode_process(run, counters));
}

int saved_runs_write(const struct saved_runs *saved, const struct destination *to,
		     struct error *error)
{
	struct buffer text = { 0 };
	int result;

	json_text_append(&text, json_incref(saved->root));
	buffer_printf(&text, "\n");
	result = output_write_whole(to, text.data, text.length, error);
	buffer_free(&text);
	return result;
}

bool saved_runs_recognise(struct span text)
{
	return span_contains(text, "\"" FORMAT_NAME "\"");
}

static void load_command(struct decoder *decoder, const json_t *entry,
			 struct comparison *comparison, int side)
{
	const json_t *runs = decode_array(decoder, entry, "runs", MOST_SAVED_RUNS);
	struct counter_table counters = { 0 };
	struct compare_process run;

	if (!json_array_size(runs))
		decode_fail(decoder, "runs", "a list of at least one run");
	for (size_t i = 0; i < json_array_size(runs) && !decoder->failed; i++) {
		compare_decode_process(decoder, json_array_get(runs, i), &run, &counters);
		comparison_add_run(comparison, side, &run, &counters);
	}
}

static int load(const json_t *root, const char *name, int session, struct comparison *comparison,
		struct error *error)
{
	struct decoder decoder = { .error = error };
	const int version = decode_int(&decoder, root, "version", 1, INT_MAX);
	const json_t *commands = decode_array(&decoder, root, "commands", MAX_SIDES);

	if (version > RUNS_VERSION)
		return error_set(error,
				 "these runs are saved in version %d, which takes a newer schedtop",
				 version);
	if (!json_array_size(commands))
		decode_fail(&decoder, "commands", "a list of at least one command");
	for (size_t i = 0; i < json_array_size(commands) && !decoder.failed; i++) {
		const json_t *entry = json_array_get(commands, i);
		const int side = comparison_add_side(
			comparison, decode_text(&decoder, entry, "command"), session);

		if (side < 0)
			return error_set(error, "its commands make more than %d sides", MAX_SIDES);
		TEXT_COPY(comparison->sides[side].file, name);
		TEXT_COPY(comparison->sides[side].machine, decode_text(&decoder, root, "machine"));
		load_command(&decoder, entry, comparison, side);
	}
	return decoder.failed ? -1 : 0;
}

int saved_runs_load(struct span text, const char *name, int session, struct comparison *comparison,
		    struct error *error)
{
	json_t *root;
	int result;

	if (text.length > SAVED_RUNS_LIMIT)
		return error_set(error, "saved runs may take up to %zu MiB",
				 SAVED_RUNS_LIMIT / MIB);
	root = json_text_parse(text, 1, error);
	if (!root)
		return -1;
	result = load(root, name, session, comparison, error);
	json_decref(root);
	return result;
}
