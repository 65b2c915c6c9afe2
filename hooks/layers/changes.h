/* What a task has changed, read from the upper directories of its layers. */
#pragma once

#include <sys/stat.h>

#include "spec/oci/mount.h"

/* What a later reader must know of the layers. It lies beside them, out of the task's reach. */
struct manifest {
	pairs layers; /* the container's path and the host's, in the order of their numbers */
	const char *xattr_prefix;
	const char *uid_map, *gid_map; /* as in /proc; NULL if no ids are mapped */
	strings own; /* the stamps of what the runtime made, sorted */
};

int manifest_add_own(struct manifest *manifest, int fd);
/* Takes all that the layers hold by now to be the runtime's own. */
int manifest_write(int store, struct manifest *manifest);

enum change_kind {
	CHANGE_ADDED = 'A',
	CHANGE_CHANGED = 'C',
	CHANGE_DELETED = 'D',
};

struct change {
	enum change_kind kind;
	const char *path; /* the container's */
	int top; /* the upper directory, or the lower one for a file that moved with its directory */
	const char *name; /* relative to TOP */
	bool opaque; /* a directory that replaces the lower one */
	bool implied; /* deleted with the directory that an opaque one replaces */
};

struct changes {
	VECTOR(struct change) list; /* a directory comes before its content */
	id_mappings uids, gids; /* empty if we see owners as the container does */
};

/* Whoever holds this can read the changes, whatever becomes of the container and its helpers. */
struct held_layers {
	int store, user_namespace; /* from layer_mount_open */
	const char *only; /* the container's path of the one layer to read; NULL for all */
	int lower; /* with ONLY: the directory under that layer */
};

/* An ordinary user ends up in the container's user namespace. */
int changes_read(const struct held_layers *layers, struct changes *ret);
/* Whether the task could rename a directory that came from below. */
bool changes_allow_renames(const struct held_layers *layers);
/* An O_PATH descriptor, or -1 with errno set. A running task may have replaced or removed the file. */
int change_open(const struct change *change);
