/* Changes as a layer of an OCI image. */
#pragma once

#include "hooks/layers/changes.h"
#include "hooks/layers/envelope.h"

#define WHITEOUT_PREFIX ".wh."
#define OPAQUE_MARKER ".wh..wh..opq"
#define FILE_SIZE_MAX (INT64_C(1) << 40)

/*
 * Paths in the archive are relative to the container's directory TOP, in which all the changes lie. Returns
 * how many of them an archive cannot hold.
 *
 * With an ENVELOPE, FD is an ordinary file, and gets what `apply` needs to find the workspace and to notice
 * conflicts.
 */
int tar_write(int fd, const struct changes *changes, const char *top, const struct envelope *envelope);
