/* Collects the credentials of a file, and tells a password from the user, the URL or the text around it. */
#include "spec/fields/field.h"

#include <resolv.h>

#include "base/library.h"
#include "base/number.h"
#include "base/percent.h"
#include "base/pool.h"
#include "base/text.h"
#include "spec/detect/secret_name.h"
#include "spec/detect/token.h"
#include "spec/net/hostname.h"
#include "spec/policy/binding.h"

#define WORD_ENDS WHITE_SPACE "\"',;"

#define FUNCTIONS(F) F(__b64_ntop) F(__b64_pton)
DEFINE_LINKABLE_LIBRARY(libresolv, "libresolv.so.2", FUNCTIONS)

void field_add(struct credential_fields *fields, struct credential_field field)
{
	bool is_reference = text_after(field.value, "${") && text_ends_with(field.value, "}");

	if (*field.value && !value_is_switch(field.value) && !is_reference)
		*vector_push(&fields->all) = field;
}

bool field_password_is_filler(const char *user, const char *password)
{
	if (!*password || text_equal(password, "x") || text_equal(password, "x-oauth-basic") ||
	    text_equal(password, "api_token"))
		return strlen(user) >= SECRET_LENGTH_MIN;
	return token_prefix(user) && strlen(password) < SECRET_LENGTH_MIN;
}

/* Clients take a pair apart, so its other half stays. False if both halves are credentials. */
static bool narrow_to_half(struct credential_field *field, const char *pair)
{
	const char *colon = strchr(pair, ':'), *user = colon ? pool_copy(pair, colon - pair) : NULL;

	if (user && field_password_is_filler(user, colon + 1)) {
		field->value = user;
		field->after = colon;
		return true;
	}
	if (!user || token_prefix(user))
		return false;
	field->value = colon + 1;
	field->before = pool_printf("%s:", user);
	field->key = pool_printf("%s of %s", field->key, user);
	return true;
}

int field_add_encoded(struct credential_fields *fields, struct credential_field field, bool is_pair)
{
	size_t length = strlen(field.value);
	char *decoded = pool_alloc(length + 1);
	const char *padded = pool_printf("%s%.*s", field.value, (int)(-length % 4), "===");

	if (libresolv_load() < 0)
		return -1;
	if (libresolv.__b64_pton(padded, (unsigned char *)decoded, length) == (int)strlen(decoded)) {
		/* `echo user:password | base64` adds a newline. */
		field.in_base64 = !is_pair || narrow_to_half(&field, text_trim(decoded));
		field.value = is_pair ? field.value : text_trim(decoded);
	}
	field_add(fields, field);
	return 0;
}

const char *field_spell(const struct credential_field *field, const char *value)
{
	const char *text = pool_printf("%s%s%s", field->before ?: "", value, field->after ?: "");
	size_t size = strlen(text) / 3 * 4 + 5;
	char *encoded = pool_alloc(size);

	if (!field->in_base64)
		return text;
	libresolv.__b64_ntop((const unsigned char *)text, strlen(text), encoded, size);
	return encoded;
}

void field_set_host(struct credential_field *field, const char *place)
{
	const char *authority = strstr(place, "//") ? strstr(place, "//") + 2 : place, *at;
	struct hostname name;
	uint64_t port = 0;
	size_t length;

	authority = pool_copy(authority, strcspn(authority, "/"));
	at = strrchr(authority, '@');
	authority = at ? at + 1 : authority;
	length = strcspn(authority, ":");
	if (authority[length] && parse_unsigned(authority + length + 1, UINT16_MAX, &port) < 0)
		length = 0;
	field->host = hostname_parse(authority, length, &name) ? pool_strdup(name.text) : "another host";
	field->port = port;
}

/* Docker keeps its Hub's login under one name, and sends it to others. */
bool field_host_covers(const char *own, const char *name)
{
	bool is_hub = text_equal(own, "index.docker.io") || text_equal(own, "docker.io");

	return text_equal(own, name) || (is_hub && text_ends_with(name, ".docker.io"));
}

bool field_name_is_credential(const char *name)
{
	/* Docker's credsStore names a program. */
	if (text_ends_with(text_lower(name), "store"))
		return false;
	return name_meaning(name) >= NAME_LIKELY_SECRET || text_ends_with(text_lower(name), "token");
}

/* URL starts at offset START of the file. */
static void add_from_url(struct credential_fields *fields, const char *url, size_t start, const char *key)
{
	const char *user = strstr(url, "://") + strlen("://"), *at = url_user_end(user) ?: strrchr(user, '@'),
		   *colon;
	struct credential_field field = { key };

	if (!at)
		return;
	colon = memchr(user, ':', at - user);
	field.start = start + ((colon && !token_prefix(user) ? colon + 1 : user) - url);
	field.end = start + (at - url);
	field.value = percent_decode(pool_copy(fields->text + field.start, field.end - field.start));
	if (colon && token_prefix(user)) {
		field.value = pool_copy(user, colon - user);
		field.after = ":x";
	}
	field_set_host(&field, at + 1);
	field_add(fields, field);
}

static bool introduces_credential(const char *word)
{
	const char *name = text_lower(word);

	return field_name_is_credential(word) || text_equal(name, "bearer") || text_equal(name, "basic");
}

void field_add_from_text(struct credential_fields *fields, size_t start, size_t end, const char *key)
{
	const char *text = pool_copy(fields->text + start, end - start);
	bool is_announced = false;

	for (size_t at = 0, length; text[at += strspn(text + at, WORD_ENDS "=:")]; at += length) {
		const char *word;

		length = strcspn(text + at, is_announced ? WORD_ENDS : WORD_ENDS "=");
		word = pool_copy(text + at, length);
		if (strstr(word, "://") && !text_equal(text_without_url_passwords(word), word))
			add_from_url(fields, word, start + at, key);
		else if (text_holds_token(word) || (is_announced && length >= SECRET_LENGTH_MIN))
			field_add(fields, (struct credential_field){ .value = word,
			                                             .start = start + at,
			                                             .end = start + at + length });
		is_announced = introduces_credential(word);
	}
}
