/* Tells a placeholder from what may be somebody else's credential. */
#include "hooks/gateway/secrets/foreign.h"

#include <ctype.h>

#include "base/text.h"
#include "hooks/gateway/secrets/vault.h"
#include "spec/detect/token.h"

/* Next to a placeholder, a word this long is more likely a key than a user or parameter name. */
#define SUSPECT_WORD_LENGTH 24
#define SUSPECT_PATH_WORD_LENGTH 32
#define PLACEHOLDER_END 64

/* What services ask for as the password when the token is the user name. */
static const char *const filler_passwords[] = { "", "x", "x-oauth-basic", "api_token" };

/* A search for a long text is slow to set up, and placeholders differ at their ends. */
bool holds_placeholder(const char *text, const struct secret *secret)
{
	size_t length = strlen(secret->placeholder);

	return (length <= PLACEHOLDER_END || strstr(text, secret->placeholder + length - PLACEHOLDER_END)) &&
	       strstr(text, secret->placeholder);
}

const char *without_placeholders(const char *text)
{
	for (const struct secret *secret = NULL; (secret = vault_next(secret));)
		if (holds_placeholder(text, secret))
			text = text_replace_first(text, secret->placeholder, "");
	return text;
}

static bool has_suspect_word(const char *text)
{
	size_t run = 0;

	for (const char *c = text; *c && run < SUSPECT_WORD_LENGTH; c++)
		run = isalnum((unsigned char)*c) ? run + 1 : 0;
	return run == SUSPECT_WORD_LENGTH || text_holds_token(text);
}

bool is_foreign(const char *credential)
{
	const char *rest = without_placeholders(credential);

	return *credential && (rest == credential || has_suspect_word(rest));
}

bool is_foreign_pair(const char *pair)
{
	const char *password = text_after(strchrnul(pair, ':'), ":") ?: "";
	bool is_filler = false;

	array_for_each(filler, filler_passwords)
		is_filler |= strcasecmp(password, *filler) == 0;
	return !text_equal(pair, ":") && (is_foreign(pair) || (!is_filler && is_foreign(password)));
}

/* Names and hashes are seldom this long and in both cases. */
static bool has_mixed_word(const char *path)
{
	strings words = text_split(path, "/.%,;=@+~");

	strings_for_each(word, &words)
		if (strlen(word) >= SUSPECT_PATH_WORD_LENGTH && strpbrk(word, "0123456789") &&
		    strpbrk(word, "abcdefghijklmnopqrstuvwxyz") &&
		    strpbrk(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
			return true;
	return false;
}

bool is_foreign_path(const char *path)
{
	const char *rest = without_placeholders(path);

	return has_mixed_word(rest) || text_holds_token(rest);
}
