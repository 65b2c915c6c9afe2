/* The flags of `task` that are not policy keys, and the task that all flags describe. */
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/ipc/helper.h"
#include "runtime/task/home/home.h"
#include "runtime/task/nesting.h"
#include "runtime/task/own_files.h"
#include "runtime/task/policy_flags.h"
#include "runtime/task/program.h"
#include "runtime/task/task.h"
#include "runtime/task/wording.h"
#include "spec/policy/policy.h"

static struct {
	const char *workspace, *rootfs, *review, *resume, *home;
	strings recipes, readable, writable, programs, links, variables, unset;
} given;

const struct cli_option task_cli_options[] = {
	{ "use", 0, "NAME", "add the flags of a recipe: dev, npm, pip, cargo, go", .list = &given.recipes },
	{ .make_more = policy_flags_options },
	{ "workspace", 0, "DIR", "the writable directory (default: the current one)",
	  .text = &given.workspace },
	{ "review", 0, "FILE", "leave the workspace as it is, and save the task's changes to FILE",
	  .text = &given.review },
	{ "resume", 0, "FILE", "go on from the review in FILE, and save to it again", .text = &given.resume },
	{ "read", 0, "PATH", "show another path of the host, read-only", .list = &given.readable },
	{ "write", 0, "PATH", "show another path of the host, writable", .list = &given.writable },
	{ "program", 0, "NAME", "show a program on your PATH, with its package and interpreter",
	  .list = &given.programs },
	{ "link", 0, "PATH=TARGET", "make a symbolic link in the task", .list = &given.links },
	{ "env", 'e', "NAME[=VALUE]", "set a variable, or pass yours on", .list = &given.variables },
	{ "unset", 0, "NAME", "leave out a variable of yours", .list = &given.unset },
	{ "home", 0, "NAME", "keep the task's home under this name, at your own home's path",
	  .text = &given.home },
	{ "rootfs", 0, "DIR", "use this root, unchanged, instead of the host's programs",
	  .text = &given.rootfs },
	{},
};

bool task_options_given(void)
{
	vector_for_each(typed, cli_given())
		if (cli_find_option(task_cli_options, typed->option->name) == typed->option)
			return true;
	return false;
}

static int resolve(const char *option, const char *path, const char **ret)
{
	char real[PATH_MAX];

	if (!realpath(path, real))
		return fail_errno("%s: %s", option, path);
	*ret = pool_strdup(real);
	return 0;
}

/* The task is shown the real path. If PATH got there through a link, it is to work inside too. */
static int resolve_shown(struct task *task, const char *option, const char *path, const char **ret)
{
	const char *written =
		path_clean(*path == '/' ? path : pool_printf("%s/%s", getenv("PWD") ?: "", path));
	char real[PATH_MAX];

	if (resolve(option, path, ret) < 0)
		return -1;
	if (!given.rootfs && !text_equal(written, *ret) && text_equal(realpath(written, real), *ret))
		*vector_push(&task->links) = (struct pair){ written, *ret };
	return 0;
}

static int resolve_each(struct task *task, const char *option, const strings *paths, strings *ret)
{
	strings_for_each(path, paths) {
		const char *real;

		if (resolve_shown(task, option, path, &real) < 0)
			return -1;
		if (!strings_contain(ret, real))
			strings_add(ret, real);
	}
	return 0;
}

/* A task that root starts runs as the workspace's owner, so that its files belong to that user. */
static int choose_workspace(struct task *task)
{
	struct stat status;

	if (resolve_shown(task, "--workspace", given.workspace ?: ".", &task->workspace) < 0)
		return -1;
	if (stat(task->workspace, &status) < 0)
		return fail_errno("--workspace: %s", task->workspace);
	if (!S_ISDIR(status.st_mode))
		return fail("--workspace: %s is not a directory; name one", task->workspace);
	task->uid = geteuid() ?: status.st_uid;
	task->gid = geteuid() ? getegid() : status.st_gid;
	return 0;
}

/* Naming a secret's host is asking to reach it. */
static int note_secrets(struct task *task)
{
	strings entries, *allowed = policy_flags_values("egress.allow");
	bindings secrets;

	if (policy_flags_read(task, "secrets", &entries) < 0)
		return -1;
	if (bindings_parse(&entries, &secrets) < 0)
		return fail_within("--secret");
	vector_for_each(binding, &secrets) {
		if (binding->is_implied)
			strings_add(&task->implied_names, binding->name);
		else if (!strings_contain(&task->secret_names, binding->name))
			strings_add(&task->secret_names, binding->name);
		if (!strings_contain(allowed, binding->entry))
			strings_add(allowed, binding->entry);
	}
	return 0;
}

static int note_logins(const struct task *task)
{
	strings entries, *allowed = policy_flags_values("egress.allow");
	struct oauth oauth;

	if (policy_flags_read(task, "secrets.oauth", &entries) < 0)
		return -1;
	if (oauth_parse(&entries, &oauth) < 0)
		return fail_within("--oauth");
	vector_for_each(binding, &oauth.bindings)
		if (!strings_contain(allowed, binding->entry))
			strings_add(allowed, binding->entry);
	return 0;
}

static int add_links(struct task *task)
{
	strings_for_each(link, &given.links) {
		const char *target = text_after(strchrnul(link, '='), "=");
		const char *path = path_clean(pool_copy(link, strcspn(link, "=")));

		if (*link != '/' || !path[1] || text_empty(target))
			return fail("--link: %s: write /PATH=TARGET", link);
		if (task->rootfs || task_is_shown(task, path))
			return fail("--link: %s would lie among the host's files; choose another place",
			            path);
		*vector_push(&task->links) = (struct pair){ path, target };
	}
	return 0;
}

/* A bare name passes the caller's value on, if there is one. */
static int read_variables(struct task *task)
{
	strings_for_each(variable, &given.variables) {
		if (!*variable || *variable == '=')
			return fail("--env: not a variable; write NAME or NAME=value");
		if (strchr(variable, '='))
			strings_add(&task->variables, variable);
		else if (getenv(variable))
			strings_add(&task->variables, pool_printf("%s=%s", variable, getenv(variable)));
	}
	return 0;
}

int task_from_options(const struct globals *globals, const strings *command, struct task *ret)
{
	struct task task = { .command = *command,
		             .review = given.review ?: given.resume,
		             .resume = given.resume,
		             .unset = given.unset };

	if (policy_flags_values("ephemeral.size")->count && !task.review && !given.rootfs)
		return fail("--layer-size: the task has no throwaway layer; add --review or --rootfs");
	if (read_variables(&task) < 0 || choose_workspace(&task) < 0 ||
	    resolve_each(&task, "--read", &given.readable, &task.readable) < 0 ||
	    resolve_each(&task, "--write", &given.writable, &task.writable) < 0 ||
	    (given.rootfs && resolve("--rootfs", given.rootfs, &task.rootfs) < 0) ||
	    task_show_programs(&task, &given.programs) < 0 || add_links(&task) < 0 ||
	    note_secrets(&task) < 0 || note_logins(&task) < 0 || policy_flags_annotate(&task) < 0)
		return -1;
	task.nested = nesting_is_asked(globals, &task);
	if (home_plan(&task, given.home) < 0 || task_guard_own_files(&task) < 0)
		return -1;
	task_reword_messages(&task);
	task.init_program = helper_find(globals->program, "agent-runc-init");
	if (!task.init_program)
		return -1;
	*ret = task;
	return 0;
}
