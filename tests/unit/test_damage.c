// SPDX-License-Identifier: MIT
/*
 * Cuts and bit flips in recordings. A damaged file must give what the whole one gives, or report a
 * gap, or be refused. And no interval that it does give may differ from the whole file's.
 */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "engine/drain.h"
#include "store/codec/json_text.h"
#include "tests/unit/dice.h"

enum {
	NR_FLIPS = 1000,
	/* Three zstd frames, of which a killed recorder leaves the last open. */
	NR_PACKED_SAMPLES = 2 * FRAME_SAMPLES + 3,
	NR_PLAIN_SAMPLES = 5
};

static const struct selection everything;

struct outcome {
	bool refused, gap;
	size_t count;
	uint64_t intervals[NR_PACKED_SAMPLES]; /* a hash of all that each is made from */
};

struct trial {
	char folder[32], path[64];
	int fd;
	struct buffer bytes;
	struct outcome whole;
	bool down_a_pipe;
};

static void ignore_warning(void *context, const char *message)
{
	(void)context;
	(void)message;
}

static struct sample *make_sample(uint64_t second)
{
	struct sample *sample = sample_new(NULL);
	struct cpu_sample *cpu = sample_add_cpu(sample, 0);

	sample->sequence = second;
	sample->monotonic_ns = (100 + second) * NS_PER_S + roll32() % NS_PER_MS;
	sample->realtime_ns = sample->monotonic_ns + 1800000000 * NS_PER_S;
	sample->no_schedstat = REASON_NO_SCHEDSTAT;
	cpu->has_ticks = true;
	cpu->ticks[TICKS_USER] = 30 * second + (uint64_t)roll(30);
	cpu->ticks[TICKS_IDLE] = 100 * second - cpu->ticks[TICKS_USER] + 30;
	return sample;
}

static int take_interval(void *context, const struct frame *frame, struct error *error)
{
	const struct interval *interval = &frame->interval;
	struct outcome *outcome = context;
	struct sample first = *interval->first;
	struct buffer text = { 0 };
	struct header described = { .machine = *interval->machine };

	(void)error;
	outcome->gap |= interval->gap != REASON_NONE;
	if (interval->gap)
		return 0;
	described.topology = interval->last->topology;
	json_text_append(&text, header_encode(&described));
	first.gap_before = REASON_NONE; /* that belongs to the interval before */
	json_text_append(&text, sample_encode(&first, &described));
	json_text_append(&text, sample_encode(interval->last, &described));
	assert_true(outcome->count < ARRAY_SIZE(outcome->intervals));
	outcome->intervals[outcome->count++] = span_hash(span_of_buffer(&text));
	buffer_free(&text);
	return 0;
}

static struct outcome replay(const struct trial *trial)
{
	const char *path = trial->down_a_pipe ? "-" : trial->path;
	struct source source = { 0 };
	struct frame frame = { .timeline = &source.timeline, .selection = &everything };
	struct outcome outcome = { 0 };
	struct error error;

	lseek(STDIN_FILENO, 0, SEEK_SET);
	outcome.refused = source_open_replay(&source, &path, 1, 0, &error) ||
			  drain_frames(&source, &frame, NULL, take_interval, &outcome, &error);
	outcome.gap |= source_loss(&source) != REASON_NONE;
	frame_free(&frame);
	source_close(&source);
	return outcome;
}

static void judge(const struct trial *trial, const char *damage, size_t at)
{
	const struct outcome got = replay(trial), *whole = &trial->whole;
	size_t next = 0;

	for (size_t i = 0; i < got.count; i++) {
		while (next < whole->count && whole->intervals[next] != got.intervals[i])
			next++;
		if (next++ >= whole->count)
			fail_msg("a %s at byte %zu changed interval %zu", damage, at, i);
	}
	if (got.count < whole->count && !got.gap && !got.refused)
		fail_msg("a %s at byte %zu lost intervals in silence", damage, at);
}

static void record(struct trial *trial, size_t nr_samples, bool killed)
{
	const struct machine machine = {
		.kernel = "6.12", .host = "db7", .hz = 250, .user_hz = 100
	};
	struct recorder recorder;
	struct error error;

	assert_false(recorder_open(&recorder, &(struct destination){ .path = trial->path },
				   &machine, &error));
	for (size_t i = 0; i < nr_samples; i++) {
		struct sample *sample = make_sample(i);

		assert_false(recorder_add(&recorder, sample, &(struct preview){ 0 }, &error));
		sample_release(sample);
	}
	/* A recorder that has failed adds nothing more, just as one that is killed. */
	recorder.failed = killed;
	assert_false(recorder_close(&recorder, &error));
}

static void flip_bits(struct trial *trial)
{
	for (int flip = 0; flip < NR_FLIPS; flip++) {
		const off_t at = roll((int)trial->bytes.length);
		const char flipped = (char)(trial->bytes.data[at] ^ 1 << roll(8));

		assert_int_equal(pwrite(trial->fd, &flipped, 1, at), 1);
		judge(trial, "flip", (size_t)at);
		assert_int_equal(pwrite(trial->fd, trial->bytes.data + at, 1, at), 1);
	}
}

static void cut_everywhere(struct trial *trial)
{
	for (size_t length = trial->bytes.length; length-- > 0;) {
		assert_false(ftruncate(trial->fd, (off_t)length));
		judge(trial, "cut", length);
	}
}

static void try_damage(const char *name, size_t nr_samples, bool killed, bool down_a_pipe)
{
	struct trial trial = { .folder = "/tmp/schedtop-test-XXXXXX", .down_a_pipe = down_a_pipe };

	assert_non_null(mkdtemp(trial.folder));
	TEXT_APPEND(trial.path, "%s/%s", trial.folder, name);
	record(&trial, nr_samples, killed);
	trial.fd = open(trial.path, O_RDWR | O_CLOEXEC);
	buffer_commit(&trial.bytes, (size_t)read(trial.fd, buffer_reserve(&trial.bytes, MIB), MIB));
	dup2(trial.fd, STDIN_FILENO);
	trial.whole = replay(&trial);
	assert_int_equal(trial.whole.count, nr_samples - 1);
	assert_int_equal(trial.whole.gap, killed);
	flip_bits(&trial);
	cut_everywhere(&trial);
	close(trial.fd);
	unlink(trial.path);
	rmdir(trial.folder);
	buffer_free(&trial.bytes);
}

static void try_compressed(bool killed, bool down_a_pipe)
{
	struct error error;

	if (output_check_compression(&error))
		skip(); /* this build has no libzstd */
	try_damage("run.jsonl.zst", NR_PACKED_SAMPLES, killed, down_a_pipe);
}

TEST(a_finished_plain_file)
{
	try_damage("run.jsonl", NR_PLAIN_SAMPLES, false, false);
}

TEST(a_killed_recorders_plain_file)
{
	try_damage("run.jsonl", NR_PLAIN_SAMPLES, true, false);
}

TEST(a_finished_compressed_file)
{
	try_compressed(false, false);
}

TEST(a_killed_recorders_compressed_file)
{
	try_compressed(true, false);
}

TEST(a_finished_compressed_file_on_standard_input)
{
	try_compressed(false, true);
}

TEST(a_killed_recorders_compressed_file_on_standard_input)
{
	try_compressed(true, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_finished_plain_file),
		cmocka_unit_test(a_killed_recorders_plain_file),
		cmocka_unit_test(a_finished_compressed_file),
		cmocka_unit_test(a_killed_recorders_compressed_file),
		cmocka_unit_test(a_finished_compressed_file_on_standard_input),
		cmocka_unit_test(a_killed_recorders_compressed_file_on_standard_input),
	};

	warning_redirect(ignore_warning, NULL);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
