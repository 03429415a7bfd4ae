// SPDX-License-Identifier: MIT
/* The cgroups' entry in the table of collectors, with its line of --doctor. */
#include "collect/collector.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "collect/cgroup/cgroups.h"
#include "model/sample/cgroup.h"

static void *open_reader(struct collection *collection)
{
	struct cgroup_reader *reader = xcalloc(1, sizeof(*reader));

	(void)collection;
	cgroups_open(reader);
	return reader;
}

static void scan(void *reader, struct sample *sample)
{
	cgroups_read(reader, sample);
}

static void close_reader(void *reader)
{
	cgroups_close(reader);
	free(reader);
}

/* Of every process, since the doctor's one sample has only those that were running. */
static struct cgroup_list list_out_of_reach(const struct cgroup_mounts *mounts,
					    struct intern_set *held)
{
	struct cgroup_list list = { 0 };
	struct id_list pids = { 0 };

	kfile_list(&pids, "", "/proc");
	for (size_t i = 0; i < pids.count; i++) {
		const char *path = cgroup_of_process(mounts, held, pids.ids[i]);

		if (path && !cgroup_contains(mounts->hierarchies[HIERARCHY_CPU].root, path))
			cgroup_list_add(&list, path);
	}
	free(pids.ids);
	return list;
}

static void check_cgroups(void *state, const struct sample *sample, struct checks *checks)
{
	const struct cgroup_mounts *mounts = &((const struct cgroup_reader *)state)->tree.mounts;
	const int version = mounts->hierarchies[HIERARCHY_CPU].version;
	struct check *check = check_add(checks, "cgroups", "throttling");
	struct intern_set held = { 0 };
	struct cgroup_list hidden;

	(void)sample;
	if (!version) {
		check_state(check, false, "no cgroup hierarchy is mounted");
		check_remedy(check, "Mount it:", "sudo mount -t cgroup2 none /sys/fs/cgroup");
		return;
	}
	hidden = list_out_of_reach(mounts, &held);
	if (hidden.count) {
		check_state(
			check, false,
			"cgroup v%d, but the mount does not reach %s, so usage and throttling there are unknown",
			version, cgroup_list_text(&hidden).text);
		check_remedy(
			check, "In a container, share the host's cgroups:",
			version == 2
				? "docker run --pid host --cgroupns host ..."
				: "docker run --pid host --cgroupns host -v /sys/fs/cgroup:/sys/fs/cgroup:ro ...");
	} else {
		check_state(check, true, "cgroup v%d", version);
	}
	intern_set_free(&held);
}

const struct collector cgroups_collector = {
	.open = open_reader,
	.scan = scan,
	.close = close_reader,
	.check = check_cgroups,
};
