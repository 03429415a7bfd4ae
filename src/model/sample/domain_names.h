/* SPDX-License-Identifier: MIT */
/* Names for domains that /proc/schedstat leaves unnamed, as it does before version 17. */
#ifndef SCHEDTOP_MODEL_SAMPLE_DOMAIN_NAMES_H
#define SCHEDTOP_MODEL_SAMPLE_DOMAIN_NAMES_H

#include "model/sample/sample.h"

/* From the sample's topology if a level of it has the domain's span; otherwise "domainK". */
void domain_names_infer(struct sample *sample);

/* Whether a name says what the CPUs share, where "domain1" does not. */
bool domain_name_is_known(const char *name);
/* The kernel's name for a domain of this level of the CPU's topology. */
const char *domain_name_of_level(const struct topology_cpu *cpu, enum topology_level level);

#endif
