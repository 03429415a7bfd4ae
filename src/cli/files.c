// SPDX-License-Identifier: MIT
#include "cli/files.h"

#include <dirent.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "store/archive.h"

/* What a path stands for: a file, or a folder and the files in it. Links have been followed. */
struct inodes {
	struct inode {
		dev_t device;
		ino_t number;
	} * items;
	size_t count;
};

static void add_inode(struct inodes *inodes, const struct stat *status)
{
	*ARRAY_APPEND(inodes->items, inodes->count) =
		(struct inode){ status->st_dev, status->st_ino };
}

static int by_inode(const void *left, const void *right)
{
	const struct inode *a = left, *b = right;

	return a->device != b->device ? ORDER(a->device, b->device) : ORDER(a->number, b->number);
}

/* "-" is the descriptor @standard. Pipes and devices hold nothing to lose, and are left out. */
static struct inodes inodes_of(const char *path, int standard)
{
	struct inodes inodes = { 0 };
	struct stat status;
	DIR *folder;

	if ((strcmp(path, "-") != 0 ? stat(path, &status) : fstat(standard, &status)) ||
	    (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
		return inodes;
	add_inode(&inodes, &status);
	folder = opendir(path);
	if (!folder)
		return inodes;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (!fstatat(dirfd(folder), entry->d_name, &status, 0) && S_ISREG(status.st_mode))
			add_inode(&inodes, &status);
	closedir(folder);
	ARRAY_SORT(inodes.items, inodes.count, by_inode);
	return inodes;
}

static bool overlap(const char *output, const char *other, int standard)
{
	struct inodes written = inodes_of(output, STDOUT_FILENO),
		      others = inodes_of(other, standard);
	bool found = false;

	for (size_t i = 0; i < written.count && !found; i++)
		found = ARRAY_FIND(&written.items[i], others.items, others.count, by_inode);
	free(written.items);
	free(others.items);
	return found;
}

static int check_input(const char *output, const char *operand, struct error *error)
{
	struct time_range range;
	char input[PATH_MAX];

	/* A range that makes no sense is reported when the file is opened. */
	time_range_split(operand, input, sizeof(input), &range, error);
	if (!overlap(output, input, STDIN_FILENO))
		return 0;
	return error_set(error, "writing %s would change the input %s, so write somewhere else",
			 output, input);
}

static int check_inputs(const struct options *options, const char *output, struct error *error)
{
	const char *baseline = options->compare.run.baseline;
	char demo[PATH_MAX];

	for (size_t i = 0; options->source == SOURCE_REPLAY && i < options->nr_operands; i++)
		if (check_input(output, options->operands[i], error))
			return -1;
	if (options->source == SOURCE_DEMO)
		return check_input(output, demo_path(demo, sizeof(demo)), error);
	return baseline ? check_input(output, baseline, error) : 0;
}

/* The name that a file would be created under, with the links in its folder's path resolved. */
static const char *full_name(const char *path, char *full)
{
	char folder[PATH_MAX], name[PATH_MAX];

	TEXT_COPY(folder, path);
	TEXT_COPY(name, path);
	if (!realpath(dirname(folder), full))
		return path;
	text_append(full, PATH_MAX, "/%s", basename(name));
	return full;
}

/* Metrics may lie in the recorder's folder. They cannot be a recording there, which ends in .zst.
 */
static int check_metrics(const struct options *options, const char *output, struct error *error)
{
	const char *metrics = options->record.metrics_file;
	char first[PATH_MAX], second[PATH_MAX];

	if (!strcmp(full_name(output, first), full_name(metrics, second)) ||
	    (!options->record.plan.folder && overlap(output, metrics, STDOUT_FILENO)))
		return error_set(error, "the recording and the metrics cannot both go to %s",
				 output);
	return 0;
}

int files_check(const struct options *options, struct error *error)
{
	const struct record_plan *plan = &options->record.plan;
	const char *metrics = options->record.metrics_file;
	const char *output = plan->folder      ? plan->folder
			     : plan->file.path ? plan->file.path
					       : options->destination.path;

	if ((output && check_inputs(options, output, error)) ||
	    (metrics && check_inputs(options, metrics, error)))
		return -1;
	return output && metrics ? check_metrics(options, output, error) : 0;
}
