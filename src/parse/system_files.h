/* SPDX-License-Identifier: MIT */
/* The machine-wide files of /proc. What cannot be read is left unmeasured. */
#ifndef SCHEDTOP_PARSE_SYSTEM_FILES_H
#define SCHEDTOP_PARSE_SYSTEM_FILES_H

#include "model/sample/sample.h"
#include "parse/scan.h"

/* /proc/stat: adds the online CPUs with their ticks. Fails if there is none. */
bool parse_proc_stat(struct span text, struct sample *sample);

/* These add to the CPUs that the sample has already. */
void parse_softirqs(struct span text, struct sample *sample);
void parse_cpuacct_usage(struct span text, struct sample *sample);

/* The total of the line that starts with @key, "some " or "full ". */
bool parse_pressure_total(struct span text, const char *key, uint64_t *total_us);
void parse_pressure(struct span text, struct sample *sample);

struct loadavg {
	uint64_t runnable;
	uint64_t last_pid; /* the latest to be handed out, to a process or a thread */
};

bool parse_loadavg(struct span text, struct loadavg *loadavg);

#endif
