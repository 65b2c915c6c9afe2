/* Trims, splits, escapes and compares texts, and edits lists of variables. */
#include "base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/pool.h"

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

char *text_trim(const char *text)
{
	size_t length;

	text += strspn(text, WHITE_SPACE);
	length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	return pool_copy(text, length);
}

const char *text_replace_first(const char *text, const char *old, const char *new)
{
	const char *found = strstr(text, old);

	return found ? pool_printf("%.*s%s%s", (int)(found - text), text, new, found + strlen(old)) : text;
}

char *text_lower(const char *text)
{
	char *lower = pool_strdup(text);

	for (char *c = lower; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return lower;
}

strings text_split(const char *text, const char *separators)
{
	strings pieces = {};
	char *rest = pool_strdup(text ?: "");

	for (char *piece; (piece = strsep(&rest, separators));)
		if (*piece)
			strings_add(&pieces, piece);
	return pieces;
}

/* The length of the printable UTF-8 character at C, or 0, as for C1 controls and bidi overrides. */
static size_t printable_length(const unsigned char *c)
{
	static const uint32_t lowest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t length = 2 + (*c >= 0xe0) + (*c >= 0xf0);
	uint32_t point = *c & (0xffU >> length);

	if (*c < 0xc0)
		return *c >= ' ' && *c < 0x7f;
	for (size_t i = 1; i < length; i++) {
		if ((c[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (c[i] & 0x3f);
	}
	if (point < lowest[length] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff) ||
	    (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069))
		return 0;
	return length;
}

char *text_escape(const char *text)
{
	char *escaped = pool_alloc(4 * strlen(text) + 1), *end = escaped;

	while (*text) {
		size_t length = printable_length((const unsigned char *)text);

		if (length)
			end = mempcpy(end, text, length);
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
		text += length ?: 1;
	}
	return escaped;
}

char *text_quote(const char *text)
{
	char *quoted = pool_alloc(4 * strlen(text) + 3), *end = stpcpy(quoted, "'");

	for (; *text; text++)
		end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
	*end = '\'';
	return quoted;
}

char *text_hex(const void *data, size_t size)
{
	char *digits = pool_alloc(2 * size + 1);

	for (size_t i = 0; i < size; i++)
		sprintf(digits + 2 * i, "%02x", ((const unsigned char *)data)[i]);
	return digits;
}

const char *text_quote_for_pasting(const char *text)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@,";
	strings pieces = {};

	if (*text && !text[strspn(text, plain)])
		return text;
	if (text_equal(text_escape(text), text))
		return text_quote(text);
	for (const char *c = text; *c; c++)
		strings_add(&pieces, pool_printf(*c == ' ' || strchr(plain, *c) ? "%c" : "\\x%02x",
		                                 (unsigned char)*c));
	return pool_printf("$'%s'", strings_join(&pieces, ""));
}

size_t text_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	size_t *row = pool_alloc((length + 1) * sizeof(*row));

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + (strncasecmp(a, &b[j - 1], 1) != 0);

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

const char *text_nearest(const char *text, const strings *candidates)
{
	const char *start = pool_copy(text, strnlen(text, 128)), *nearest = NULL;
	size_t least = SIZE_MAX;

	strings_for_each(candidate, candidates) {
		size_t edits = text_distance(start, candidate);

		if (edits < least) {
			least = edits;
			nearest = candidate;
		}
	}
	return nearest;
}

static const char *value_if_named(const char *variable, const char *name)
{
	const char *rest = text_after(variable, name);

	return rest && *rest == '=' ? rest + 1 : NULL;
}

const char *environment_get(const strings *environment, const char *name)
{
	const char *value = NULL;

	strings_for_each(variable, environment)
		value = value_if_named(variable, name) ?: value;
	return value;
}

void environment_set(strings *environment, const char *name, const char *value)
{
	strings kept = {};

	strings_for_each(variable, environment)
		if (!value_if_named(variable, name))
			strings_add(&kept, variable);
	if (value)
		strings_add(&kept, pool_printf("%s=%s", name, value));
	*environment = kept;
}
