// SPDX-License-Identifier: MIT
/* The table of options, as each shell's completion wants it. */
#include <string.h>

#include "base/text.h"
#include "cli/help.h"
#include "cli/option_table.h"
#include "model/groups/groups.h"
#include "report/report.h"

#define FISH_WORKLOADS "-a '(__fish_complete_pids) tree: cgroup: name:'"

/* How each shell offers each kind of argument. bash's are the cases of its script. */
static const struct offer {
	const char *bash, *zsh, *fish;
} offers[NR_ARGUMENT_KINDS] = {
	[TAKES_NOTHING] = { "nothing", "", "" },
	[TAKES_TEXT] = { "text", " ", "-x" },
	[TAKES_FILE] = { "file", "_files", "-r -F" },
	[TAKES_FOLDER] = { "folder", "_files -/", "-x -a '(__fish_complete_directories)'" },
	[TAKES_COMMAND] = { "command", "_cmdstring", "-x -a '(__fish_complete_command)'" },
	[TAKES_PIDS] = { "pids", "_sequence _pids", "-x -a '(__fish_complete_pids)'" },
	[TAKES_WORKLOAD] = { "workload", "_schedtop_workloads", "-x " FISH_WORKLOADS },
	[TAKES_SIDE] = { "side", "_schedtop_sides", "-r -F " FISH_WORKLOADS },
	[TAKES_WORD] = { "word", "", "-x" },
};

struct words {
	char text[128];
};

/* For an option that takes one of a few words: each, after a space. */
static struct words words_of(enum option_id id)
{
	struct words words = { "" };

	for (int i = 0; id == OPT_FORMAT && i < NR_FORMATS; i++)
		TEXT_APPEND(words.text, " %s", formats[i].name);
	for (int i = 0; id == OPT_BY && i < NR_GROUPINGS; i++)
		TEXT_APPEND(words.text, " %s", grouping_names[i]);
	if (id == OPT_HZ)
		TEXT_COPY(words.text, " 100 250 300 1000");
	if (id == OPT_COMPLETION)
		TEXT_COPY(words.text, " bash zsh fish");
	return words;
}

/* Inside single quotes, with a backslash before each character of @special. */
static void print_escaped(FILE *out, const char *text, const char *special)
{
	for (; *text; text++) {
		if (*text == '\'')
			fputs("'\\''", out);
		else
			fprintf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
	}
}

static void print_bash(FILE *out, enum option_id id)
{
	const struct option_spec *spec = &option_specs[id];

	fprintf(out, "--%s %s%s\n", spec->name, offers[spec->takes].bash, words_of(id).text);
	if (spec->letter)
		fprintf(out, "-%c %s%s\n", spec->letter, offers[spec->takes].bash,
			words_of(id).text);
}

static void print_zsh(FILE *out, enum option_id id)
{
	const struct option_spec *spec = &option_specs[id];

	fputs("\t'*'", out);
	if (spec->letter)
		fprintf(out, "{-%c%s,--%s%s}", spec->letter, spec->argument ? "+" : "", spec->name,
			spec->argument ? "=" : "");
	else
		fprintf(out, "--%s%s", spec->name, spec->argument ? "=" : "");
	fputs("'[", out);
	print_escaped(out, spec->help, "[]:");
	fputc(']', out);
	if (spec->argument) {
		fputc(':', out);
		print_escaped(out, spec->argument, ":");
		if (spec->takes == TAKES_WORD)
			fprintf(out, ":(%s )", words_of(id).text);
		else
			fprintf(out, ":%s", offers[spec->takes].zsh);
	}
	fputs("' \\\n", out);
}

static void print_fish(FILE *out, enum option_id id)
{
	const struct option_spec *spec = &option_specs[id];

	fprintf(out, "complete -c schedtop -n 'not contains -- -- (commandline -opc)' -l %s %s",
		spec->name, offers[spec->takes].fish);
	if (spec->letter)
		fprintf(out, " -s %c", spec->letter);
	if (spec->takes == TAKES_WORD)
		fprintf(out, " -a '%s'", words_of(id).text);
	fputs(" -d '", out);
	print_escaped(out, spec->help, "");
	fputs("'\n", out);
}

static const struct shell {
	const char *name;
	const char *before;
	void (*print_option)(FILE *out, enum option_id id);
	const char *after;
} shells[] = {
	{ "bash", "", print_bash, "" },
	{ "zsh", "_arguments -s \\\n", print_zsh, "\t'*:file:_files'\n" },
	{ "fish", "", print_fish, "" },
};

const struct shell *completion_shell(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(shells); i++)
		if (!strcmp(shells[i].name, name))
			return &shells[i];
	return NULL;
}

void completion_print(FILE *out, const struct shell *shell)
{
	fputs(shell->before, out);
	for (enum option_id id = 0; id < NR_OPTIONS; id++)
		shell->print_option(out, id);
	fputs(shell->after, out);
}
