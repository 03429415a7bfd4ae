// SPDX-License-Identifier: MIT
#include "store/codec/command_codec.h"

#include <limits.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/sample/command_sample.h"

void command_encode(json_t *object, const struct sample *sample)
{
	const struct command_sample *command = sample->command;
	json_t *member, *programs;

	if (!command)
		return;
	member = json_pack(
		"{si so so so so so so}", "pid", command->pid, "allowed",
		encode_cpus(command->allowed), "elapsed_ns", encode_counter(command->elapsed_ns),
		"run_ns", encode_counter(command->run_ns), "seen_run_ns",
		encode_counter(command->seen_run_ns), "seen_wait_ns",
		encode_counter(command->seen_wait_ns), "step_ns", encode_counter(command->step_ns));
	encode_flag(member, "lower_bound", command->run_is_lower_bound);
	if (command->ended)
		json_object_set_new(member, "exit_status", json_integer(command->exit_status));
	if (command->nr_steps)
		json_object_set_new(member, "steps_us",
				    encode_row(command->steps_us, command->nr_steps));
	programs = json_array();
	for (size_t i = 0; i < command->nr_programs; i++) {
		const struct command_program *program = &command->programs[i];

		json_array_append_new(programs,
				      json_pack("{so so so}", "name", encode_text(program->name),
						"processes", encode_counter(program->processes),
						"run_ns", encode_counter(program->run_ns)));
	}
	encode_array_if_any(member, "programs", programs);
	json_object_set_new(object, "command", member);
}

void command_decode(struct decoder *decoder, const json_t *object, struct sample *sample)
{
	const json_t *member = json_object_get(object, "command"), *programs;
	struct command_sample *command;

	if (!decode_has(object, "command"))
		return;
	programs = decode_array(decoder, member, "programs", COMMAND_MAX_PROGRAMS);
	command = sample->command = xcalloc(1, command_sample_size(json_array_size(programs)));
	command->pid = decode_int(decoder, member, "pid", 1, INT_MAX);
	command->allowed = decode_cpus(decoder, member, "allowed");
	command->elapsed_ns = decode_counter(decoder, member, "elapsed_ns");
	command->run_ns = decode_counter(decoder, member, "run_ns");
	command->seen_run_ns = decode_counter(decoder, member, "seen_run_ns");
	command->seen_wait_ns = decode_counter(decoder, member, "seen_wait_ns");
	command->step_ns = decode_counter(decoder, member, "step_ns");
	command->run_is_lower_bound = decode_flag(decoder, member, "lower_bound");
	command->ended = decode_has(member, "exit_status");
	if (command->ended)
		command->exit_status = decode_int(decoder, member, "exit_status", 0, UCHAR_MAX);
	if (decode_has(member, "steps_us"))
		command->nr_steps = decode_row(decoder, member, "steps_us", command->steps_us, 1,
					       COMMAND_MAX_STEPS);
	command->nr_programs = json_array_size(programs);
	for (size_t i = 0; i < command->nr_programs; i++) {
		const json_t *item = json_array_get(programs, i);
		struct command_program *program = &command->programs[i];

		TEXT_COPY(program->name, decode_text(decoder, item, "name"));
		program->processes = decode_counter(decoder, item, "processes");
		program->run_ns = decode_counter(decoder, item, "run_ns");
	}
}
