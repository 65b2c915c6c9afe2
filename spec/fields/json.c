/* Finds the credentials in JSON. The tree keeps no keys' offsets, so strings are counted off in the text. */
#include "base/json.h"

#include "base/pool.h"
#include "base/text.h"
#include "spec/detect/secret_name.h"
#include "spec/detect/token.h"
#include "spec/fields/formats.h"
#include "spec/net/hostname.h"
#include "spec/policy/binding.h"

struct cursor {
	struct credential_fields *fields;
	size_t at;
};

/* What the containers above a value say of it. */
struct setting {
	const char *name; /* of the member, or of the array that holds it */
	const char *place; /* the host or URL that it is for, or NULL */
	bool is_credential;
};

static size_t comment_length(const char *text)
{
	const char *end;

	if (!text_after(text, "/*"))
		return text_after(text, "//") ? strcspn(text, "\n") : 0;
	end = strstr(text + 2, "*/");
	return end ? (size_t)(end + 2 - text) : strlen(text);
}

/* Moves past the next string, and gives the offsets of what stands between its quotes. */
static struct credential_field next_string(struct cursor *cursor)
{
	const char *text = cursor->fields->text;
	size_t at = cursor->at, start;

	while (text[at] && text[at] != '"') {
		size_t length = comment_length(text + at), marks = text[at + 1] == '*' ? 2 : 0;

		if (length > 4)
			field_add_from_text(cursor->fields, at + 2, at + length - marks, NULL);
		at += length ?: 1;
	}
	for (start = at += text[at] == '"'; text[at] && text[at] != '"';)
		at += text[at] == '\\' && text[at + 1] ? 2 : 1;
	cursor->at = at + (text[at] == '"');
	return (struct credential_field){ .start = start, .end = at };
}

static bool is_one_of(const char *name, const char *words)
{
	return name && strstr(pool_printf(" %s ", words), pool_printf(" %s ", text_lower(name)));
}

/* A dotted name of a setting may pass for a host too. Its credential then goes nowhere. */
static bool names_host(const struct json *node)
{
	const char *key = node->key;
	struct hostname name;

	return text_equal(node->parent->key, "auths") || strstr(key, "://") || text_after(key, "localhost") ||
	       (strchr(key, '.') && hostname_parse(key, strcspn(key, ":/"), &name));
}

/* As in a list of servers. At the top, an address is as often that of a web page or a login. */
static const char *place_among_members(const struct json *node)
{
	json_for_each(member, node)
		if (node->parent && member->type == JSON_STRING &&
		    is_one_of(member->key, "host hostname server serveraddress registry url"))
			return member->text;
	return NULL;
}

static bool holds_only_credentials(const char *name)
{
	return is_one_of(name, "secrets passwords keys apikeys api_keys");
}

static struct setting setting_of(const struct json *node, struct setting above)
{
	struct setting own = { node->key ?: above.name, above.place, above.is_credential };
	bool is_text = node->type == JSON_STRING;

	if (node->key && names_host(node) &&
	    !(is_text && field_name_is_credential(strrchr(node->key, '.') ?: ""))) {
		/* Composer's "github-oauth": {"github.com": TOKEN} */
		own.is_credential |= text_ends_with(above.name, "-oauth");
		own.place = node->key;
	} else if (node->key && !is_one_of(node->key, "value")) {
		own.is_credential = field_name_is_credential(node->key) ||
		                    holds_only_credentials(above.name) ||
		                    is_one_of(node->key, "key access refresh");
	}
	if (!own.place)
		own.place = place_among_members(node);
	return own;
}

/* The name of a scheme stays. */
static bool skip_scheme(const char *text, struct credential_field *field, const char *scheme)
{
	if (strncasecmp(text + field->start, scheme, strlen(scheme)) != 0)
		return false;
	field->start += strlen(scheme);
	field->value += strlen(scheme);
	return true;
}

static int read_string(struct cursor *cursor, const struct json *node, struct setting setting)
{
	struct credential_fields *fields = cursor->fields;
	struct credential_field field = next_string(cursor);
	bool is_plain = field.end - field.start == strlen(node->text);
	bool is_token = token_prefix(node->text) && !strpbrk(node->text, " ,;");

	field.value = node->text;
	if (setting.place)
		field_set_host(&field, setting.place);
	/* "auth": "basic" and "key": "name" are common. */
	if (name_meaning(setting.name) != NAME_SECRET && !is_one_of(setting.name, "pass pwd pw") &&
	    strlen(node->text) < SECRET_LENGTH_MIN)
		return 0;
	if (setting.is_credential || is_token) {
		field.key = json_path(node);
		if (skip_scheme(fields->text, &field, "Basic ") || is_one_of(setting.name, "auth _auth"))
			return field_add_encoded(fields, field, true);
		skip_scheme(fields->text, &field, "Bearer ");
		field_add(fields, field);
	} else if (text_holds_private_key(node->text)) {
		field_add(fields, field);
	} else if (text_holds_token(node->text) || text_assigns_secret(node->text) ||
	           !text_equal(text_without_url_passwords(node->text), node->text)) {
		if (is_plain)
			field_add_from_text(fields, field.start, field.end, json_path(node));
		else
			field_add(fields, field);
	}
	return 0;
}

static int read_value(struct cursor *cursor, const struct json *node, struct setting above)
{
	struct setting setting = setting_of(node, above);

	if (node->key)
		next_string(cursor);
	if (node->type == JSON_STRING)
		return read_string(cursor, node, setting);
	json_for_each(child, node)
		if (read_value(cursor, child, setting) < 0)
			return -1;
	return 0;
}

int fields_read_json(struct credential_fields *fields, size_t start)
{
	const char *text = fields->text + start;
	struct cursor cursor = { fields, start };
	struct json *top;

	if (json_parse_commented(&(struct bytes){ (char *)text, strlen(text) }, &top) < 0 ||
	    read_value(&cursor, top, (struct setting){ "" }) < 0)
		return -1;
	next_string(&cursor); /* for the last comments */
	return 0;
}
