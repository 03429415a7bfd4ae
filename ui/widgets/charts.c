// SPDX-License-Identifier: MIT
#include "ui/widgets/charts.h"

#include <math.h>

#include "base/text.h"
#include "model/metrics/cpu_metrics.h"

enum {
	EIGHTHS = 8
};

/* Bars are drawn with squares, since full blocks on neighbouring lines would run together. */
void chart_bar(struct pen *pen, enum style style, int width, double fraction)
{
	struct pen bar = pen_take(pen, width);

	if (isnan(fraction))
		return;
	pen_repeat(&bar, style, L'■', (int)round_to_u64(MIN(fraction, 1) * bar.room));
	pen_repeat(&bar, STYLE_FAINT, L'·', bar.room);
}

void chart_busy(struct pen *pen, int width, const struct cpu_interval *cpus)
{
	chart_bar(pen, style_of_cpus(cpus), width, value_or(cpu_value(cpus, CPU_BUSY), NAN) / 100);
}

/* A measured zero gets the lowest block, so that it looks different from a missing figure. */
wchar_t chart_column_glyph(double fraction, int row, int height)
{
	const int eighths = (int)round_to_u64(MIN(fraction, 1) * height * EIGHTHS);
	const int level = isnan(fraction) ? 0 : MAX(eighths, 1) - row * EIGHTHS;

	return L" ▁▂▃▄▅▆▇█"[CLAMP(level, 0, EIGHTHS)];
}

const struct digest *chart_digest_ago(const struct scene *scene, int ago)
{
	if (!scene->timeline || (size_t)ago > scene->position)
		return NULL;
	return timeline_digest(scene->timeline, scene->position - (size_t)ago);
}

static double figure_of(const struct digest *digest, struct history history)
{
	const struct cpu_digest *cpu;

	if (!digest)
		return NAN;
	if (history.kind == HISTORY_CPUS_USED)
		return digest->sides[history.subject].cpus_utilized;
	if (history.kind == HISTORY_IPC)
		return digest->sides[history.subject].ipc;
	cpu = digest_cpu(digest, history.subject);
	return !cpu ? NAN : history.kind == HISTORY_BUSY ? cpu->busy_pct : cpu->queue;
}

static enum style style_of(const struct digest *digest, struct history history)
{
	if (history.kind >= HISTORY_CPUS_USED)
		return history.subject == SIDE_A ? STYLE_ACCENT : STYLE_SECOND;
	if (history.kind == HISTORY_BUSY)
		return STYLE_ACCENT;
	return style_of_queue(figure_of(digest, history));
}

double history_peak(const struct scene *scene, struct history history, int count)
{
	double peak = 0;

	for (int ago = 0; ago < count; ago++)
		peak = fmax(peak, figure_of(chart_digest_ago(scene, ago), history));
	return peak;
}

struct short_string history_span(const struct scene *scene, int count)
{
	double span_s = 0;

	for (int ago = 0; ago < count; ago++) {
		const struct digest *digest = chart_digest_ago(scene, ago);

		span_s += digest ? fmax(digest->elapsed_s, 0) : 0;
	}
	return format_number(span_s, UNIT_SECONDS);
}

struct short_string history_caption(const struct scene *scene, struct history history, int count)
{
	const enum unit unit = history.kind == HISTORY_BUSY ? UNIT_PERCENT : UNIT_RATIO;
	struct short_string caption = { "" };

	TEXT_APPEND(caption.text, "0 to %s, last %s", format_number(history.full, unit).text,
		    history_span(scene, count).text);
	return caption;
}

static void draw_history_line(const struct scene *scene, struct pen pen, struct history history,
			      int row, int height)
{
	while (pen.room) {
		const struct digest *digest = chart_digest_ago(scene, pen.room - 1);
		const double fraction = figure_of(digest, history) / history.full;

		pen_repeat(&pen, style_of(digest, history),
			   chart_column_glyph(fraction, row, height), 1);
	}
}

void chart_history(const struct scene *scene, struct area area, struct history history)
{
	for (int row = 0; row < area.height; row++)
		draw_history_line(scene, pen_on_row(area, area.height - 1 - row), history, row,
				  area.height);
}

void chart_spark(const struct scene *scene, struct pen pen, struct history history)
{
	draw_history_line(scene, pen, history, 0, 1);
}
