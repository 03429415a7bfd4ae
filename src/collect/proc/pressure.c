// SPDX-License-Identifier: MIT
/*
 * The machine's CPU pressure (PSI). The file is opened again after a failed read, so only that
 * sample lacks pressure.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "collect/collector.h"
#include "collect/kfile.h"
#include "parse/kernel_files.h"

static void *pressure_open(struct collection *collection)
{
	struct kfile *file = xcalloc(1, sizeof(*file));

	(void)collection;
	file->one_record = true;
	return file;
}

static void pressure_poll(void *file, struct sample *sample)
{
	struct span text;

	if (kfile_poll(file, &text, "/proc/pressure/cpu"))
		parse_pressure(text, sample);
}

static void pressure_close(void *file)
{
	kfile_close(file);
	free(file);
}

static void pressure_check(void *file, const struct sample *sample, struct checks *checks)
{
	struct check *check = check_add(checks, "pressure", "pressure");

	(void)file;
	if (sample->pressure_us.present) {
		check_state(check, true, "/proc/pressure/cpu");
		return;
	}
	check_state(check, false, "/proc/pressure/cpu cannot be read");
	check_remedy(check,
		     "Boot a kernel built with CONFIG_PSI=y, with psi=1 on its command line.",
		     NULL);
}

const struct collector pressure_collector = {
	.open = pressure_open,
	.poll = pressure_poll,
	.close = pressure_close,
	.check = pressure_check,
};
