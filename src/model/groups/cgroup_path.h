/* SPDX-License-Identifier: MIT */
/*
 * Cgroup paths as /proc/PID/cgroup gives them. Inside a cgroup namespace, "/" is the namespace's
 * root, and a path that starts with "/.." lies outside it.
 */
#ifndef SCHEDTOP_MODEL_GROUPS_CGROUP_PATH_H
#define SCHEDTOP_MODEL_GROUPS_CGROUP_PATH_H

#include <stdbool.h>

#include "base/intern.h"

/* Whether @path is @ancestor or lies below it. @path may be NULL, which lies nowhere. */
bool cgroup_contains(const char *ancestor, const char *path);
bool cgroup_is_outside_namespace(const char *path);
/* Interned in @set. NULL for "/", and for "/.." and the like, whose names are unknown. */
const char *cgroup_parent(struct intern_set *set, const char *path);
/* What follows the last slash; "/" for the root. */
const char *cgroup_last_part(const char *path);

struct cgroup_label {
	char text[128];
};

/*
 * A short name, from the path alone: "nginx.service", "docker:3f2a9c1b2d4e", "pod:8d0c1f52".
 * The escapes of systemd's unit names are undone.
 */
struct cgroup_label cgroup_label(const char *path);
/* The same, but fails unless the path is a pod's or a container's, or lies in a container. */
bool cgroup_container_label(struct cgroup_label *label, const char *path);

enum {
	LISTED_CGROUPS = 2
};

/* A few interned paths for a message. Zero-initialise one. */
struct cgroup_list {
	const char *paths[LISTED_CGROUPS];
	size_t count;
	bool more;
};

/* A repeat is ignored, and a group replaces an ancestor of it, as the more telling. */
void cgroup_list_add(struct cgroup_list *list, const char *path);
/* "a, b and others", by their labels. */
struct cgroup_label cgroup_list_text(const struct cgroup_list *list);

#endif
