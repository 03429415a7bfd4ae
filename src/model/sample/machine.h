/* SPDX-License-Identifier: MIT */
/* What holds for every sample of a run. A replay uses these, never the viewer's own. */
#ifndef SCHEDTOP_MODEL_SAMPLE_MACHINE_H
#define SCHEDTOP_MODEL_SAMPLE_MACHINE_H

#include <stdbool.h>

enum {
	MAX_HZ = 100000
};

struct machine {
	char host[65]; /* empty if unknown */
	char kernel[80];
	char kernel_build[80]; /* "uname -v": tells two builds of one release apart */
	char cpu_model[80];
	char command[1024]; /* that schedtop launched; empty if none */
	char note[120];	    /* shown with every view of the recording */
	int pid;	    /* of the schedtop that took the samples; 0 if unknown */
	int hz;
	int user_hz;	       /* the unit of /proc/stat */
	int schedstat_version; /* 0 if there is none */

	/* Copies of /proc/schedstat and nothing else, whose only clock is jiffies. */
	bool raw_dumps;
	bool hz_assumed;
	bool hz_inferred; /* assumed, but no other usual rate fits the dump */
	bool since_boot;  /* one dump, set against zeros */
};

#endif
