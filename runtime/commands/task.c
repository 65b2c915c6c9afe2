/* `task`: makes a temporary bundle from flags, and runs it. */
#include "runtime/commands/task.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/protect/notice.h"
#include "hooks/protect/protect.h"
#include "runtime/commands/commands.h"
#include "runtime/container/bundle.h"
#include "runtime/container/run.h"
#include "runtime/prompt/prompt.h"
#include "runtime/task/files/project.h"
#include "runtime/task/files/sources.h"
#include "runtime/task/guard.h"
#include "runtime/task/home/home.h"
#include "runtime/task/home/login.h"
#include "runtime/task/missing.h"
#include "runtime/task/secrets/runner.h"
#include "spec/detect/secret_name.h"
#include "spec/detect/token.h"

static const char *name;
static bool quiet, dry_run;
static strings secrets_from;
static secret_commands commands;
static struct launch_options launch = { .like_command = true };

const struct cli_option task_command_options[] = {
	{ .more = task_cli_options },
	{ "secret-from", 0, "NAME=COMMAND",
	  "run COMMAND on the host, outside the sandbox, for a secret's value", .list = &secrets_from },
	{ "name", 0, "ID", "the container's id (default: task- and six random characters)", .text = &name },
	{ "preserve-fds", 0, "N", "pass on N more descriptors after stdio, as they are",
	  .text = &launch.preserve_fds },
	{ "dry-run", 0, NULL, "print the flags and where each comes from, and run nothing",
	  .flag = &dry_run },
	{ "quiet", 'q', NULL, "do not say at the end what was refused or scrubbed", .flag = &quiet },
	{},
};

static int check_secrets(struct task *task)
{
	if (secret_commands_plan(task, &secrets_from, &commands) < 0)
		return -1;
	strings_for_each(secret, &task->secret_names)
		if (*secret != '/' && !getenv(secret) && !environment_get(&task->variables, secret))
			return fail("--secret: the variable %s is not set; export it first", secret);
	return 0;
}

/* An ordinary user gets a cgroup only from their service manager. */
static bool needs_user_manager(const struct globals *globals, const struct task *task)
{
	static const char *const keys[] = { "limits.memory", "limits.cpus", "limits.pids" };
	bool limited = false;

	array_for_each(key, keys)
		limited |= json_get(task->annotations, pool_printf(POLICY_PREFIX "%s", *key)) != NULL;
	return limited && globals->rootless &&
	       access(pool_printf("%s/systemd/private", getenv("XDG_RUNTIME_DIR") ?: ""), F_OK) == 0;
}

static int prepare_start(const struct container *container, void *data)
{
	struct guard *guard = data;

	if (guard->review && (review_hold(guard->review, container) < 0 || guard_share_review(guard) < 0))
		return -1;
	return runners_start(&commands, container->directory);
}

static int save_review(const struct container *container, void *data)
{
	struct guard *guard = data;

	return guard->review ? review_save(guard->review, container) : 0;
}

/* Not a command that never ran, or a signal. Git fails with 128. */
static bool is_own_failure(int status)
{
	return (status > 0 && status < STATUS_TIMED_OUT) || status == 128;
}

/* Some recipes prepare their agent in a script. */
static const char *name_of_command(const struct task *task)
{
	return task->agent && text_equal(task->command.items[0], "/bin/sh") ? task->agent
	                                                                    : task->command.items[0];
}

/* The config holds the secrets, so it is never written to the bundle. */
static int run_guarded(struct guard *guard)
{
	const struct task *task = guard->task;
	const struct run_options run = {
		.created = prepare_start, .started = prompt_attend, .ended = save_review, .data = guard
	};
	struct globals globals = *guard->globals;
	const char *id = guard->id, *bundle = guard->bundle;
	strings environment = task_environment(true);
	struct json *document =
		task_config(task, "rootfs", &environment,
	                    isatty(STDIN_FILENO) || isatty(STDOUT_FILENO) || isatty(STDERR_FILENO));
	struct container container;
	struct protection *watched;
	int status;
	struct config *config = bundle_check(document, bundle);

	globals.systemd_cgroup |= needs_user_manager(&globals, task);
	if (!config || container_init(&globals, id, &container) < 0 ||
	    (!task->rootfs && task_write_skeleton(task, config->root.path) < 0) ||
	    home_prepare(task, config->root.path) < 0)
		return -1;
	container.hooks.kept_home = task->kept_home;
	container.hooks.trust_record = trust_record();
	container.hooks.logins = home_logins_path(task);
	container.hooks.ends_with_caller = true;
	container_mark_as_task(&container, task->workspace, name_of_command(task));
	container.hooks.layer_filler = task->resume ? &guard->review->filler : NULL;
	watched = quiet || guard->review ? NULL : notice_begin(task->workspace, trust_record());
	status = container_run(&container, config, &launch, &run);
	runners_stop();
	if (status < 0)
		return -1;
	if (!quiet && guard->review && is_own_failure(status) && !container_timed_out(&container))
		review_print_limits(guard->review);
	if (!quiet)
		task_print_summary(&globals, id);
	if (watched && !protect_is_on(container.hooks.policy))
		notice_print(watched);
	return guard->review && guard->review->misplaced ? EXIT_FAILURE : status;
}

/* Not mkdtemp, since the guard must know the bundle's name before there is a bundle to leave behind. */
static const char *random_tag(void)
{
	static const char characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
	unsigned char bytes[6];

	if (getrandom(bytes, sizeof(bytes), 0) != sizeof(bytes))
		return NULL;
	array_for_each(byte, bytes)
		*byte = characters[*byte % strlen(characters)];
	return pool_copy(bytes, sizeof(bytes));
}

static int run_in_bundle(struct guard *guard)
{
	const char *cause;
	int status;

	if (container_make_root(guard->globals) < 0)
		return -1;
	if (mkdir(guard->bundle, 0700) < 0)
		return fail_errno("create %s", guard->bundle);
	status = run_guarded(guard);
	cause = pool_strdup(error_text());
	if (directory_remove(AT_FDCWD, guard->bundle) < 0)
		log_warning("%s", error_text());
	return status < 0 ? fail("%s", cause) : status;
}

/* The output is likely to be pasted into a bug report. */
static const char *without_secret(const struct task *task, struct setting setting)
{
	const char *variable = pool_copy(setting.value, strcspn(setting.value, "="));

	if (text_equal(setting.option->name, "env") && strchr(setting.value, '=') &&
	    (name_meaning(variable) >= NAME_LIKELY_SECRET || strings_contain(&task->secret_names, variable)))
		setting.value = pool_printf("%s=...", variable);
	else
		setting.value = text_without_url_passwords(setting.value);
	return setting_as_flag(&setting);
}

static int print_plan(const struct task *task, const settings *list)
{
	strings words = {};

	vector_for_each(setting, list)
		if (setting->option->flag != &dry_run)
			printf("%-48s # %s%s\n", without_secret(task, *setting), text_escape(setting->source),
			       setting->node ? pool_printf(":%u", setting->node->line) : "");
	strings_for_each(word, &task->command)
		strings_add(&words, text_quote_for_pasting(word));
	printf("-- %-45s # in %s\n", strings_join(&words, " "), text_escape(task->directory));
	return 0;
}

int task_run(const struct globals *globals, const char *agent, const strings *operands)
{
	settings list;
	const char *tag = random_tag();
	struct task task;
	struct review review;
	struct guard guard = { globals, &task };
	int status;

	if (!tag)
		return fail_errno("choose the task's id");
	if (task_from_sources(globals, task_command_options, agent, operands, &task, &list) < 0 ||
	    check_secrets(&task) < 0 || (task.review && review_prepare(&task, tag, &review) < 0))
		return -1;
	if (dry_run)
		return print_plan(&task, &list);
	guard.id = name ?: pool_printf("task-%s", tag);
	/* No sandbox sees the state root, and it is usually in memory. */
	guard.bundle = pool_printf("%s/" TASK_BUNDLE_PREFIX "%s", globals->root, tag);
	guard.review = task.review ? &review : NULL;
	task_warn_of_namesakes(&task);
	if (guard_start(&guard) < 0)
		return -1;
	status = run_in_bundle(&guard);
	guard_dismiss(&guard);
	if (status >= 0 && !quiet)
		task_print_missing(&task, status);
	return status;
}

static int run_task(const struct globals *globals, const strings *operands)
{
	return task_run(globals, NULL, operands);
}

const struct command task_command = {
	.name = "task",
	.operands = "[--] COMMAND [ARGUMENT...]",
	.summary = "Run one command in a fresh sandbox, with the host's programs and the current directory",
	.example = "task --allow @pypi --secret GITHUB_TOKEN@github.com --time 10m -- make test",
	.options = task_command_options,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.options_first = true,
	.enters_container = true,
	.run = run_task,
};
