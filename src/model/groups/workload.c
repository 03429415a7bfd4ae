// SPDX-License-Identifier: MIT
#include "model/groups/workload.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/sample/cgroup.h"

#define DIGITS "0123456789"

enum {
	/* The kernel cuts a user process's name to this length. */
	COMM_LENGTH = 15
};

static const char *const prefixes[] = {
	[WORKLOAD_PROCESS] = "",
	[WORKLOAD_TREE] = "tree:",
	[WORKLOAD_CGROUP] = "cgroup:",
	[WORKLOAD_NAME] = "name:",
};

static enum workload_kind kind_of(const char *text)
{
	enum workload_kind kind = WORKLOAD_NAME;

	while (strncmp(text, prefixes[kind], strlen(prefixes[kind])) != 0)
		kind--;
	return kind;
}

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, DIGITS)];
}

bool workload_is_spelt(const char *text)
{
	return kind_of(text) != WORKLOAD_PROCESS || is_number(text);
}

static void trim_slashes(char *path)
{
	for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--)
		path[length - 1] = '\0';
}

int workload_parse(struct workload *workload, const char *text, struct error *error)
{
	const enum workload_kind kind = kind_of(text);
	const char *rest = text + strlen(prefixes[kind]);
	const long long pid = is_number(rest) ? strtoll(rest, NULL, 10) : 0;

	*workload = (struct workload){ .spelling = text, .kind = kind };
	if (!workload_is_spelt(text))
		return error_set(
			error,
			"'%s' is not a workload; write PID, tree:PID, cgroup:PATH or name:NAME",
			text);
	if (kind == WORKLOAD_PROCESS || kind == WORKLOAD_TREE) {
		if (pid < 1 || pid >= INT_MAX)
			return error_set(error, "workload '%s': '%s' is not a process ID", text,
					 rest);
		workload->pid = (int)pid;
		return 0;
	}
	if (!*rest)
		return error_set(error, "workload '%s': a name must follow the colon", text);
	TEXT_COPY(workload->name, rest);
	if (kind == WORKLOAD_CGROUP)
		trim_slashes(workload->name);
	return 0;
}

/* A recording has U+FFFD in place of each byte that is not UTF-8, so names are compared so. */
static bool same_when_recorded(const char *a, const char *b)
{
	while (*a && *b)
		if (text_next(&a) != text_next(&b))
			return false;
	return *a == *b;
}

static bool names_last_parts(const char *name, const char *path)
{
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
		if (same_when_recorded(name, slash + 1))
			return true;
	return false;
}

/* Whether @name is the whole path or label, or the last parts of either. */
static bool names_cgroup(const char *name, const char *path)
{
	struct cgroup_label label;

	if (*name == '/')
		return same_when_recorded(name, path);
	if (names_last_parts(name, path))
		return true;
	label = cgroup_label(path);
	return same_when_recorded(name, label.text) || names_last_parts(name, label.text) ||
	       same_when_recorded(name, cgroup_unescaped_name(path).text);
}

bool workload_has_cgroup(const struct workload *workload, const char *path)
{
	struct intern_set held = { 0 };
	char recorded[PATH_MAX];

	if (workload->kind != WORKLOAD_CGROUP)
		return false;
	if (workload->name[0] == '/')
		return cgroup_contains(workload->name, path) ||
		       cgroup_contains(text_valid(recorded, sizeof(recorded), workload->name),
				       path);
	while (path && !names_cgroup(workload->name, path))
		path = cgroup_parent(&held, path);
	intern_set_free(&held);
	return path != NULL;
}

static const char *name_of(const struct workload_candidate *candidate)
{
	return candidate->process ? candidate->process->name : candidate->comm;
}

/* The kernel may have cut the name, even in the middle of a character. */
static bool names_process(const char *name, const char *comm)
{
	char cut[COMM_LENGTH + 1];

	TEXT_COPY(cut, name);
	return comm && (same_when_recorded(name, comm) || same_when_recorded(cut, comm));
}

bool workload_has(const struct workload *workload, const struct workload_candidate *candidate)
{
	switch (workload->kind) {
	case WORKLOAD_PROCESS:
		return candidate->pid == workload->pid;
	case WORKLOAD_TREE:
		return candidate->pid == workload->pid ||
		       process_is_in_tree(candidate->process, workload->pid);
	case WORKLOAD_CGROUP:
		return workload_has_cgroup(workload, candidate->cgroup);
	default:
		return names_process(workload->name, name_of(candidate));
	}
}

void workload_search_begin(struct workload_search *search, struct workload *workload)
{
	*search = (struct workload_search){ .workload = workload,
					    .near.wanted = cgroup_last_part(workload->name) };
}

static void suggest(struct workload_search *search, const char *name, const char *spelling)
{
	char workload[NEAR_MATCH_SIZE] = "";

	TEXT_APPEND(workload, "%s%s", prefixes[search->workload->kind], spelling);
	near_matches_offer_as(&search->near, name, workload);
}

static void offer_cgroup(struct workload_search *search, const char *path)
{
	if (!names_cgroup(search->workload->name, path)) {
		const struct cgroup_label label = cgroup_label(path);
		const char *slash = strrchr(label.text, '/');

		if (!search->found)
			suggest(search, slash ? slash + 1 : label.text,
				strchr(label.text, ':') ? label.text : path);
	} else if (!search->found) {
		search->found = true;
		TEXT_COPY(search->path, path);
	} else if (strcmp(search->path, path) != 0) {
		TEXT_COPY(search->other_path, path);
	}
}

void workload_search_offer(struct workload_search *search,
			   const struct workload_candidate *candidate)
{
	const enum workload_kind kind = search->workload->kind;
	struct intern_set held = { 0 };

	if (kind == WORKLOAD_CGROUP) {
		for (const char *path = candidate->cgroup; path; path = cgroup_parent(&held, path))
			offer_cgroup(search, path);
		intern_set_free(&held);
	} else if (workload_has(search->workload, candidate)) {
		search->found = true;
	} else if (kind == WORKLOAD_NAME && !search->found && name_of(candidate)) {
		suggest(search, name_of(candidate), name_of(candidate));
	}
}

int workload_search_end(struct workload_search *search, struct error *error)
{
	struct workload *workload = search->workload;
	char first[NEAR_MATCH_SIZE * 2], second[NEAR_MATCH_SIZE * 2];

	if (!search->found)
		return error_set(error, "'%s' matches no %s%s", workload->spelling,
				 workload->kind == WORKLOAD_CGROUP ? "cgroup" : "process",
				 near_matches_hint(&search->near));
	if (search->other_path[0])
		return error_set(error, "'%s' could be %s or %s; give more of the path",
				 workload->spelling,
				 text_printable(first, sizeof(first), search->path),
				 text_printable(second, sizeof(second), search->other_path));
	if (workload->kind == WORKLOAD_CGROUP)
		TEXT_COPY(workload->name, search->path);
	return 0;
}
