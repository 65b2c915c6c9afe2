/* Paths as text, with no look at any file. Results are in the pool. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

/* Absolute, without ".", ".." or doubled slashes. */
char *path_clean(const char *path);
/* What follows DIRECTORY in PATH ("" or "/..."), or NULL if PATH is not there. Both are clean. */
const char *path_below(const char *path, const char *directory);
bool path_lies_in_any(const char *path, const strings *directories);
