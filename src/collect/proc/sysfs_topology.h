/* SPDX-License-Identifier: MIT */
/* The topology of these CPUs, from sysfs. Whatever sysfs does not say is left unknown. */
#ifndef SCHEDTOP_COLLECT_PROC_SYSFS_TOPOLOGY_H
#define SCHEDTOP_COLLECT_PROC_SYSFS_TOPOLOGY_H

#include "model/sample/topology.h"

struct topology *sysfs_read_topology(const struct cpumask *online);

#endif
