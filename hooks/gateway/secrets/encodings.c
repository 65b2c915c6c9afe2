/* Lists the encodings in which a server may echo a value. */
#include "hooks/gateway/secrets/encodings.h"

#include <resolv.h>
#include <stdio.h>

#include "base/percent.h"
#include "base/pool.h"
#include "base/text.h"

char *base64_encode(const char *text)
{
	size_t size = strlen(text) / 3 * 4 + 5;
	char *encoded = pool_alloc(size);

	b64_ntop((const unsigned char *)text, strlen(text), encoded, size);
	return encoded;
}

char *base64_decode(const char *text)
{
	size_t size = strlen(text) + 1;
	char *decoded = pool_alloc(size + 1);

	return b64_pton(text, (unsigned char *)decoded, size) == (int)strlen(decoded) ? decoded : NULL;
}

/* The base64 digits that TEXT alone decides, when OFFSET other bytes precede it. */
static const char *base64_core(const char *text, size_t offset)
{
	size_t first = (offset * 8 + 5) / 6, end = (offset + strlen(text)) * 8 / 6;

	return pool_copy(base64_encode(pool_printf("%*s%s", (int)offset, "", text)) + first, end - first);
}

/* As in a JSON string. Some encoders escape slashes too. */
static const char *backslashed(const char *text, const char *special)
{
	char *escaped = pool_alloc(2 * strlen(text) + 1), *end = escaped;

	for (; *text; text++) {
		if (strchr(special, *text))
			*end++ = '\\';
		*end++ = *text;
	}
	return escaped;
}

static const char *translated(const char *text, const char *from, const char *to)
{
	char *copy = pool_strdup(text);

	for (char *c = copy; (c = strpbrk(c, from)); c++)
		*c = to[strchr(from, *c) - from];
	return copy;
}

static void add_base64(struct lexicon *lexicon, const char *text, const char *placeholder, bool resizes)
{
	/* What follows still decodes only if the length changes by whole groups of three bytes. */
	if (resizes)
		placeholder = pool_printf("%s%.*s", placeholder,
		                          (int)((strlen(text) + 2 * strlen(placeholder)) % 3), "xx");
	for (size_t offset = 0; offset < 3; offset++) {
		const char *core = base64_core(text, offset), *replacement = base64_core(placeholder, offset);

		lexicon_add(lexicon, core, replacement, resizes);
		lexicon_add(lexicon, translated(core, "+/", "-_"), translated(replacement, "+/", "-_"),
		            resizes);
	}
}

/* A search sees through escapes and line breaks. It has to be told of encodings that hide characters. */
struct lexicon *encodings_of(const char *value, const char *placeholder)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	bool resizes = strlen(value) != strlen(placeholder);
	struct lexicon *lexicon = lexicon_new();

	lexicon_add(lexicon, value, placeholder, resizes);
	lexicon_add(lexicon, translated(value, " ", "+"), placeholder, resizes);
	lexicon_add(lexicon, text_hex(value, strlen(value)), text_hex(placeholder, strlen(placeholder)),
	            resizes);
	add_base64(lexicon, value, placeholder, resizes);
	add_base64(lexicon, percent_encode(value), placeholder, resizes);
	add_base64(lexicon, backslashed(value, "\"\\"), placeholder, resizes);
	add_base64(lexicon, backslashed(value, "\"\\/"), placeholder, resizes);
	return lexicon;
}
