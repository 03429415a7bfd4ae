/* SPDX-License-Identifier: MIT */
/* The maps of hooks.bpf.c, and how a hook finds its place in them. See hooks_abi.h. */
#ifndef SCHEDTOP_COLLECT_BPF_TOTALS_BPF_H
#define SCHEDTOP_COLLECT_BPF_TOTALS_BPF_H

#include "collect/bpf/hooks_abi.h"
#include "collect/bpf/kernel.bpf.h"

enum {
	WAIT_SLOTS = 1 << 16,
	INDEX_PROBES = 4
};

const volatile struct hook_constants constants;

/* Arrays are allocated at load, so no hook allocates under a run queue's lock. */
#define ARRAY_MAP(name, item, flags, count)       \
	struct {                                  \
		__uint(type, BPF_MAP_TYPE_ARRAY); \
		__uint(map_flags, flags);         \
		__uint(max_entries, count);       \
		__type(key, uint32_t);            \
		__uint(value_size, sizeof(item)); \
	} name SEC(".maps")

/* User space sets the lengths of these four. */
ARRAY_MAP(cpus, struct hook_cpu, BPF_F_MMAPABLE, 1);
ARRAY_MAP(totals, struct hook_total, BPF_F_MMAPABLE, 1);
ARRAY_MAP(long_waits, struct hook_long_wait, BPF_F_MMAPABLE, 1);
ARRAY_MAP(history, struct hook_switch, BPF_F_MMAPABLE, 1);
ARRAY_MAP(waits, struct hook_wait, 0, WAIT_SLOTS);

/* It carries no data: it only ends user space's poll(2) when a half is filling up. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16);
} wakeups SEC(".maps");

/* Where one call of a hook writes. */
struct place {
	struct hook_cpu *cpu;
	struct hook_half *half;
	uint64_t period;
	uint32_t cpu_id;
	uint32_t half_id; /* among the halves of all CPUs */
};

static __always_inline void *item_at(void *map, uint32_t position)
{
	return bpf_map_lookup_elem(map, &position);
}

static __always_inline bool enter_hook(struct place *place)
{
	place->cpu_id = bpf_get_smp_processor_id();
	place->cpu = item_at(&cpus, place->cpu_id);
	if (!place->cpu)
		return false;
	*(volatile uint32_t *)&place->cpu->in_hook = true;
	place->period = *(volatile uint64_t *)&place->cpu->period;
	place->half = &place->cpu->halves[place->period & 1];
	place->half_id = place->cpu_id * 2 + (place->period & 1);
	return true;
}

static __always_inline void leave_hook(const struct place *place)
{
	barrier();
	*(volatile uint32_t *)&place->cpu->in_hook = false;
}

static __always_inline void wake_reader(const struct place *place)
{
	uint64_t nothing = 0;

	if (!place->half->woke_reader)
		bpf_ringbuf_output(&wakeups, &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP);
	place->half->woke_reader = true;
}

static __always_inline struct hook_total *total_at(const struct place *place, uint32_t position)
{
	return item_at(&totals, place->half_id * constants.capacity + position);
}

/* Without the barrier, clang moves the mask to where the verifier of Linux 6.1 loses it. */
static __always_inline uint16_t *index_entry(const struct place *place, uint64_t slot)
{
	barrier_var(slot);
	return &place->cpu->index[slot % HOOK_INDEX_SLOTS];
}

/*
 * Finds the total or starts it; NULL if the half is full. An entry of the index counts only if the
 * total that it leads to is in use and points back at it, so what earlier halves left does no harm.
 */
static __always_inline struct hook_total *find_total(const struct place *place, uint32_t tid,
						     uint16_t what, uint32_t *position)
{
	uint32_t slot = (tid * 0x9e3779b1U + what * 0x85ebca6bU) >> 16;
	struct hook_total *total;

	for (int probe = 0; probe < INDEX_PROBES; probe++) {
		slot = (slot + 1) % HOOK_INDEX_SLOTS;
		*position = *index_entry(place, slot);
		total = *position < place->half->nr_totals ? total_at(place, *position) : 0;
		if (!total || total->index_slot != slot)
			break;
		if (total->tid == tid && total->what == what)
			return total;
	}
	*position = place->half->nr_totals;
	total = *position < constants.capacity ? total_at(place, *position) : 0;
	if (!total) {
		place->half->lost++;
		return 0;
	}
	*total = (struct hook_total){ .tid = tid, .what = what, .index_slot = (uint16_t)slot };
	*index_entry(place, slot) = (uint16_t)*position;
	if (++place->half->nr_totals > constants.capacity / 4)
		wake_reader(place);
	return total;
}

/* A thread has two slots to choose from, and needs one only while it waits. */
static __always_inline struct hook_wait *other_wait_slot(uint32_t tid)
{
	return item_at(&waits, (tid * 0x9e3779b1U >> 16) % WAIT_SLOTS);
}

static __always_inline struct hook_wait *find_wait(uint32_t tid)
{
	struct hook_wait *wait = item_at(&waits, tid % WAIT_SLOTS);

	if (wait && wait->tid != tid)
		wait = other_wait_slot(tid);
	return wait && wait->tid == tid ? wait : 0;
}

/* If both slots hold the waits of other threads, one of those is lost. */
static __always_inline struct hook_wait *claim_wait(const struct place *place, uint32_t tid)
{
	struct hook_wait *wait = find_wait(tid);

	if (wait)
		return wait;
	wait = item_at(&waits, tid % WAIT_SLOTS);
	if (wait && wait->start_ns)
		wait = other_wait_slot(tid);
	if (!wait)
		return 0;
	if (wait->start_ns)
		place->half->lost++;
	*wait = (struct hook_wait){ .tid = tid };
	return wait;
}

#endif
