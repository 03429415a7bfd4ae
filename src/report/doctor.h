/* SPDX-License-Identifier: MIT */
/* --doctor: what this machine can measure, and the command that enables the rest. */
#ifndef SCHEDTOP_REPORT_DOCTOR_H
#define SCHEDTOP_REPORT_DOCTOR_H

#include "collect/collection.h"
#include "report/report.h"

/* As text, Markdown or JSON. */
void report_doctor(FILE *out, enum format format, const struct machine *machine,
		   const struct collection *collection, struct sample *sample);

#endif
