/* A container's directories in cgroupfs, and the small files in them. */
#pragma once

#include "runtime/cgroup/cgroup.h"

static inline bool cgroup_is_v2(const struct cgroup_directory *directory)
{
	return !*directory->controllers;
}

/* NULL if the container has none in that hierarchy. */
const struct cgroup_directory *cgroup_find_v1(const struct cgroup *cgroup, const char *controller);
const struct cgroup_directory *cgroup_find_v2(const struct cgroup *cgroup);
/* Fails for a container that has no cgroup. */
int cgroup_require(const struct cgroup *cgroup);

/* As "/a/b", or "" for no name at all. Refuses "..". */
int cgroup_clean_path(const char *path, const char **ret);
const char *cgroup_parent(const char *path);
/* PATH is absent or denied. False if that cannot be told, so that the next step fails and is not skipped. */
bool cgroup_is_out_of_reach(const char *path, int mode);

/* Without the white space around it. */
int cgroup_read(const char *path, const char *file, const char **ret);
int cgroup_write(const char *path, const char *file, const char *text);
/* Whether a v2 cgroup's cgroup.events has LINE, such as "frozen 1". */
bool cgroup_has_event(const char *path, const char *line);

struct cgroup_visit {
	int parent_fd, fd;
	const char *name; /* in the parent */
	void *context;
};

/* Visits the cgroups below PATH and then PATH. Those that are absent are skipped. */
int cgroup_walk(const char *path, int (*visitor)(const struct cgroup_visit *visit), void *context);
/* Removes them in that order. The error code is EBUSY if one holds a process. */
int cgroup_remove_tree(const char *path);
