// SPDX-License-Identifier: MIT
#include "store/codec/fold/fold_codec.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "parse/scan.h"

void sum_encode(json_t *item, const struct folded_threads *folded)
{
	const uint64_t row[] = { folded->nr_threads, folded->nr_processes, folded->nr_runnable };

	json_object_set_new(item, "sum_of", encode_row(row, ARRAY_SIZE(row)));
	encode_flag(item, "any_cpu", folded->any_cpu);
	encode_flag(item, "run_estimate", folded->run_estimate);
	encode_flag(item, "wait_estimate", folded->wait_estimate);
	encode_flag(item, "counts_estimate", folded->counts_estimate);
}

void sum_decode(struct decoder *decoder, const json_t *item, struct folded_threads *folded)
{
	uint64_t row[3];

	decode_row(decoder, item, "sum_of", row, ARRAY_SIZE(row), ARRAY_SIZE(row));
	if (!row[0] || row[0] > LAST_REAL_ID || row[1] > row[0] || row[2] > row[0])
		decode_fail(decoder, "sum_of", "counts of threads, processes and runnable threads");
	*folded = (struct folded_threads){
		.nr_threads = (uint32_t)row[0],
		.nr_processes = (uint32_t)row[1],
		.nr_runnable = (uint32_t)row[2],
		.any_cpu = decode_flag(decoder, item, "any_cpu"),
		.run_estimate = decode_flag(decoder, item, "run_estimate"),
		.wait_estimate = decode_flag(decoder, item, "wait_estimate"),
		.counts_estimate = decode_flag(decoder, item, "counts_estimate"),
	};
}

/* A word for each: a reason's key, or a number after "~" for an estimate and "^" for a close one.
 */
static json_t *encode_tallies(const struct tally *tallies)
{
	char text[NR_FOLDED_TALLIES * 32] = "";

	for (const struct tally *tally = tallies; tally < ARRAY_END(tallies, NR_FOLDED_TALLIES);
	     tally++) {
		const struct coverage *coverage = &tally->coverage;

		if (tally_known(tally))
			TEXT_APPEND(text, " %s%s%" PRIu64, coverage->estimate ? "~" : "",
				    coverage->close ? "^" : "", tally->sum);
		else
			TEXT_APPEND(
				text, " %s",
				reasons[coverage->why ? coverage->why : REASON_NOT_RECORDED].key);
	}
	return json_string_nocheck(text + 1);
}

json_t *fold_totals_encode(const struct fold_totals *totals)
{
	json_t *cpus = json_array();

	for (size_t i = 0; i < totals->nr_cpus; i++)
		json_array_append_new(cpus, encode_tallies(totals->cpus[i]));
	return json_pack("{so so}", "cgroups_left_out", encode_counter(totals->nr_cgroups),
			 "cpu_totals", cpus);
}

/* Its span is set when there is an interval. */
static struct tally decode_tally(struct span word)
{
	const bool estimate = scan_prefix(&word, "~"), close = scan_prefix(&word, "^");
	struct tally tally = tally_of(0, 0, estimate);
	enum reason why;
	char key[32];

	tally.coverage.close = close;
	if (span_number(word, &tally.sum))
		return tally;
	span_copy(key, sizeof(key), word);
	return tally_missing(reason_from_key(key, &why) && why ? why : REASON_NOT_RECORDED);
}

struct fold_totals *fold_totals_decode(struct decoder *decoder, const json_t *object)
{
	const json_t *cpus = decode_array(decoder, object, "cpu_totals", MAX_CPUS);
	struct fold_totals *totals = xcalloc(1, fold_totals_size(json_array_size(cpus)));

	totals->nr_cgroups = decode_counter(decoder, object, "cgroups_left_out");
	totals->nr_cpus = json_array_size(cpus);
	for (size_t i = 0; i < totals->nr_cpus; i++) {
		const char *text = json_string_value(json_array_get(cpus, i));
		struct span rest = span_of(text ? text : ""), word;

		for (size_t k = 0; k < NR_FOLDED_TALLIES; k++) {
			if (scan_word(&rest, &word))
				totals->cpus[i][k] = decode_tally(word);
			else
				decode_fail(decoder, "cpu_totals", "strings of eight figures");
		}
	}
	return totals;
}
