/* Spawns helper programs, and keeps track of each through a pid file. */
#include "hooks/ipc/helper.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/decode.h"
#include "base/pidfd.h"
#include "base/pool.h"
#include "base/text.h"

#define FIRST_FD 3

struct pid_file_content {
	int32_t pid;
	uint64_t start_time;
};

static const struct schema pid_file_schema = {
	sizeof(struct pid_file_content),
	(const struct field[]){
		FIELD("pid", struct pid_file_content, pid, .required = true),
		FIELD("start_time", struct pid_file_content, start_time, .required = true),
		{},
	},
};

const char *helper_find(const char *program, const char *name)
{
	const char *beside = pool_copy(program, strrchr(program, '/') - program);
	const char *directories[] = { beside, pool_printf("%s/../libexec/agent-runc", beside),
		                      PKGLIBEXECDIR };

	array_for_each(directory, directories) {
		const char *path = pool_printf("%s/%s", *directory, name);

		if (faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0)
			return path;
	}
	error_set(
		0,
		"a sandbox needs the program %s, which is neither in %s nor beside %s; install agent-runc again",
		name, PKGLIBEXECDIR, program);
	return NULL;
}

/* Returns an errno value. The descriptors move twice, so that none lands on one that has yet to move. */
static int plan_descriptors(posix_spawn_file_actions_t *actions, const int *fds, int count)
{
	int spare = FIRST_FD + count, code = 0;

	for (int i = 0; i < count; i++)
		if (fds[i] >= spare)
			spare = fds[i] + 1;
	for (int i = 0; i < count && !code; i++)
		if (fds[i] >= 0)
			code = posix_spawn_file_actions_adddup2(actions, fds[i], spare + i);
	for (int i = 0; i < count && !code; i++)
		code = fds[i] < 0 ? posix_spawn_file_actions_addclose(actions, FIRST_FD + i)
		                  : posix_spawn_file_actions_adddup2(actions, spare + i, FIRST_FD + i);
	code = code ?: posix_spawn_file_actions_addclosefrom_np(actions, FIRST_FD + count);
	code = code ?: posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
	code = code ?: posix_spawn_file_actions_adddup2(actions, STDIN_FILENO, STDOUT_FILENO);
	return code ?: posix_spawn_file_actions_adddup2(actions, STDIN_FILENO, STDERR_FILENO);
}

static pid_t spawn(const char *path, const char *file, const int *fds, size_t count)
{
	char *const arguments[] = { (char *)path, NULL }, *const environment[] = { NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all, none;
	pid_t pid = -1;
	int code;

	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes,
	                         POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	code = plan_descriptors(&actions, fds, count);
	code = code ?: posix_spawn_file_actions_addchdir_np(&actions, "/");
	if (!code)
		code = posix_spawn(&pid, file ?: path, &actions, &attributes, arguments, environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code ? fail_code(code, "start %s", path) : pid;
}

static int write_pid_file(int directory, const char *name, pid_t pid)
{
	struct json *document = json_add_object(NULL, NULL);
	uint64_t start_time;

	if (process_start_time(pid, &start_time) < 0)
		return -1;
	json_add_signed(document, "pid", pid);
	json_add_unsigned(document, "start_time", start_time);
	return json_write_file(directory, name, document);
}

int helper_start(const char *path, const char *file, const int *fds, size_t count, int state_fd,
                 const char *pid_file)
{
	pid_t pid = spawn(path, file, fds, count);
	cleanup_close int pidfd = -1;

	if (pid < 0)
		return -1;
	pidfd = pidfd_open(pid, 0);
	if (pidfd < 0)
		error_set(errno, "watch %s", path);
	else if (write_pid_file(state_fd, pid_file, pid) == 0)
		return take_fd(&pidfd);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	return -1;
}

int helper_open_with_pid(int directory, const char *pid_file, pid_t *ret_pid)
{
	struct pid_file_content process = {};
	struct json *document;

	if (json_read_file(directory, pid_file, &document) < 0)
		return -1;
	if (decode(document, &pid_file_schema, &process) < 0)
		return fail_within("%s", pid_file);
	*ret_pid = process.pid;
	return pidfd_open_checked(process.pid, process.start_time);
}

int helper_open(int directory, const char *pid_file)
{
	pid_t pid;

	return helper_open_with_pid(directory, pid_file, &pid);
}

int helper_end(int directory, const char *pid_file, int grace_ms)
{
	cleanup_close int pidfd = helper_open(directory, pid_file);
	siginfo_t status;

	/* With a damaged pid file, we rely on the helper's own exit rather than block `delete` for good. */
	if (pidfd < 0)
		return 0;
	if (pidfd_wait(pidfd, grace_ms) <= 0 && (pidfd_kill(pidfd, SIGKILL) < 0 || pidfd_wait(pidfd, -1) < 0))
		return fail_within("%s", pid_file);
	/* It is our child in `run`, and when `create` fails. */
	waitid(P_PIDFD, pidfd, &status, WEXITED | WNOHANG);
	return 0;
}
