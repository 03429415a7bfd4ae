// SPDX-License-Identifier: MIT
/* A sched_ext scheduler that queues each task where it is, and so never balances. */
#include "collect/bpf/kernel.bpf.h"

#define SCX_DSQ_LOCAL (UINT64_C(1) << 63 | 2)
#define SLICE_NS 5000000

struct sched_ext_ops {
	void (*enqueue)(struct task_struct *task, uint64_t flags);
	char name[128];
};

extern void scx_bpf_dsq_insert(struct task_struct *task, uint64_t queue, uint64_t slice_ns,
			       uint64_t flags) __ksym;

SEC("struct_ops/enqueue")
void BPF_PROG(enqueue, struct task_struct *task, uint64_t flags)
{
	scx_bpf_dsq_insert(task, SCX_DSQ_LOCAL, SLICE_NS, flags);
}

SEC(".struct_ops")
struct sched_ext_ops scheduler = { .enqueue = (void *)enqueue, .name = "stay_put" };
