/* Prepares, finds and executes a process's program. */
#include "runtime/process/program.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/passwd.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/spawn.h"
#include "base/text.h"
#include "runtime/process/identity.h"

/* The last of two variables with one name wins, whereas getenv would find the first. */
static strings without_repeats(const strings *environment)
{
	strings kept = {};

	for (size_t i = 0; i < environment->count; i++) {
		size_t length = strcspn(environment->items[i], "=") + 1, later = i + 1;

		while (later < environment->count &&
		       strncmp(environment->items[i], environment->items[later], length) != 0)
			later++;
		if (later == environment->count)
			strings_add(&kept, environment->items[i]);
	}
	return kept;
}

int program_complete_environment(struct launch *launch)
{
	struct process *process = launch->process;
	const char *home;

	process->env = without_repeats(&process->env);
	if (text_empty(environment_get(&process->env, "HOME"))) {
		if (passwd_home(launch->root_fd, process->user.uid, &home) < 0)
			return -1;
		environment_set(&process->env, "HOME", home ?: "/");
	}
	umask(process->user.umask.set ? process->user.umask.value : launch->umask);
	return 0;
}

static int enter_directory(const struct launch *launch)
{
	cleanup_close int directory =
		rootpath_open(launch->root_fd, launch->process->cwd, O_PATH | O_DIRECTORY);

	if (directory < 0 || fchdir(directory) < 0)
		return fail_errno("process.cwd: chdir to %s", launch->process->cwd);
	return 0;
}

/* Root may enter a directory that the user may not, and on a network file system the other way round. */
int program_enter_directory_as_user(struct launch *launch)
{
	bool entered = enter_directory(launch) == 0;

	if (identity_assume(launch) < 0)
		return -1;
	return entered ? 0 : enter_directory(launch);
}

int program_find(struct launch *launch)
{
	const char *name = *strings_argv(&launch->process->args);
	strings directories = text_split(environment_get(&launch->process->env, "PATH") ?: DEFAULT_PATH, ":");

	if (!name)
		return 0; /* the config has no process */
	if (strchr(name, '/')) {
		int obstacle = program_obstacle(name);

		launch->executable = name;
		return obstacle ? fail_code(obstacle, "exec: \"%s\"", name) : 0;
	}
	strings_for_each(directory, &directories) {
		launch->executable = pool_printf("%s/%s", directory, name);
		if (program_obstacle(launch->executable) == 0)
			return 0;
	}
	return fail("exec: \"%s\": executable file not found in $PATH", name);
}

int program_execute(struct launch *launch)
{
	execve(launch->executable, strings_argv(&launch->process->args), strings_argv(&launch->process->env));
	return fail_errno("exec %s", launch->executable);
}
