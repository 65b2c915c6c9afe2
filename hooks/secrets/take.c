/*
 * Takes each secret's value out of the config, and hands it to the gateway.
 *
 * A placeholder is as long as its value, so it overwrites the value where that stands, before anything is
 * saved or forked. The one copy that is left waits for the gateway in memory that no child inherits and no
 * core dump shows. A new sandbox has no gateway yet, and so chooses its placeholders itself. A container that
 * joins one, and `exec`, ask first, and get those that the same values were given before.
 */
#include "hooks/secrets/secrets.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/ipc/gateway_call.h"
#include "hooks/mounts/fixed_view.h"
#include "hooks/mounts/pin.h"
#include "hooks/mounts/sandbox_tmpfs.h"
#include "hooks/secrets/file_watch.h"
#include "hooks/secrets/git_helper.h"
#include "hooks/secrets/placeholder.h"
#include "hooks/secrets/redact.h"
#include "hooks/secrets/secret_file.h"
#include "spec/fields/fields.h"

#define fail_for(name) fail_within(POLICY_PREFIX "secrets: %s", name)

struct held_secret {
	const char *name, *placeholder;
	const struct credential_field *field; /* if it is one of a file's settings */
	char *origin; /* where the value was found */
	char *value; /* a mapping of its own */
	size_t length;
};

struct bound_file {
	const char *name;
	struct secret_file file;
};

/* From the start of `create` or `exec` to its end. */
struct held_secrets {
	VECTOR(struct held_secret) secrets;
	VECTOR(struct bound_file) files;
	strings bound, skipped;
	strings with_fields; /* the bound files that hold more than a value */
	struct watched_namespaces namespaces;
	const char *kept_home;
	int socket;
};

static struct held_secrets *held_secrets_new(const struct hook_context *context)
{
	context->launch->secrets = pool_new(struct held_secrets);
	context->launch->secrets->kept_home = context->kept_home;
	context->launch->secrets->socket = -1;
	return context->launch->secrets;
}

/* White space around the value in TEXT stays where it is. */
static int hold(struct held_secrets *held, const char *name, const struct credential_field *field,
                const char *text)
{
	struct held_secret secret = { name, .field = field,
		                      .origin = (char *)text + strspn(text, WHITE_SPACE) };
	const char *label = field ? pool_printf("%s %s", name, field->key) : name;

	secret.length = strlen(secret.origin);
	while (secret.length && strchr(WHITE_SPACE, secret.origin[secret.length - 1]))
		secret.length--;
	secret.value =
		mmap(NULL, secret.length + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (secret.value == MAP_FAILED || madvise(secret.value, secret.length + 1, MADV_WIPEONFORK) < 0 ||
	    madvise(secret.value, secret.length + 1, MADV_DONTDUMP) < 0)
		return fail_errno("set memory aside");
	memcpy(secret.value, secret.origin, secret.length);
	if (secret_check_value(secret.value) == 0)
		secret.placeholder = held->kept_home
		                             ? placeholder_recall(held->kept_home, label, secret.value)
		                             : placeholder_make(secret.value);
	if (!secret.placeholder) {
		munmap(secret.value, secret.length + 1);
		return -1;
	}
	*vector_push(&held->secrets) = secret;
	return 0;
}

static void forget_values(const struct held_secrets *held)
{
	vector_for_each(secret, &held->secrets)
		munmap(secret->value, secret->length + 1);
	redact_stack();
}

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

		if (value && hold(context->launch->secrets, name, NULL, value) < 0 && value == last)
			return -1;
	}
	return last != NULL;
}

static int hold_field(struct held_secrets *held, const char *name, const struct credential_field *field)
{
	return hold(held, name, text_equal(field->key, WHOLE_FILE) ? NULL : field, field->value);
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

static struct json *make_request(const struct held_secrets *held)
{
	struct json *request = json_add_object(NULL, NULL), *list;

	/* An older gateway must not take a field, since it would send it to every host of the file. */
	json_add_string(request, "call", held->with_fields.count ? "fields" : "secrets");
	list = json_add_array(request, "secrets");
	vector_for_each(secret, &held->secrets) {
		struct json *item = json_add_object(list, NULL);

		json_add_string(item, "name", secret->name);
		json_add_string(item, "value", secret->value);
		json_add_string(item, "placeholder", secret->placeholder);
		json_add_string(item, "field", secret->field ? secret->field->key : NULL);
		json_add_string(item, "host", secret->field ? secret->field->host : NULL);
	}
	return request;
}

static int adopt_placeholders(struct held_secrets *held, int state_fd)
{
	struct json *reply, *answer;

	if (gateway_call(state_fd, make_request(held), &reply) < 0)
		return fail_within(POLICY_PREFIX "secrets");
	answer = json_get(reply, "placeholders");
	answer = answer ? answer->first : NULL;
	vector_for_each(secret, &held->secrets) {
		if (!answer || answer->type != JSON_STRING || !placeholder_fits(answer->text, secret->value))
			return fail("the gateway sent no placeholder for %s", secret->name);
		secret->placeholder = answer->text;
		answer = answer->next;
	}
	return 0;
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
	char *pattern = pool_alloc(2 * strlen(text) + 1), *end = pattern;

	for (; *text; text++)
		end = mempcpy(strchr("*?[\\", *text) ? stpcpy(end, "\\") : end, text, 1);
	strings_add(&policy->scrub_keep, pattern);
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

	return directory < 0 ? -1 : adopt_placeholders(context->launch->secrets, directory);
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
		forget_values(held);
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
	     (adopt_placeholders(held, context->state_fd) < 0 || replace_values(context) < 0)))
		return -1;
	forget_values(held);
	spare_from_scrubbing(context);
	drop_expiry(context);
	return 0;
}

static int plan_files(struct hook_context *context)
{
	struct held_secrets *held = context->launch->secrets;
	vector_for_each(bound, &held->files)
		if (secret_file_find_other_paths(&bound->file, context) < 0)
			return fail_for(bound->name);
	return held->files.count ? sandbox_tmpfs_plan(context) : 0;
}

static int hand_over(struct hook_context *context)
{
	struct held_secrets *held = context->launch->secrets;
	struct json *outcomes;

	if (!context->policy->secrets.count)
		return 0;
	if (held->socket >= 0) {
		if (gateway_call_start(held->socket, context->state_fd, make_request(held)) < 0)
			return -1;
		forget_values(held);
	}
	if (held->files.count && watched_namespaces_open(context, &held->namespaces) < 0)
		return -1;
	outcomes = json_add_object(NULL, NULL);
	json_add_strings(outcomes, "bound", &held->bound);
	json_add_strings(outcomes, "skipped", &held->skipped);
	if (held->with_fields.count)
		json_add_strings(outcomes, "with_fields", &held->with_fields);
	return json_write_file(context->state_fd, SECRETS_FILE, outcomes);
}

static int add_git_helper(struct hook_context *context)
{
	struct held_secrets *held = context->launch->secrets;
	strings tokens = {};

	strings_for_each(name, &held->bound)
		if (!strings_contain(&held->with_fields, name))
			strings_add(&tokens, name);
	if (tokens.count)
		git_helper_add(&context->launch->process->env, &context->policy->secrets, &tokens);
	return 0;
}

/* Skipping a file that is there after all would leave the task with the real value. */
static int check_absent(const struct hook_context *context, const char *name)
{
	cleanup_close int fd = *name == '/' ? rootpath_open(context->creation->root_fd, name, O_PATH) : -1;
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size)
		return fail("no bind mount has the file at this path; bind it, or name it without links");
	return 0;
}

/* With IN_DIRECTORIES, only the paths that show a file because they show its directory. */
static strings paths_of_files(const struct held_secrets *held, bool in_directories)
{
	strings paths = {};

	vector_for_each(bound, &held->files) {
		if (!in_directories || *bound->file.inside)
			strings_add(&paths, bound->file.path);
		strings_for_each(path, &bound->file.other_paths)
			strings_add(&paths, path);
	}
	return paths;
}

static int show_placeholders(struct hook_context *context)
{
	struct held_secrets *held = context->launch->secrets;
	const strings paths = paths_of_files(held, false), shared = paths_of_files(held, true);

	strings_for_each(name, &held->skipped)
		if (check_absent(context, name) < 0)
			return fail_for(name);
	vector_for_each(bound, &held->files)
		if (secret_file_show(&bound->file, bound - held->files.items, context) < 0)
			return fail_for(bound->name);
	if (fixed_views_make(context, &shared) < 0)
		return fail_within(POLICY_PREFIX "secrets");
	vector_for_each(bound, &held->files)
		if (secret_file_check(&bound->file, context->launch->process) < 0 ||
		    secret_file_make_read_only(&bound->file, context) < 0)
			return fail_for(bound->name);
	return pin_paths(context, "secrets", &paths) < 0 ? -1 : add_git_helper(context);
}

static int watch_files(const struct hook_context *context)
{
	struct held_secrets *held = context->launch->secrets;
	cleanup_close int user = held->namespaces.user, mount = held->namespaces.mount;
	const strings paths = paths_of_files(held, false);

	vector_for_each(bound, &held->files) {
		if (file_watch_ask(context, bound->name, &bound->file, bound - held->files.items, &paths,
		                   (struct watched_namespaces){ user, mount }) < 0)
			return fail_for(bound->name);
		close_fd(&bound->file.source);
	}
	return 0;
}

static int confirm(struct hook_context *context)
{
	struct held_secrets *held = context->launch->secrets;
	cleanup_close int fd = take_fd(&held->socket);
	struct json *reply;

	if (fd >= 0 && gateway_call_finish(fd, &reply) < 0)
		return fail_within(POLICY_PREFIX "secrets");
	return held->files.count ? watch_files(context) : 0;
}

const struct builtin_hook secrets_take_hook = {
	.at = { [AT_PLAN] = take_from_config, [AT_EXEC] = take_from_exec },
};

const struct builtin_hook secrets_give_hook = {
	.at = {
		[AT_PLAN] = plan_files,
		[AT_SPAWNED] = hand_over,
		[AT_MOUNTED] = show_placeholders,
		[AT_CREATED] = confirm,
		[AT_EXEC] = add_git_helper,
	},
};
