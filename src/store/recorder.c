// SPDX-License-Identifier: MIT
#include "store/recorder.h"

#include <unistd.h>

#include "store/codec/json_text.h"
#include "store/codec/sample_codec.h"

int recorder_open(struct recorder *recorder, const struct destination *to,
		  const struct machine *machine, struct error *error)
{
	*recorder = (struct recorder){ .to = *to,
				       .fd = output_open(to, error),
				       .header.machine = *machine };
	return recorder->fd < 0 ? -1 : 0;
}

static int write_line(struct recorder *recorder, json_t *value, struct error *error)
{
	buffer_clear(&recorder->line);
	json_text_append(&recorder->line, value);
	buffer_append(&recorder->line, "\n", 1);
	return output_write(&recorder->to, recorder->fd, recorder->line.data, recorder->line.length,
			    error);
}

int recorder_add(struct recorder *recorder, const struct sample *sample, struct error *error)
{
	int result = 0;

	if (!recorder->header.topology) {
		recorder->header.topology = topology_hold(sample->topology);
		result = write_line(recorder, header_encode(&recorder->header), error);
	}
	return result ? result
		      : write_line(recorder, sample_encode(sample, &recorder->header), error);
}

int recorder_close(struct recorder *recorder, struct error *error)
{
	/* An empty file would only be in the way of the next attempt. */
	if (!recorder->header.topology)
		output_remove(&recorder->to);
	topology_release(recorder->header.topology);
	buffer_free(&recorder->line);
	return close(recorder->fd)
		       ? error_errno(error, "cannot write %s", output_name(&recorder->to))
		       : 0;
}
