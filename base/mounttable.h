/* The mounts of the calling process. Loading libmount and reading the table take about a millisecond. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/file.h"

struct mount_entry {
	uint64_t id; /* as statx reports it */
	dev_t device;
	const char *root; /* the directory of the file system that is mounted */
	const char *target;
	const char *type;
	const char *mount_options, *fs_options;
};

typedef VECTOR(struct mount_entry) mount_table;

int mount_table_read(mount_table *ret);
/* Unparsed, for a search that needs no libmount. Does nothing if TEXT is filled already. */
int mount_table_read_text(struct bytes *text);
