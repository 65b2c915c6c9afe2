/* Whether a file of a given kind holds a secret. */

#include "base/pool.h"
#include "base/text.h"
#include "spec/detect/credential_files.h"
#include "spec/detect/secret_name.h"
#include "spec/detect/token.h"

/* Without its NULs, which would end the search early, and which UTF-16 puts between letters. */
static const char *as_text(const struct bytes *content)
{
	char *text = pool_alloc(content->size + 1), *end = text;

	for (size_t i = 0; i < content->size; i++)
		if (content->data[i])
			*end++ = content->data[i];
	return text;
}

static bool netrc_has_password(const char *text)
{
	for (const char *word = text; (word = strcasestr(word, "password"));) {
		size_t gap;

		word += strlen("password");
		gap = strspn(word, WHITE_SPACE);
		if (gap && word[gap])
			return true;
	}
	return false;
}

bool credential_file_holds_secret(enum credential_file_kind kind, const struct bytes *content)
{
	const char *text = as_text(content);

	if ((kind != STORE_TOKEN && text_holds_private_key(text)) || text_holds_token(text))
		return true;
	if (kind == STORE_TOKEN || kind == STORE_KEY)
		return false;
	if (kind == STORE_NETRC)
		return netrc_has_password(text);
	if (text_without_url_passwords(text) != text)
		return true;
	return kind == STORE_SETTINGS ? settings_assign_secret(text) : text_assigns_secret(text);
}

const char *git_config_without_secrets(const struct bytes *content)
{
	strings lines = text_split(text_without_url_passwords(as_text(content)), "\n"), kept = {};
	bool drop = false, continued = false;

	strings_for_each(line, &lines) {
		drop = (drop && continued) ||
		       credential_file_holds_secret(STORE_TEXT,
		                                    &(struct bytes){ (char *)line, strlen(line) });
		continued = text_ends_with(line, "\\");
		if (!drop)
			strings_add(&kept, line);
		else if (line[strspn(line, WHITE_SPACE)] == '[')
			strings_add(&kept, "[scrubbed]"); /* or its keys would join the section before */
	}
	return pool_printf("%s\n", strings_join(&kept, "\n"));
}
