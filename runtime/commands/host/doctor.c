/* `doctor`: tries what a sandbox needs, by running small tasks, and prints the fix for what fails. */
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/pool.h"
#include "base/spawn.h"
#include "base/text.h"
#include "hooks/policy/host_file.h"
#include "runtime/commands/commands.h"
#include "runtime/commands/host/engines.h"
#include "runtime/process/label.h"

#define TASK_SECONDS 30

static char *scratch;
static struct host_file host;
static bool runs_tasks;

static int check_host_file(const struct globals *globals)
{
	if (host_file_load(globals->host_file, globals->rootless, &host) < 0)
		return -1;
	error_set(0, "there is none, so the built-in defaults hold");
	return host.path ? 0 : CHECK_UNUSED;
}

static bool sysctl_is(const char *name, const char *value)
{
	struct bytes text;

	return file_read(AT_FDCWD, pool_printf("/proc/sys/%s", name), 64, &text) == 0 &&
	       text_equal(text_trim(text.data), value);
}

/* AppArmor lets the namespace be made, and then refuses what it is for. */
static int check_user_namespaces(const struct globals *globals)
{
	pid_t child = fork();
	bool is_off;
	int status;

	if (child == 0)
		_exit(unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_SLAVE, NULL) < 0
		              ? errno
		              : 0);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return fail_errno("fork");
	if (status == 0)
		return 0;
	is_off = sysctl_is("kernel/unprivileged_userns_clone", "0");
	error_set(WEXITSTATUS(status), "make one");
	if (WEXITSTATUS(status) == ENOSPC)
		error_suffix("raise the sysctl user.max_user_namespaces");
	else if (is_off)
		error_suffix("set the sysctl kernel.unprivileged_userns_clone to 1");
	else if (!label_advise_profile(globals->program))
		error_suffix("if this is a container, its seccomp profile must allow them");
	/* Root needs them only for gVisor and nested sandboxes. */
	return globals->rootless ? -1 : CHECK_UNUSED;
}

/* With a host file and a home of its own, so that no policy of the user's stands in the way. */
static int write_scratch(void)
{
	struct json *file = json_add_object(NULL, NULL);

	json_add_string(json_add_object(file, "audit"), "directory", pool_printf("%s/audit", scratch));
	json_add_string(json_add_object(file, "gvisor"), "runsc", host.runsc);
	if (directory_make(pool_printf("%s/work", scratch), 0700) < 0)
		return -1;
	return json_write_file(AT_FDCWD, pool_printf("%s/policy.json", scratch), file);
}

static int try_task(const struct globals *globals, const char *flag, const char *value)
{
	const char *const words[] = { globals->program,
		                      "--root",
		                      globals->root,
		                      "--policy",
		                      pool_printf("%s/policy.json", scratch),
		                      "task",
		                      "--quiet",
		                      flag,
		                      value,
		                      "true" };
	struct spawn task = { globals->program, .directory = pool_printf("%s/work", scratch),
		              .timeout_seconds = TASK_SECONDS };
	strings environment = {};
	char *cause;

	array_for_each(word, words)
		strings_add(&task.args, *word);
	strings_add(&environment, pool_printf("HOME=%s/home", scratch));
	strings_add(&environment, pool_printf("PATH=%s:/usr/bin:/bin", getenv("PATH") ?: ""));
	strings_add(&environment, pool_printf("XDG_RUNTIME_DIR=%s", getenv("XDG_RUNTIME_DIR") ?: ""));
	task.environment = &environment;
	if (spawn_and_wait(&task) == 0)
		return 0;
	cause = pool_strdup(text_after(strstr(error_text(), "agent-runc: ") ?: "", "agent-runc: ")
	                            ?: error_text());
	*(strstr(cause, DOCTOR_ADVICE) ?: strchr(cause, '\0')) = '\0';
	return fail("%s", cause);
}

/* Any sandbox installs the rules that need tproxy. */
static int check_sandbox(const struct globals *globals)
{
	runs_tasks = write_scratch() == 0 && try_task(globals, "--allow", "example.com") == 0;
	return runs_tasks ? 0 : -1;
}

static int try_feature(const struct globals *globals, const char *flag, const char *value)
{
	if (runs_tasks)
		return try_task(globals, flag, value);
	error_set(0, "not tried, since no sandbox starts");
	return CHECK_UNUSED;
}

static int check_limits(const struct globals *globals)
{
	return try_feature(globals, "--memory", "64M") ?: try_feature(globals, "--cpus", "1");
}

static int check_layers(const struct globals *globals)
{
	return try_feature(globals, "--review", pool_printf("%s/review.tar", scratch));
}

static int check_gvisor(const struct globals *globals)
{
	bool is_wanted = host.runsc || host.ceiling.gvisor;
	int result = try_feature(globals, "--isolation", "gvisor");

	return result < 0 && !is_wanted && strstr(error_text(), "not on PATH") ? CHECK_UNUSED : result;
}

static const struct {
	const char *name;
	int (*run)(const struct globals *globals);
} checks[] = {
	{ "host file", check_host_file },
	{ "user namespaces", check_user_namespaces },
	{ "a sandbox, with tproxy", check_sandbox },
	{ "limits, with cgroups", check_limits },
	{ "layers, with overlayfs", check_layers },
	{ "gVisor", check_gvisor },
	{ "Podman", check_podman },
	{ "Docker", check_docker },
	{ "containerd", check_containerd },
};

static int doctor(const struct globals *globals, const strings *operands)
{
	int status = EXIT_SUCCESS;

	scratch = pool_printf("%s/agent-runc-doctor.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(scratch))
		return fail_errno("create %s", scratch);
	array_for_each(check, checks) {
		int result = check->run(globals);

		if (result == 0)
			printf("ok      %s\n", check->name);
		else
			printf("%-7s %s: %s\n", result < 0 ? "FAILED" : "unused", check->name,
			       text_escape(error_text()));
		fflush(stdout);
		if (result < 0)
			status = EXIT_FAILURE;
	}
	return directory_remove(AT_FDCWD, scratch) < 0 ? -1 : status;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Try what a sandbox needs on this host, and print the fix for what fails",
	.example = "doctor",
	.run = doctor,
};
