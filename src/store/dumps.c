// SPDX-License-Identifier: MIT
#include "store/dumps.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/intern.h"
#include "base/memory.h"
#include "base/progress.h"
#include "model/interval/interval.h"
#include "model/sample/topology.h"
#include "parse/schedstat.h"

/* The kernel starts jiffies this long before they wrap, to shake out bugs. */
#define JIFFIES_HEAD_START_S 300
#define USUAL_USER_HZ 100
/* The scheduler's clock starts a little before jiffies do, and drifts from them. */
#define CLOCKS_DIFFER 1.05

void dumps_init(struct dumps *dumps, int hz)
{
	*dumps = (struct dumps){ .machine = { .hz = hz ? hz : ASSUMED_HZ,
					      .hz_assumed = !hz,
					      .user_hz = USUAL_USER_HZ,
					      .raw_dumps = true } };
}

static int load(struct dumps *dumps, struct input *input, struct buffer *text, struct error *error)
{
	const uint64_t room = DUMPS_LIMIT - dumps->text_bytes;

	if (input_await(input, room, error))
		return -1;
	if (input->size > room)
		return error_set(error,
				 "%s: over the limit of %zu MiB for raw dumps; --record has none",
				 input->name, DUMPS_LIMIT / MIB);
	dumps->text_bytes += input->size;
	return input_read(input, 0, (size_t)input->size, text, error);
}

static const struct cpumask *widest_span(const struct cpu_sample *cpu)
{
	return cpu->nr_domains ? cpu->domains[cpu->nr_domains - 1].span : NULL;
}

/*
 * A dump that was cut at the end of a line still parses. But the domains of the remaining CPUs list
 * other CPUs, and so show what is missing.
 */
static int check_whole(struct dumps *dumps, const struct sample *sample, const char *name,
		       size_t line, struct error *error)
{
	const struct cpu_sample *last = &sample->cpus[sample->nr_cpus - 1];
	const struct cpumask listed = sample_online(sample);
	struct cpumask absent = { 0 };

	for (const struct cpu_sample *cpu = sample->cpus; cpu <= last; cpu++) {
		const struct cpumask *span = widest_span(cpu);

		if (span && cpumask_has(span, last->id) &&
		    !(widest_span(last) && cpumask_has(widest_span(last), cpu->id)))
			return error_set(
				error,
				"line %zu: the dump is cut short: cpu%d lacks the domain that joins it to cpu%d",
				line, last->id, cpu->id);
		if (span)
			cpumask_or(&absent, span);
	}
	cpumask_remove(&absent, &listed);
	if (!cpumask_empty(&absent) && !cpumask_equal(&absent, &dumps->last_absent))
		warning("%s: line %zu: the dump is cut short or an excerpt: it has no lines for CPUs %s",
			name, line, cpumask_label(&absent).text);
	dumps->last_absent = absent;
	return 0;
}

/*
 * Warns if the text may have been cut in the middle of its last number. That matters only on a
 * CPU's line, because the last value on a domain's line is always 0.
 */
static void check_last_line(const struct sample *sample, struct span text, const char *name,
			    size_t line)
{
	if (!sample->cpus[sample->nr_cpus - 1].nr_domains &&
	    isdigit((unsigned char)text.start[text.length - 1]))
		warning("%s: line %zu has no newline; if the file is cut short, its last value is wrong",
			name, line);
}

static int admit(struct dumps *dumps, struct sample *sample, const struct schedstat_reader *reader,
		 struct error *error)
{
	if (dumps->count && reader->version != dumps->machine.schedstat_version)
		return error_set(
			error,
			"line %zu: a dump of version %d follows one of %d, so they are of different kernels; --diff compares two runs",
			reader->line, reader->version, dumps->machine.schedstat_version);
	dumps->sample_bytes += sample_bytes(sample);
	if (dumps->sample_bytes > DUMPS_MEMORY_LIMIT)
		return error_set(
			error,
			"line %zu: over the limit of %zu MiB of memory for raw dumps; --record has none",
			reader->line, DUMPS_MEMORY_LIMIT / MIB);
	sample->no_threads = REASON_NOT_RECORDED;
	dumps->machine.schedstat_version = reader->version;
	*ARRAY_APPEND(dumps->samples, dumps->count) = sample;
	return 0;
}

/* Gives 1, or 0 if there are no more dumps, or -1. */
static int read_next(struct dumps *dumps, struct schedstat_reader *reader, const char *name,
		     struct error *error)
{
	struct sample *sample = sample_new(dumps->count ? dumps->samples[0]->topology : NULL);
	const int found = schedstat_read(reader, sample, error);

	if (found > 0 && !check_whole(dumps, sample, name, reader->line, error) &&
	    !admit(dumps, sample, reader, error))
		return 1;
	sample_release(sample);
	return found ? -1 : 0;
}

static int read_each(struct dumps *dumps, struct span text, const char *name, struct error *error)
{
	struct schedstat_reader reader = { .rest = text };
	struct progress progress = { .label = "parsing" };
	int found;

	while ((found = read_next(dumps, &reader, name, error)) > 0) {
		progress_update(&progress, 1 - (double)reader.rest.length / (double)text.length);
		if (!reader.rest.length)
			check_last_line(dumps->samples[dumps->count - 1], text, name, reader.line);
	}
	progress_clear(&progress);
	return found;
}

int dumps_read(struct dumps *dumps, struct input *input, struct error *error)
{
	struct buffer text = { 0 };
	int result = load(dumps, input, &text, error);

	if (!result && (span_require_text(span_of_buffer(&text), error) ||
			read_each(dumps, span_plain(&text), input->name, error)))
		result = error_prefix(error, "%s", input->name);
	buffer_free(&text);
	return result;
}

/*
 * domain_map.cfg names the levels of CPU 0. The names are used for another CPU only if it has the
 * same number of levels.
 */
static void name_level(struct sample *sample, uint64_t level, const char *name)
{
	for (size_t i = 0; i < sample->nr_cpus; i++) {
		struct cpu_sample *cpu = &sample->cpus[i];

		if (cpu->nr_domains == sample->cpus[0].nr_domains && level < cpu->nr_domains &&
		    !cpu->domains[level].name)
			cpu->domains[level].name = name;
	}
}

int dumps_read_names(struct dumps *dumps, struct input *input, struct error *error)
{
	struct buffer text = { 0 };
	const int result = load(dumps, input, &text, error);
	struct span rest = span_of_buffer(&text), line, key;

	while (!result && scan_line(&rest, &line)) {
		char name[DOMAIN_NAME_SIZE];
		uint64_t level;

		line = span_unquote(line);
		if (!scan_prefix(&line, "domain") || !scan_until(&line, ':', &key) ||
		    !span_number(key, &level) || !line.length)
			continue;
		span_copy(name, sizeof(name), span_trim(line));
		for (size_t i = 0; i < dumps->count; i++)
			name_level(dumps->samples[i], level, intern_text(name));
	}
	buffer_free(&text);
	return result;
}

static uint64_t jiffies_at_boot(int hz)
{
	return (UINT64_C(1) << 32) - JIFFIES_HEAD_START_S * (uint64_t)hz;
}

/*
 * Whether the dump could be from a kernel with that HZ: the uptime that its timestamp then gives
 * must be positive, and long enough for every CPU's rq_cpu_time.
 */
static bool hz_fits(const struct sample *sample, int hz)
{
	const struct sample boot = { .jiffies = jiffies_at_boot(hz),
				     .split_imbalance = sample->split_imbalance };
	const uint64_t uptime_ns = interval_between_dumps_ns(&boot, sample, hz);

	for (size_t i = 0; i < sample->nr_cpus; i++)
		if ((double)sample->cpus[i].sched[CPU_RQ_CPU_TIME] >
		    CLOCKS_DIFFER * (double)uptime_ns)
			return false;
	return uptime_ns;
}

static void infer_hz(struct machine *machine, const struct sample *sample)
{
	static const int usual[] = { 100, ASSUMED_HZ, 300, 1000 };
	int nr_fitting = 0, fitting = 0;

	for (size_t i = 0; i < ARRAY_SIZE(usual); i++) {
		if (hz_fits(sample, usual[i])) {
			fitting = usual[i];
			nr_fitting++;
		}
	}
	machine->hz_inferred = nr_fitting == 1;
	if (machine->hz_inferred)
		machine->hz = fitting;
}

static struct sample *at_boot(const struct sample *later, int hz)
{
	struct sample *sample = sample_new(later->topology);

	sample->jiffies = jiffies_at_boot(hz);
	sample->split_imbalance = later->split_imbalance;
	sample->no_threads = later->no_threads;
	for (size_t i = 0; i < later->nr_cpus; i++) {
		const struct cpu_sample *model = &later->cpus[i];
		struct cpu_sample *cpu = sample_add_cpu(sample, model->id);

		cpu->has_sched = true;
		cpu->nr_domains = model->nr_domains;
		cpu->domains = xmemdup(model->domains, model->nr_domains, sizeof(*cpu->domains));
		for (size_t level = 0; level < cpu->nr_domains; level++)
			memset(cpu->domains[level].counters, 0,
			       sizeof(cpu->domains[level].counters));
	}
	return sample;
}

static int prepend_boot(struct dumps *dumps, struct error *error)
{
	struct sample *only = dumps->samples[0];
	const int hz = dumps->machine.hz;

	*ARRAY_APPEND(dumps->samples, dumps->count) = only;
	dumps->samples[0] = at_boot(only, hz);
	dumps->machine.since_boot = true;
	if (interval_between_dumps_ns(dumps->samples[0], only, hz))
		return 0;
	return error_set(error,
			 "timestamp %" PRIu64
			 " gives no time since boot at HZ %d; set --hz, or replay two dumps",
			 only->jiffies, hz);
}

int dumps_finish(struct dumps *dumps, struct error *error)
{
	if (dumps->count == 1 && dumps->machine.hz_assumed)
		infer_hz(&dumps->machine, dumps->samples[0]);
	if (dumps->count == 1 && prepend_boot(dumps, error))
		return -1;
	for (size_t i = 0; i < dumps->count; i++) {
		struct sample *sample = dumps->samples[i];

		domain_names_infer(sample);
		sample->sequence = i;
		if (i)
			sample->monotonic_ns = dumps->samples[i - 1]->monotonic_ns +
					       interval_between_dumps_ns(dumps->samples[i - 1],
									 sample, dumps->machine.hz);
	}
	return 0;
}

void dumps_free(struct dumps *dumps)
{
	for (size_t i = 0; i < dumps->count; i++)
		sample_release(dumps->samples[i]);
	free(dumps->samples);
}
