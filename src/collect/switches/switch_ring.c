// SPDX-License-Identifier: MIT
#include "collect/switches/switch_ring.h"

#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "collect/control/privilege.h"
#include "collect/perf/perf.h"
#include "model/perf_remedy.h"

/* The smaller is what perf_event_mlock_kb lets anyone have on each CPU. */
#define LARGE_RING (2 * MIB)
#define SMALL_RING (512 * KIB)

/* The records that we ask for. Each ends with the sample_id of attr.sample_type. */
union raw_record {
	struct {
		struct perf_event_header header;
		union {
			struct task_id other;
			struct {
				int pid, parent_pid, tid, parent_tid;
			} task;
			struct {
				struct task_id id;
				char text[16];
			} name;
			uint64_t id_and_lost[2];
		};
	};
	char bytes[64];
};

struct sample_id {
	struct task_id task;
	uint64_t time_ns;
};

static bool map_ring(struct ring *ring, size_t size)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);

	ring->mapped = page + MAX(size, page);
	privilege_raise(PRIVILEGE_LOCK_MEMORY);
	ring->page = mmap(NULL, ring->mapped, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
	privilege_lower();
	return ring->page != MAP_FAILED;
}

static int explain(enum reason why, struct error *error)
{
	if (why == REASON_DENIED)
		return error_set(error, "exact times need %s",
				 perf_remedy(why, PERF_SCOPE_CPUS)->brief);
	return error_set(error, "exact times are unavailable: %s", reasons[why].sentence);
}

int ring_open(struct ring *ring, int cpu, bool large, struct error *error)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.read_format = PERF_READ_TIMES,
		.sample_id_all = true,
		.context_switch = true,
		.comm = true,
		.task = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
		.watermark = true,
		.wakeup_watermark = SMALL_RING / 2,
	};
	enum reason why;

	*ring = (struct ring){ .cpu = cpu, .fd = perf_open(&attr, -1, cpu, -1, &why) };
	if (why)
		return explain(why, error);
	if (map_ring(ring, large ? LARGE_RING : SMALL_RING))
		return 0;
	close(ring->fd);
	return error_errno(error, "cannot map perf's ring (kernel.perf_event_mlock_kb, ulimit -l)");
}

void ring_close(struct ring *ring)
{
	munmap(ring->page, ring->mapped);
	close(ring->fd);
}

bool ring_is_alive(const struct ring *ring)
{
	const uint64_t before_ns = perf_read(ring->fd).enabled_ns;

	return perf_read(ring->fd).enabled_ns > before_ns;
}

/* A record may wrap round the end of the ring, whose size is a power of two. */
static void copy_out(const struct ring *ring, uint64_t position, void *to, size_t size)
{
	const char *data = (const char *)ring->page + ring->page->data_offset;
	const size_t offset = (size_t)(position & (ring->page->data_size - 1));
	const size_t first = MIN(size, (size_t)ring->page->data_size - offset);

	memcpy(to, data + offset, first);
	if (first < size)
		memcpy((char *)to + first, data, size - first);
}

static bool translate(const union raw_record *raw, struct task_id own, struct switch_record *record)
{
	const bool out = raw->header.misc & PERF_RECORD_MISC_SWITCH_OUT;

	switch (raw->header.type) {
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->kind = RECORD_SWITCH;
		record->task = out ? own : raw->other;
		record->other = out ? raw->other : own;
		record->preempted = raw->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->kind = raw->header.type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
		record->task = (struct task_id){ raw->task.pid, raw->task.tid };
		record->other = (struct task_id){ raw->task.parent_pid, raw->task.parent_tid };
		return record->task.tid > 0;
	case PERF_RECORD_COMM:
		record->kind = RECORD_NAME;
		record->task = raw->name.id;
		TEXT_COPY(record->comm, raw->name.text);
		return record->task.tid > 0;
	case PERF_RECORD_LOST:
		record->kind = RECORD_LOST;
		record->lost = raw->id_and_lost[1];
		return true;
	default:
		return false;
	}
}

void ring_begin(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	ring->overflowed =
		ring->head - ring->tail + sizeof(union raw_record) > ring->page->data_size;
}

/* A loss is told at once whatever its time, since what was lost came before it. */
static bool take_record(struct ring *ring, uint64_t until_ns)
{
	while (ring->tail < ring->head) {
		union raw_record raw;
		struct sample_id id;

		copy_out(ring, ring->tail, &raw, sizeof(raw));
		copy_out(ring, ring->tail + raw.header.size - sizeof(id), &id, sizeof(id));
		if (id.time_ns > until_ns && raw.header.type != PERF_RECORD_LOST)
			return false;
		ring->tail += raw.header.size;
		ring->record = (struct switch_record){ .cpu = ring->cpu, .time_ns = id.time_ns };
		if (translate(&raw, id.task, &ring->record))
			return true;
	}
	return false;
}

bool ring_next(struct ring *ring, uint64_t until_ns)
{
	struct switch_record *record = &ring->record;

	if (take_record(ring, until_ns)) {
		if (record->kind == RECORD_LOST) {
			record->lost = clamped_delta(ring->losses_told, record->lost);
			ring->losses_told = 0;
		}
		return true;
	}
	/* The kernel tells of a loss only with its next record, which may be a poll too late. */
	if (ring->overflowed && ring->tail == ring->head) {
		ring->overflowed = false;
		record->kind = RECORD_LOST;
		record->lost = ring->losses_told = 1;
		return true;
	}
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
	return false;
}
