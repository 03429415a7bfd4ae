// SPDX-License-Identifier: MIT
#include "collect/cgroup/tree.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "model/sample/cgroup.h"

enum {
	LEAST_TO_PRUNE = 256
};

static bool has_file(const struct cgroup_tree *tree, const char *path, const char *name)
{
	struct cgroup_directory directory;
	int fd;

	if (!cgroup_directory(&tree->mounts.hierarchies[HIERARCHY_CPU], path, &directory))
		return false;
	fd = kfile_open(O_PATH, "%s/%s", directory.text, name);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/* The root of a cgroup namespace is "/" too, but has cgroup.type like any other group. */
static bool is_version_2_root(const struct cgroup_tree *tree, const char *path)
{
	return !strcmp(path, "/") && has_file(tree, path, "cgroup.controllers") &&
	       !has_file(tree, path, "cgroup.type");
}

static struct known_cgroup *add(struct cgroup_tree *tree, const char *path)
{
	struct known_cgroup *group = xcalloc(1, sizeof(*group));
	const char *parent = cgroup_parent(&group->held, path);

	group->parent = parent ? cgroup_tree_get(tree, parent) : NULL;
	if (group->parent)
		group->parent->nr_children++;
	group->files = (struct cgroup_files){ .mounts = &tree->mounts, .path = path };
	group->reading.path = intern_hold(&group->held, path);
	group->reading.out_of_reach =
		!cgroup_contains(tree->mounts.hierarchies[HIERARCHY_CPU].root, path);
	group->reading.tick_sampled = is_version_2_root(tree, path);
	map_set(&tree->by_path, (uintptr_t)path, tree->count);
	tree->groups = array_grow(tree->groups, tree->count, sizeof(struct known_cgroup *));
	return tree->groups[tree->count++] = group;
}

struct known_cgroup *cgroup_tree_get(struct cgroup_tree *tree, const char *path)
{
	struct intern_set held = { 0 };
	struct known_cgroup *group;
	size_t at;

	/* A path that is in the map is an interned one, and so needs no hashing. */
	if (map_get(&tree->by_path, (uintptr_t)path, &at))
		return tree->groups[at];
	path = intern_text_in(&held, path);
	group = map_get(&tree->by_path, (uintptr_t)path, &at) ? tree->groups[at] : add(tree, path);
	intern_set_free(&held);
	return group;
}

static void forget(struct known_cgroup *group)
{
	cgroup_close_files(&group->files);
	intern_set_free(&group->held);
	free(group);
}

void cgroup_tree_prune(struct cgroup_tree *tree)
{
	size_t kept = 0;

	if (tree->count <= 2 * tree->count_after_pruning + LEAST_TO_PRUNE)
		return;
	for (size_t i = tree->count; i--;) {
		struct known_cgroup *group = tree->groups[i];

		group->keep =
			group->keep || group->recent || has_file(tree, group->reading.path, ".");
		if (group->parent) {
			group->parent->keep |= group->keep;
			group->parent->nr_children -= !group->keep;
		}
	}
	map_free(&tree->by_path);
	for (size_t i = 0; i < tree->count; i++) {
		struct known_cgroup *group = tree->groups[i];

		if (!group->keep) {
			forget(group);
			continue;
		}
		group->keep = false;
		map_set(&tree->by_path, (uintptr_t)group->reading.path, kept);
		tree->groups[kept++] = group;
	}
	tree->count = tree->count_after_pruning = kept;
}

void cgroup_tree_free(struct cgroup_tree *tree)
{
	for (size_t i = 0; i < tree->count; i++)
		forget(tree->groups[i]);
	map_free(&tree->by_path);
	free(tree->groups);
}
