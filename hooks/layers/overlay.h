/* Overlays whose upper directories share one capped tmpfs, the store. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the store, for each layer's name. */
#define UPPER_DIRECTORY "upper%s"
/* The name of a container's own layer. */
const char *overlay_numbered(size_t number);

struct overlay_store {
	uint64_t size;
	const char *label; /* SELinux's; may be NULL */

	/* Set by overlay_store_prepare: */
	int tree; /* attached nowhere; -1 until then */
	const char *xattr_prefix; /* of the overlays' own attributes */
};

/* Whether a directory from below can be renamed. The kernel allows it only with attributes that need root. */
bool overlay_renames_directories(const char *xattr_prefix);

/* Makes the tmpfs, unless STORE has its tree, and finds out which attributes that takes. */
int overlay_store_prepare(struct overlay_store *store);

/* A tree that shows the tree LOWER, and never writes to it. The directory SPOT is mounted on for a moment. */
int overlay_make(struct overlay_store *store, const char *name, int lower, int spot);
/* Removes what an overlay_make that failed has left in STORE. */
int overlay_forget(const struct overlay_store *store, const char *name);
/* Gives OVERLAY the restrictions of the mount LOWER, such as nosuid. */
int overlay_restrict(int overlay, int lower, bool read_only);
