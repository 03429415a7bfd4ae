// SPDX-License-Identifier: MIT
/* ext_scheduler OBJECT: loads that sched_ext scheduler, prints a line, and waits to be killed. */
#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct bpf_object *object = argc == 2 ? bpf_object__open(argv[1]) : NULL;

	if (!object || bpf_object__load(object) ||
	    !bpf_map__attach_struct_ops(bpf_object__find_map_by_name(object, "scheduler"))) {
		puts("failed");
		return EXIT_FAILURE;
	}
	puts("set up");
	fflush(stdout);
	return pause();
}
