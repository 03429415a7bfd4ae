/* SPDX-License-Identifier: MIT */
/* The machine-wide files of /proc and of cgroups. What cannot be read is left unmeasured. */
#ifndef SCHEDTOP_PARSE_SYSTEM_FILES_H
#define SCHEDTOP_PARSE_SYSTEM_FILES_H

#include "model/sample/sample.h"
#include "parse/scan.h"

/* /proc/stat: adds the online CPUs with their ticks. Fails if there is none. */
bool parse_proc_stat(struct span text, struct sample *sample);

/* These add to the CPUs that the sample has already. */
void parse_softirqs(struct span text, struct sample *sample);
void parse_cpuacct_usage(struct span text, struct sample *sample);

void parse_pressure(struct span text, struct sample *sample);

struct loadavg {
	uint64_t runnable;
	uint64_t last_pid; /* the latest to be handed out, to a process or a thread */
};

bool parse_loadavg(struct span text, struct loadavg *loadavg);

/* cpu.max; fails for "max", which is no quota. */
bool parse_cpu_max(struct span text, struct quota *quota);
/* cpu.stat of either version. */
bool parse_cpu_stat(struct span text, struct quota *quota);

struct cgroup_mount {
	struct span point;
	struct span root; /* the group that is seen at the mount point */
	int version;
};

/* From /proc/self/mountinfo: the controller's version 1 hierarchy, or else version 2's. */
bool parse_cgroup_mount(struct span text, const char *controller, struct cgroup_mount *mount);
/* Copies one of its paths, in which a space is "\040" and a backslash "\134". */
void mount_path_copy(char *to, size_t size, struct span path);

#endif
