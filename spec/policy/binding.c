/* Parses the entries of `secrets`. */
#include "spec/policy/binding.h"

#include "base/error.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

int inspected_host_parse(const char *entry, struct destinations *ret)
{
	strings entries = {};

	strings_add(&entries, entry);
	if (destinations_parse(&entries, DEFAULT_ALL_PORTS, ret) < 0)
		return -1;
	vector_for_each(destination, &ret->all)
		if (destination->host.kind == HOST_RANGE || destination->host.kind == HOST_ANY)
			return fail("\"%.300s\": not a host name; name the host, as in api.example.com",
			            entry);
	return 0;
}

static bool is_word(const char *text, const char *punctuation)
{
	return *text && !text[strspn(text, pool_printf(LETTERS_AND_DIGITS "%s", punctuation))];
}

/* With the secret in one of these, the gateway would judge one request and send another. */
static bool is_structural(const char *header)
{
	strings names = text_split("host content-length transfer-encoding connection upgrade te", " ");

	return strings_contain(&names, text_lower(header));
}

static int parse_modifier(const char *modifier, struct binding *binding)
{
	const char *parameter = text_after(modifier, "?");

	if (strcasecmp(modifier, "shared") == 0)
		binding->shared = true;
	else if (strcasecmp(modifier, "sigv4") == 0)
		binding->kind = CREDENTIAL_SIGV4;
	else if (strcasecmp(modifier, "path") == 0)
		binding->in_path = true;
	else if (parameter && !binding->parameter && is_word(parameter, "_-."))
		binding->parameter = parameter;
	else if (!binding->header && is_word(modifier, "_-") && !is_structural(modifier))
		binding->header = modifier;
	else
		return fail(
			"\"#%.64s\" cannot follow this host; write one #Header-Name, one #?parameter, #path, #sigv4 or #shared",
			modifier);
	return 0;
}

/* What does not look like a name may be the value itself, so it is not repeated. */
static int parse_name(const char *text, const char **ret)
{
	if (*text != '/' && !is_word(text, "_.-"))
		return fail(
			"an entry does not start with a variable's name or an absolute path; write it like "
			"GITHUB_TOKEN@github.com, and pass the value in the environment");
	*ret = *text == '/' ? path_clean(text) : text;
	return 0;
}

/* A secret key under its usual name brings the key id and the session token that go with it. */
static int complete_sigv4(bindings *list)
{
	static const char ending[] = "SECRET_ACCESS_KEY";
	static const char *const endings[] = { [AWS_KEY_ID] = "ACCESS_KEY_ID", "SESSION_TOKEN" };
	struct binding *last = &list->items[list->count - 1], other = *last;
	const char *name = last->name;

	if (last->header || last->parameter || last->in_path)
		return fail("%s@%s: a key that signs is never sent; only #shared can go with #sigv4", name,
		            last->entry);
	if (text_ends_with(text_lower(name), "id"))
		last->part = AWS_KEY_ID;
	if (text_ends_with(text_lower(name), "token"))
		last->part = AWS_SESSION_TOKEN;
	other.is_implied = true;
	for (other.part = AWS_KEY_ID; text_ends_with(name, ending) && other.part < AWS_PARTS; other.part++) {
		other.name = pool_printf("%.*s%s", (int)(strlen(name) - strlen(ending)), name,
		                         endings[other.part]);
		*vector_push(list) = other;
	}
	return 0;
}

bool bindings_only_imply(const bindings *list, const char *name)
{
	vector_for_each(binding, list)
		if (!binding->is_implied && text_equal(binding->name, name))
			return false;
	return true;
}

int bindings_parse(const strings *entries, bindings *ret)
{
	const char *name = NULL;
	bindings list = {};

	strings_for_each(entry, entries) {
		const char *at = strrchr(entry, '@');
		strings parts = text_split(at ? at + 1 : entry, "#");
		struct binding *binding;

		if (at && parse_name(pool_copy(entry, at - entry), &name) < 0)
			return -1;
		if (!name || !parts.count)
			return fail("a secret has no host; write it like GITHUB_TOKEN@github.com");
		binding = vector_push(&list);
		*binding = (struct binding){ name, at ? at + 1 : entry, parts.items[0] };
		if (inspected_host_parse(binding->entry, &binding->host) < 0)
			return fail_within("%s", name);
		for (size_t i = 1; i < parts.count; i++)
			if (parse_modifier(parts.items[i], binding) < 0)
				return fail_within("%s@%s", name, binding->entry);
		if (binding->kind == CREDENTIAL_SIGV4 && complete_sigv4(&list) < 0)
			return -1;
	}
	*ret = list;
	return 0;
}

int secret_check_value(const char *value)
{
	size_t length = strlen(value);

	if (length < SECRET_LENGTH_MIN)
		return fail("the value is too short to redact; a secret needs at least %d characters",
		            SECRET_LENGTH_MIN);
	if (length > SECRET_LENGTH_MAX)
		return fail("the value is longer than %d bytes; bind only the token itself",
		            SECRET_LENGTH_MAX);
	for (const char *c = value; *c; c++)
		if (*c < ' ' || *c > '~')
			return fail(
				"the value is not one line of ASCII, so no header can carry it; bind only the token itself");
	return 0;
}
