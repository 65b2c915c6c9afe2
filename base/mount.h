/* The descriptor-based mount calls. A "tree" is a mount that is attached nowhere yet. */
#pragma once

#include <stdint.h>

#include "base/compat.h"
#include "base/vector.h"

/* OPTIONS are "key" or "key=value", and may be NULL; ATTRIBUTES are MOUNT_ATTR_* bits. */
int mount_new_tree(const char *type, const char *source, const strings *options, unsigned attributes);
/* Changes the options of the file system that is mounted at MOUNT. */
int mount_reconfigure(int mount, const strings *options);
int mount_clone_tree(int source, bool recursive);

int mount_change(int mount, bool recursive, struct mount_attr change);
/* MS_PRIVATE and its like, perhaps with MS_REC; 0 changes nothing. */
int mount_propagate(int mount, uint64_t propagation);
int mount_attach(int tree, int target);
/* Clones SOURCE with all that is mounted below it, sets ATTRIBUTES throughout, and attaches it. */
int mount_bind(int source, int target, uint64_t attributes);
