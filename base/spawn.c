/* Runs a program with its input and a time limit, and collects its output. */
#include "base/spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/file.h"
#include "base/pidfd.h"
#include "base/pool.h"
#include "base/text.h"

#define OUTPUT_MAX (1 << 20)

int program_obstacle(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) < 0)
		return errno;
	return S_ISREG(status.st_mode) ? 0 : EACCES;
}

strings programs_named(const char *name, const char *search_path)
{
	strings directories = text_split(search_path, ":"), found = {};

	strings_for_each(directory, &directories) {
		const char *path = pool_printf("%s/%s", directory, name);

		if (*directory == '/' && !program_obstacle(path))
			strings_add(&found, path);
	}
	return found;
}

void signals_reset(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static void __attribute__((noreturn))
execute(const struct spawn *spawn, const char *path, int input, int result, int output)
{
	char *const *environment = spawn->environment ? strings_argv(spawn->environment) : environ;

	signals_reset();
	setpgid(0, 0);
	if (dup2(input, STDIN_FILENO) >= 0 && dup2(result, STDOUT_FILENO) >= 0 &&
	    dup2(output, STDERR_FILENO) >= 0 && (!spawn->directory || chdir(spawn->directory) == 0)) {
		close_range(STDERR_FILENO + 1, ~0U, 0);
		execvpe(path, strings_argv(&spawn->args), environment);
	}
	error_set(errno, "execute it");
	dprintf(STDERR_FILENO, "%s", error_text());
	_exit(127);
}

static const char *last_words(int output)
{
	char text[400] = "";
	off_t size = lseek(output, 0, SEEK_END);

	if (pread(output, text, sizeof(text) - 1, MAX(0, size - (off_t)sizeof(text) + 1)) <= 0)
		return "no output";
	return text_trim(text);
}

/* Files rather than pipes: a program that never reads, or leaves a daemon that writes, blocks nobody. */
int spawn_and_wait(const struct spawn *spawn)
{
	const char *path = spawn->path ?: spawn->args.items[0], *text = spawn->input ?: "";
	cleanup_close int input = memory_file("input", text, strlen(text));
	cleanup_close int output = memory_file("output", "", 0), pidfd = -1;
	cleanup_close int result = spawn->output ? memory_file("result", "", 0) : -1;
	bool in_time;
	int status;
	pid_t pid;

	if (input < 0 || output < 0 || (spawn->output && result < 0))
		return -1;
	pid = fork();
	if (pid == 0)
		execute(spawn, path, input, spawn->output ? result : output, output);
	if (pid < 0)
		return fail_errno("start %s", path);
	if ((pidfd = pidfd_open(pid, 0)) < 0) {
		error_set(errno, "watch %s", path);
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
		return -1;
	}

	in_time = pidfd_wait(pidfd, spawn->timeout_seconds ? (int)spawn->timeout_seconds * 1000 : -1) > 0;
	if (!in_time) {
		kill(-pid, SIGKILL);
		pidfd_kill(pidfd, SIGKILL);
	}
	status = pidfd_reap(pidfd);
	if (!in_time)
		return fail("%s timed out: it ran past its timeout of %u s", path, spawn->timeout_seconds);
	if (status > 0)
		return fail("%s ended with exit status %d: %s", path, status, last_words(output));
	if (status < 0 || !spawn->output)
		return status;
	lseek(result, 0, SEEK_SET);
	return fd_read_all(result, OUTPUT_MAX, spawn->output) < 0 ? fail_within("the output of %s", path) : 0;
}
