/* Strings as people type them, and as terminals may be shown them. Results are in the pool. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/vector.h"

#define WHITE_SPACE " \t\r\n\f\v"

/* NULL equals only NULL. */
static inline bool text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline bool text_empty(const char *text)
{
	return !text || !*text;
}

/* What follows PREFIX in TEXT, or NULL if TEXT starts otherwise. */
static inline const char *text_after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool text_ends_with(const char *text, const char *suffix);
char *text_trim(const char *text);
char *text_lower(const char *text);
/* TEXT itself if OLD does not occur. */
const char *text_replace_first(const char *text, const char *old, const char *new);
/* The non-empty pieces between any of SEPARATORS. */
strings text_split(const char *text, const char *separators);
/* One printable line: control characters and bytes that are not UTF-8 become \xNN. */
char *text_escape(const char *text);
/* Two digits, in lower case, for each byte. */
char *text_hex(const void *data, size_t size);
/* One word for a shell. */
char *text_quote(const char *text);
/* The same, safe to print too, and bare where it can be. */
const char *text_quote_for_pasting(const char *text);
/* Levenshtein distance, blind to letter case. */
size_t text_distance(const char *a, const char *b);
/* The candidate that TEXT is most likely a misspelling of. */
const char *text_nearest(const char *text, const strings *candidates);

/* The value of NAME in a list of NAME=value, or NULL. The last one counts. */
const char *environment_get(const strings *environment, const char *name);
/* Replaces every NAME in the list; a NULL value only removes. */
void environment_set(strings *environment, const char *name, const char *value);
