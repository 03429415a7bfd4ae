/* SPDX-License-Identifier: MIT */
/* Pieces that several views use to show a CPU. */
#ifndef SCHEDTOP_UI_VIEWS_CPUS_PARTS_H
#define SCHEDTOP_UI_VIEWS_CPUS_PARTS_H

#include "ui/widgets/page.h"

/* How busy it is, coloured by its queue. */
void draw_busy_bar(struct pen *pen, int width, const struct cpu_interval *cpu);
/* "ffmpeg ×3 100%": the longest runner, with those of the same name. */
void draw_top_runner(const struct scene *scene, struct pen *pen, int cpu);
/* "CPU 3: busy 100%, queue 3.00, wait 9.0ms, ffmpeg ×3 100%" */
void draw_cpu_in_brief(const struct scene *scene, struct pen pen, const struct cpu_interval *cpu);
/* A line for each of the CPU's first @most tasks, under a heading. */
void page_runners(struct page *page, const struct scene *scene, int cpu, size_t most);
/* The sentence, the figures and the advice. */
/* "! pinned: ", or "! pinned, 12s ago: " */
void draw_finding_name(struct pen *pen, const struct finding *finding);
void page_finding(struct page *page, const struct finding *finding);

#endif
