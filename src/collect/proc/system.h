/* SPDX-License-Identifier: MIT */
/* The counters of each CPU and of the whole machine, from /proc, and the topology, from /sys. */
#ifndef SCHEDTOP_COLLECT_PROC_SYSTEM_H
#define SCHEDTOP_COLLECT_PROC_SYSTEM_H

#include "collect/kfile.h"
#include "model/sample/sample.h"

struct system_reader {
	uint64_t sequence;
	struct topology *topology;
	struct cpumask online; /* when the topology was read */
	struct kfile stat;
	struct kfile schedstat;
	struct kfile sysctl;
	struct kfile softirqs;
	struct kfile cpuacct;
	char cpuacct_path[256]; /* empty if there is none */
	char boot_id[40];
	bool lacks_schedstat;
	int schedstat_version;
	struct error schedstat_error; /* the details of REASON_BAD_SCHEDSTAT */
};

/* A new sample with its time, its CPUs and their counters, for the other collectors to add to. */
struct sample *system_begin_sample(struct system_reader *reader, struct error *error);

/* Call it after the first sample has been taken. */
void system_describe(const struct system_reader *reader, struct machine *machine);

#endif
