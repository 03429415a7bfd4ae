// SPDX-License-Identifier: MIT
#include "store/snapshot.h"

#include <stdlib.h>

#include "base/memory.h"
#include "store/codec/json_text.h"
#include "store/codec/sample_codec.h"

struct entry {
	size_t position;
	struct buffer text;
};

void snapshot_init(struct snapshot *snapshot, const struct machine *machine)
{
	*snapshot = (struct snapshot){ .header.machine = *machine };
}

bool snapshot_add(struct snapshot *snapshot, const struct sample *sample, size_t position)
{
	struct entry entry = { .position = position };

	if (!snapshot->header.topology)
		snapshot->header.topology = topology_hold(sample->topology);
	json_text_append_checked(&entry.text, sample_encode(sample, &snapshot->header));
	if (snapshot->bytes + entry.text.length > SNAPSHOT_LIMIT) {
		buffer_free(&entry.text);
		return false;
	}
	snapshot->bytes += entry.text.length;
	*ARRAY_APPEND(snapshot->entries, snapshot->nr_samples) = entry;
	return true;
}

static int by_position(const void *a, const void *b)
{
	return ORDER(((const struct entry *)a)->position, ((const struct entry *)b)->position);
}

int snapshot_write(struct snapshot *snapshot, const struct destination *to, struct error *error)
{
	struct buffer text = { 0 };
	int result;

	if (snapshot->nr_samples < 2)
		return error_set(error, "there is no whole interval to save");
	ARRAY_SORT(snapshot->entries, snapshot->nr_samples, by_position);
	json_text_append_checked(&text, header_encode(&snapshot->header));
	text.length--; /* reopens the header's object */
	for (size_t i = 0; i < snapshot->nr_samples; i++) {
		buffer_printf(&text, "%s", i ? ",\n" : ",\"samples\":[\n");
		buffer_append(&text, snapshot->entries[i].text.data,
			      snapshot->entries[i].text.length);
	}
	buffer_printf(&text, "\n]}\n");
	result = output_write_whole(to, text.data, text.length, error);
	buffer_free(&text);
	return result;
}

void snapshot_free(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_samples; i++)
		buffer_free(&snapshot->entries[i].text);
	free(snapshot->entries);
	topology_release(snapshot->header.topology);
}
