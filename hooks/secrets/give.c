/* Hands the held values to the gateway, and shows the task the placeholders of its bound files. */
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/rootpath.h"
#include "hooks/ipc/gateway_call.h"
#include "hooks/mounts/fixed_view.h"
#include "hooks/mounts/pin.h"
#include "hooks/mounts/sandbox_tmpfs.h"
#include "hooks/secrets/file_watch.h"
#include "hooks/secrets/git_helper.h"
#include "hooks/secrets/held.h"
#include "hooks/secrets/secret_file.h"
#include "hooks/secrets/secrets.h"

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
		if (gateway_call_start(held->socket, context->state_fd, held_secrets_request(held)) < 0)
			return -1;
		held_secrets_forget(held);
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

const struct builtin_hook secrets_give_hook = {
	.at = {
		[AT_PLAN] = plan_files,
		[AT_SPAWNED] = hand_over,
		[AT_MOUNTED] = show_placeholders,
		[AT_CREATED] = confirm,
		[AT_EXEC] = add_git_helper,
	},
};
