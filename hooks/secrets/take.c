/*
 * Takes each secret's value out of the config.
 *
 * A placeholder is as long as its value, so it overwrites the value where that stands, before anything is
 * saved or forked. One copy is left, which waits for the gateway. A new sandbox has no gateway yet, and so
 * chooses its placeholders itself. A container that joins one, and `exec`, ask first, and get those that the
 * same values were given before.
 */
#include "hooks/secrets/secrets.h"

#include <linux/capability.h>

#include "base/cleanup.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/secrets/held.h"
#include "hooks/secrets/redact.h"
#include "hooks/secrets/secret_file.h"
#include "spec/detect/path_glob.h"
#include "spec/fields/fields.h"

/* Such as an empty session token, or a local server's key id. It reaches the task as it is. */
static bool is_no_secret(const struct hook_context *context, const char *name)
{
	const char *value = environment_get(&context->launch->process->env, name);

	return value && strlen(text_trim(value)) < SECRET_LENGTH_MIN &&
	       bindings_only_imply(&context->policy->secrets, name);
}

/* 1 if the variable is set. An entry that a later one overrules is a real value too, if it can be one. */
static int hold_variable(const struct hook_context *context, const char *name)
{
	const struct process *process = context->launch->process;
	const char *last = environment_get(&process->env, name), *prefix = pool_printf("%s=", name);

	if (is_no_secret(context, name))
		return 1;
	strings_for_each(entry, &process->env) {
		const char *value = text_after(entry, prefix);

		if (value && held_secrets_add(context->launch->secrets, name, NULL, value) < 0 &&
		    value == last)
			return -1;
	}
	return last != NULL;
}

static int hold_field(struct held_secrets *held, const char *name, const struct credential_field *field)
{
	return held_secrets_add(held, name, text_equal(field->key, WHOLE_FILE) ? NULL : field, field->value);
}

static int hold_file(const struct hook_context *context, const char *name)
{
	struct held_secrets *held = context->launch->secrets;
	struct secret_file file;
	int found = secret_file_read(context, name, &file);

	if (found <= 0)
		return found;
	*vector_push(&held->files) = (struct bound_file){ name, file };
	if (!text_equal(file.content.all.items[0].key, WHOLE_FILE))
		strings_add(&held->with_fields, name);
	vector_for_each(field, &file.content.all)
		if (field->key && hold_field(held, name, field) < 0)
			return -1;
	return 1;
}

static strings secret_names(const struct policy *policy)
{
	strings names = {};

	vector_for_each(binding, &policy->secrets)
		if (!strings_contain(&names, binding->name))
			strings_add(&names, binding->name);
	return names;
}

static int longer_first(const void *a, const void *b)
{
	return (int)((const struct held_secret *)b)->length - (int)((const struct held_secret *)a)->length;
}

/* Each origin gets its own placeholder first, since two names may share a value. Then the longest values are
 * swept first, since one may contain another. */
static int replace_values(const struct hook_context *context)
{
	struct held_secrets *held = context->launch->secrets;
	qsort(held->secrets.items, held->secrets.count, sizeof(struct held_secret), longer_first);
	vector_for_each(secret, &held->secrets)
		memcpy(secret->origin, secret->placeholder, secret->length);
	vector_for_each(secret, &held->secrets)
		if (!text_equal(secret->value, secret->placeholder) &&
		    redact_value(context, secret->value, secret->placeholder) < 0)
			return fail_for(secret->name);
	return 0;
}

static void keep_literally(struct policy *policy, const char *text)
{
	strings_add(&policy->scrub_keep, path_glob_escape(text));
}

/* Scrubbing must leave the placeholders, and the variables that say in which file one is. */
static void spare_from_scrubbing(const struct hook_context *context)
{
	struct held_secrets *held = context->launch->secrets;
	strings_for_each(name, &held->bound) {
		keep_literally(context->policy, name);
		strings_for_each(entry, &context->launch->process->env)
			if (*name == '/' && text_equal(text_after(strchrnul(entry, '='), "="), name))
				keep_literally(context->policy, pool_copy(entry, strcspn(entry, "=")));
	}
}

/* AWS's clients would give up at that time, though the values behind the placeholders have been renewed. */
static void drop_expiry(const struct hook_context *context)
{
	vector_for_each(binding, &context->policy->secrets)
		if (binding->kind == CREDENTIAL_SIGV4 && text_equal(binding->name, "AWS_SECRET_ACCESS_KEY"))
			environment_set(&context->launch->process->env, "AWS_CREDENTIAL_EXPIRATION", NULL);
}

/* Confinement admits CAP_SYS_ADMIN in a user namespace, where it is enough to unmount a placeholder. */
static int check_covers_hold(struct held_secrets *held, const struct process *process)
{
	strings_for_each(name, &held->bound)
		if (*name == '/' && process_may_gain(process, CAP_SYS_ADMIN))
			return fail(
				"%s cannot be hidden from a process with CAP_SYS_ADMIN; drop the capability, "
				"or pass the secret in a variable",
				name);
	return 0;
}

static int adopt_from_joined(const struct hook_context *context)
{
	cleanup_close int directory = joined_sandbox_open(context);

	return directory < 0 ? -1 : held_secrets_adopt(context->launch->secrets, directory);
}

static int take_from_config(struct hook_context *context)
{
	struct held_secrets *held = held_secrets_new(context);
	strings names = secret_names(context->policy);

	strings_for_each(name, &names) {
		int found = *name == '/' ? hold_file(context, name) : hold_variable(context, name);

		if (found < 0)
			return fail_for(name);
		strings_add(found ? &held->bound : &held->skipped, name);
	}
	if (!held->secrets.count)
		return 0;
	if (check_covers_hold(held, context->launch->process) < 0 ||
	    (context->creation->joined_id && adopt_from_joined(context) < 0) || replace_values(context) < 0)
		return -1;
	vector_for_each(bound, &held->files)
		if (secret_file_unmount(&bound->file, context->config, context->policy) < 0)
			return fail_for(bound->name);
	spare_from_scrubbing(context);
	drop_expiry(context);
	if (context->creation->joined_id) {
		held_secrets_forget(held);
		return 0;
	}
	redact_stack();
	held->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	return held->socket < 0 ? fail_errno("create a socket") : 0;
}

static bool process_mentions(const struct process *process, const char *text)
{
	strings_for_each(entry, &process->env)
		if (strstr(entry, text))
			return true;
	strings_for_each(argument, &process->args)
		if (strstr(argument, text))
			return true;
	return false;
}

/* The file has its placeholder, but a variable that the engine sends again may hold the same value. */
static void hold_file_if_mentioned(const struct hook_context *context, const char *name)
{
	struct held_secrets *held = context->launch->secrets;
	struct secret_file file;

	if (secret_file_read(context, name, &file) <= 0)
		return;
	close(file.source);
	vector_for_each(field, &file.content.all)
		if (!field->key || !process_mentions(context->launch->process, field->value) ||
		    hold_field(held, name, field) < 0)
			explicit_bzero((char *)field->value, strlen(field->value));
}

static int take_from_exec(struct hook_context *context)
{
	struct held_secrets *held = held_secrets_new(context);
	strings names = secret_names(context->policy);
	struct json *outcomes;

	if (!names.count)
		return 0;
	if (json_read_file(context->state_fd, SECRETS_FILE, &outcomes) < 0)
		return -1;
	json_for_each(item, json_get(outcomes, "with_fields"))
		strings_add(&held->with_fields, item->text ?: "");
	json_for_each(item, json_get(outcomes, "bound"))
		if (item->text && *item->text == '/') {
			strings_add(&held->bound, item->text);
			hold_file_if_mentioned(context, item->text);
		}
	strings_for_each(name, &names) {
		int found = *name == '/' ? 0 : hold_variable(context, name);

		if (found < 0)
			return fail_for(name);
		if (found)
			strings_add(&held->bound, name);
	}
	if (check_covers_hold(held, context->launch->process) < 0 ||
	    (held->secrets.count &&
	     (held_secrets_adopt(held, context->state_fd) < 0 || replace_values(context) < 0)))
		return -1;
	held_secrets_forget(held);
	spare_from_scrubbing(context);
	drop_expiry(context);
	return 0;
}

const struct builtin_hook secrets_take_hook = {
	.at = { [AT_PLAN] = take_from_config, [AT_EXEC] = take_from_exec },
};
