/* What the searches for credentials share. They change nothing: what they find goes to a callback. */
#pragma once

#include <dirent.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "spec/detect/credential_files.h"
#include "spec/oci/process.h"
#include "spec/policy/scrub.h"

struct finding {
	int fd; /* O_PATH */
	const char *path; /* in the container, without links */
	const char *way; /* the path by which it was found, links included */
	const char *reason;
	const char *substitute; /* a text to show in its place, or NULL */
	bool is_directory;
};

/* A mount that has not been made: FD is its source on the host, or -1 if it starts empty. */
struct stand_in {
	const char *destination;
	int fd;
	bool read_only;
};

struct search {
	int root;
	VECTOR(struct stand_in) stand_ins; /* in the order of mounting */
	const struct policy *policy;
	const struct user *user; /* the task's */
	strings binds; /* the destinations of mounts that bring files from the host */
	strings empty_mounts; /* and of those that start empty */
	int (*found)(const struct finding *finding, void *data);
	void *data;

	strings reported;
	pairs subdirectories; /* a top, and a name in it: where search_nested begins */
	removals gaps; /* where something may have been missed */
	size_t entries_seen, files_read, agent_files_read, links_read;
	bool pattern_matched;
};

struct node {
	int fd;
	const char *path; /* without links */
	const char *way; /* with them */
	const char *substitute;
	struct stat status;
	bool through_link, read_only;
	unsigned depth;
};

static inline void close_node(struct node *node)
{
	close_fd(&node->fd);
}

#define cleanup_node __attribute__((cleanup(close_node)))

typedef int visitor(struct search *search, const struct node *directory, const struct dirent *entry,
                    const void *argument);

const char *path_join(const char *directory, const char *name);
/* A link to one is none. */
bool entry_is_directory(int directory, const struct dirent *entry);

/* 1 if PATH was opened, 0 if the task would find nothing there either, or -1. */
int node_open(const struct search *search, const char *path, struct node *node);
int node_open_child(const struct search *search, const struct node *directory, const char *name,
                    struct node *node);
/* Sets only .fd and .status. Working out where the target lies costs more than reading it. */
bool node_open_link_target(const struct search *search, const char *path, struct node *node);
int node_for_each_entry(struct search *search, const struct node *directory, visitor *visit,
                        const void *argument);

bool node_is_read_only(const struct node *node);
/* A directory that we may not list hides nothing from a task that can enter it. */
bool node_admits_task(const struct search *search, const struct node *node);
/* Whether a link that was found below TOP may get TARGET hidden. */
bool node_link_is_credible(const struct search *search, const struct node *target, const char *top);
/* Whether it is hidden whatever it holds. */
bool node_is_store(const struct search *search, const struct node *node, enum credential_file_kind kind);

/* Passes it to the callback, but for what is kept or was passed before. */
int node_report(struct search *search, const struct node *node, const char *reason);
void search_note_gap(struct search *search, const char *path, const char *reason);
