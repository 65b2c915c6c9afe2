/* Reads the versions of a bound file that the supervisor hands over, and takes all of one or nothing. */
#include "hooks/gateway/secrets/files.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/pool.h"
#include "base/text.h"
#include "hooks/gateway/audit.h"
#include "spec/fields/fields.h"
#include "spec/policy/binding.h"

struct known_field {
	char *key, *host, *placeholder;
	LIST_ENTRY(known_field) link;
};

static LIST_HEAD(, known_field) known_fields;

/* Two fields with one value may part later, so each has a placeholder of its own. */
const char *files_add_field(const char *name, const char *key, const char *host, const char *value,
                            const char *proposal)
{
	struct known_field *field, *added;

	LIST_FOREACH(field, &known_fields, link) {
		const struct secret *secret = vault_find(field->placeholder);

		if (secret && text_equal(field->key, key) && text_equal(secret->name, name) &&
		    text_equal(secret->value, value) && strlen(field->placeholder) == strlen(proposal))
			return field->placeholder;
	}
	if (vault_put(name, proposal, value, 0) < 0)
		return NULL;
	added = allocated(malloc(sizeof(*added)));
	*added = (struct known_field){ allocated(strdup(key)), host ? allocated(strdup(host)) : NULL,
		                       allocated(strdup(proposal)) };
	LIST_INSERT_HEAD(&known_fields, added, link);
	return added->placeholder;
}

/* With a HOST, only a field that names that host counts. */
static bool has_field(const char *name, const char *host)
{
	const struct known_field *field;

	LIST_FOREACH(field, &known_fields, link) {
		const struct secret *secret = vault_find(field->placeholder);

		if (secret && text_equal(secret->name, name) &&
		    (!host || (field->host && field_host_covers(field->host, host))))
			return true;
	}
	return false;
}

bool files_have_fields(const char *name)
{
	return has_field(name, NULL);
}

bool files_let_go(const struct secret *secret, const char *host)
{
	const struct known_field *field;

	LIST_FOREACH(field, &known_fields, link) {
		if (text_equal(field->placeholder, secret->placeholder))
			return field->host ? field_host_covers(field->host, host)
			                   : !has_field(secret->name, host);
	}
	return true;
}

/* fd_read_all would ask for the file's size, which the gateway may not. */
static int read_content(int fd, struct bytes *ret)
{
	struct bytes content = { pool_alloc(BOUND_FILE_SIZE_MAX + 2) };
	ssize_t count;

	while ((count = read(fd, content.data + content.size, BOUND_FILE_SIZE_MAX + 1 - content.size)) > 0)
		content.size += count;
	*ret = content;
	return count < 0 ? fail_errno("read the file") : 0;
}

static const char *value_of(const struct credential_fields *fields, const char *key)
{
	vector_for_each(field, &fields->all) {
		if (!text_equal(field->key, key))
			continue;
		if (vault_find(field->value))
			error_set(0, "the file holds a placeholder");
		else if (secret_check_value(field->value) == 0)
			return field->value;
		return NULL;
	}
	error_set(0, "the file no longer has %s", key);
	return NULL;
}

/* Returns how many values have changed, or -1. */
static int take_version(const char *name, const struct json *placeholders, int fd)
{
	struct credential_fields fields;
	struct bytes content;
	int count = 0;

	if (read_content(fd, &content) < 0 ||
	    (json_get(placeholders, WHOLE_FILE) ? credential_fields_whole(&content, &fields)
	                                        : credential_fields_parse(name, &content, &fields)) < 0)
		return -1;
	json_for_each(placeholder, placeholders)
		if (!value_of(&fields, placeholder->key))
			return -1;
	json_for_each(placeholder, placeholders) {
		const struct secret *secret = vault_find(placeholder->text ?: "");
		const char *value = value_of(&fields, placeholder->key);

		count += secret && !text_equal(secret->value, value);
		if (vault_set(name, placeholder->text ?: "", value) < 0)
			return -1;
	}
	return count;
}

int files_take_version(const struct json *request, int fd)
{
	const char *name = json_get_string(request, "name"), *fault = json_get_string(request, "fault");
	const struct json *placeholders = json_get(request, "placeholders");
	struct refusal refusal = {};
	int count;

	if (!name || !placeholders || placeholders->type != JSON_OBJECT)
		return fail("the call needs the string \"name\" and the object \"placeholders\"");
	count = fault ? fail("%s", fault) : take_version(name, placeholders, fd);
	if (count < 0)
		refuse(&refusal, REFUSAL_UNREACHABLE, "the old value is kept: %s", error_text());
	if (count)
		audit_note(&(struct audit_event){ "rotate", .refusal = &refusal, .secret = name });
	return count < 0 ? -1 : 0;
}
