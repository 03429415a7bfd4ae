// SPDX-License-Identifier: MIT
/* The sched_ext scheduler, from /sys/kernel/sched_ext. Its root/ exists only while one is loaded.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "collect/collector.h"
#include "collect/kfile.h"
#include "parse/sched_files.h"

#define SCHED_EXT "/sys/kernel/sched_ext/"

struct ext_reader {
	bool supported;
	struct kfile state;
	struct kfile loads;
};

static void *ext_open(struct collection *collection)
{
	struct ext_reader *reader = xcalloc(1, sizeof(*reader));
	struct span text;

	(void)collection;
	reader->state.one_record = reader->loads.one_record = true;
	reader->supported = kfile_read(&text, SCHED_EXT "state");
	return reader;
}

static void ext_poll(void *state, struct sample *sample)
{
	struct ext_reader *reader = state;
	struct ext_sample *ext = &sample->sched.ext;
	uint64_t all_tasks;
	struct span text;

	if (!reader->supported || !kfile_poll(&reader->state, &text, SCHED_EXT "state"))
		return;
	if (span_is(span_trim(text), "enabled") && kfile_read(&text, SCHED_EXT "root/ops")) {
		span_copy(ext->name, sizeof(ext->name), span_trim(text));
		ext->all_tasks = kfile_read_number(&all_tasks, SCHED_EXT "switch_all") && all_tasks;
		if (kfile_read(&text, SCHED_EXT "root/events"))
			parse_ext_events(text, ext);
	}
	if (kfile_poll(&reader->loads, &text, SCHED_EXT "enable_seq"))
		scan_number(&text, &ext->loads);
}

static void ext_close(void *state)
{
	struct ext_reader *reader = state;

	kfile_close(&reader->state);
	kfile_close(&reader->loads);
	free(reader);
}

static void ext_check(void *state, const struct sample *sample, struct checks *checks)
{
	const struct ext_reader *reader = state;
	const struct ext_sample *ext = &sample->sched.ext;
	struct check *check = check_add(checks, "scheduler", "scheduler");

	if (!ext->name[0])
		check_state(check, true, "the kernel's own%s",
			    reader->supported ? "; sched_ext has none loaded" : "");
	else
		check_state(check, true, "sched_ext's %s, for %s", ext->name,
			    ext->all_tasks ? "all normal tasks, so the load balancer does not run"
					   : "SCHED_EXT tasks only");
}

const struct collector ext_collector = {
	.open = ext_open,
	.poll = ext_poll,
	.close = ext_close,
	.check = ext_check,
};
