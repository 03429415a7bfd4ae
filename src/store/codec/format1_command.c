// SPDX-License-Identifier: MIT
/*
 * Format 1 has no member "run" for a command. This makes one from the few times that it keeps in
 * the command's own object.
 */
#include <limits.h>

#include "store/codec/compare_codec.h"

void format1_decode_command_run(struct decoder *decoder, const json_t *command,
				struct compare_process *run)
{
	const uint64_t cpu_ns = decode_counter(decoder, command, "run_ns");
	const uint64_t seen_ns = decode_counter(decoder, command, "seen_run_ns");

	run->pid = decode_int(decoder, command, "pid", 1, INT_MAX);
	run->allowed = decode_cpus(decoder, command, "allowed");
	run->alive_ns = decode_counter(decoder, command, "elapsed_ns");
	run->tail_lost = decode_flag(decoder, command, "lower_bound");
	run->exited = decode_has(command, "exit_status");
	compare_count_set(&run->counts[COMPARE_TASK_CLOCK], cpu_ns, 0, 0);
	compare_count_set(&run->counts[COMPARE_WAIT],
			  decode_counter(decoder, command, "seen_wait_ns"), cpu_ns, seen_ns);
}
