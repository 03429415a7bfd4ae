/* SPDX-License-Identifier: MIT */
/* The machine-wide counters of /proc. Zero-initialise the reader. */
#ifndef SCHEDTOP_COLLECT_PROC_SYSTEM_H
#define SCHEDTOP_COLLECT_PROC_SYSTEM_H

#include "collect/kfile.h"
#include "model/sample/machine.h"
#include "model/sample/sample.h"

struct system_reader {
	struct kfile stat;
	struct kfile schedstat;
	struct kfile sysctl;
	struct kfile softirqs;
	struct kfile pressure;
	struct kfile cpuacct;
	char cpuacct_path[256]; /* empty if there is none */
	char boot_id[40];
	bool lacks_schedstat;
	bool lacks_pressure;
	int schedstat_version;
	struct error schedstat_error; /* behind REASON_BAD_SCHEDSTAT */
};

void system_open(struct system_reader *reader);
int system_read(struct system_reader *reader, struct sample *sample, struct error *error);
void system_close(struct system_reader *reader);

/* After the first read. */
void system_describe(const struct system_reader *reader, struct machine *machine);

#endif
