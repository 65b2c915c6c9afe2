/* Patterns for container paths: shell wildcards within a component, and "**" for any number of components. */
#pragma once

#include <stdbool.h>

#define GLOB_CHARACTERS "*?[\\"
#define GLOB_ANY_DEPTH "**"

/* The pattern that matches TEXT alone. */
const char *path_glob_escape(const char *text);
/* The one name that a COMPONENT without wildcards matches, without its backslashes; else NULL. */
const char *path_glob_literal(const char *component);
/* Whether PATH, or a directory above it, matches. /var/run stands for /run on both sides. */
bool path_glob_covers(const char *pattern, const char *path);
/* Whether something below DIRECTORY could match. */
bool path_glob_reaches_below(const char *pattern, const char *directory);
