/* Keeps the task's time limit, kills the task, and records why. */
#include "hooks/supervisor/workload.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/timerfd.h>

#include "base/cleanup.h"
#include "base/decode.h"
#include "base/pidfd.h"
#include "base/pool.h"
#include "base/spawn.h"
#include "base/text.h"
#include "hooks/ipc/supervisor_protocol.h"

#define KILL_COMMAND_SECONDS 2

static const struct schema supervisor_config_schema = {
	sizeof(struct workload),
	(const struct field[]){
		FIELD("id", struct workload, id, .required = true),
		FIELD("state_root", struct workload, state_root, .required = true),
		FIELD("program", struct workload, program, .required = true),
		FIELD("time_limit", struct workload, time_limit),
		FIELD("time_limit_ms", struct workload, time_limit_ms),
		FIELD("grace_ms", struct workload, grace_ms),
		FIELD("owns_pid_namespace", struct workload, owns_pid_namespace),
		FIELD("owner_pid", struct workload, owner_pid),
		{},
	},
};

int workload_init(struct workload *workload)
{
	cleanup_close int supervisor_config_fd = SUPERVISOR_FD_CONFIG;
	struct json *supervisor_config;

	*workload = (struct workload){ .timer = -1, .owner = -1, .guard = -1 };
	for (int i = 0; i < 2; i++)
		workload->witnesses[i] = fcntl(SUPERVISOR_FD_TERMINATION_LOG + i, F_SETFD, FD_CLOEXEC) < 0
		                                 ? -1
		                                 : SUPERVISOR_FD_TERMINATION_LOG + i;
	if (json_read_fd(supervisor_config_fd, &supervisor_config) < 0 ||
	    decode(supervisor_config, &supervisor_config_schema, workload) < 0)
		return -1;
	workload->record = (struct audit_record){ SUPERVISOR_FD_AUDIT, workload->id };
	record_settings_read(SUPERVISOR_FD_STATE, &workload->record.settings);
	/* The pid is still the caller's if it goes on to finish `create` with us. */
	if (workload->owner_pid && (workload->owner = pidfd_open(workload->owner_pid, 0)) < 0)
		return fail_errno("watch the caller");
	return 0;
}

/* Only the runtime knows the cgroups, and with them a frozen container's processes and those beside init. */
static void signal_all(const struct workload *workload, const char *name)
{
	const char *const words[] = { workload->program, "--root", workload->state_root, "kill",
		                      "--all",           "--",     workload->id,         name };
	struct spawn command = { .path = workload->program, .timeout_seconds = KILL_COMMAND_SECONDS };

	array_for_each(word, words)
		strings_add(&command.args, *word);
	if (spawn_and_wait(&command) < 0)
		pidfd_kill(SUPERVISOR_FD_INIT, text_equal(name, "KILL") ? SIGKILL : SIGTERM);
}

/* Comes before the signal, so that whoever sees the task end finds the reason. A failed write is ignored. */
static void give_reason(struct workload *workload, const char *reason)
{
	const char *line = pool_printf("%s\n", reason);

	if (workload->end_reason)
		return;
	workload->end_reason = pool_strdup(reason);
	file_replace(SUPERVISOR_FD_STATE, END_REASON_FILE, line, strlen(line), 0600);
	line = pool_printf("agent-runc: the container was ended: %s", line);
	array_for_each(fd, workload->witnesses)
		if (*fd >= 0 && poll(&(struct pollfd){ *fd, POLLOUT }, 1, 0) > 0)
			(void)!write(*fd, line, strlen(line));
}

void workload_kill(struct workload *workload, const char *reason)
{
	give_reason(workload, reason);
	signal_all(workload, "KILL");
}

/* A task whose supervisor was killed is still confined, but nobody would keep its time. */
static int start_guard(struct workload *workload)
{
	cleanup_close int supervisor = pidfd_open(getpid(), 0);
	const int keep[] = { supervisor, SUPERVISOR_FD_INIT, SUPERVISOR_FD_STATE, SUPERVISOR_FD_AUDIT };
	pid_t pid = supervisor < 0 ? -1 : fork();

	if (pid == 0) {
		close_all_except(STDERR_FILENO + 1, keep, ARRAY_SIZE(keep));
		workload->witnesses[0] = workload->witnesses[1] = -1;
		pidfd_wait(supervisor, -1);
		if (pidfd_wait(SUPERVISOR_FD_INIT, 0) == 0) {
			workload_kill(workload,
			              "its supervisor was killed, so nothing would enforce its time limit");
			workload_finish(workload);
		}
		_exit(EXIT_SUCCESS);
	}
	workload->guard = pid < 0 ? -1 : pidfd_open(pid, 0);
	return workload->guard < 0 ? fail_errno("start the supervisor's guard") : 0;
}

static int set_timer(const struct workload *workload, uint64_t milliseconds)
{
	const struct itimerspec once = { .it_value = { (time_t)(milliseconds / 1000),
		                                       (long)(milliseconds % 1000) * 1000000 } };

	return timerfd_settime(workload->timer, 0, &once, NULL) < 0 ? fail_errno("set the time limit") : 0;
}

int workload_start_clock(struct workload *workload)
{
	if (!workload->time_limit_ms || workload->timer >= 0)
		return 0;
	/* This clock goes on while the machine is suspended. */
	if ((workload->timer = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC)) < 0)
		return fail_errno("set the time limit");
	return set_timer(workload, workload->time_limit_ms) < 0 ? -1 : start_guard(workload);
}

void workload_expire(struct workload *workload)
{
	struct json *entry = audit_record_entry(&workload->record, "limit");

	if (workload->end_reason) {
		close_fd(&workload->timer);
		signal_all(workload, "KILL");
		return;
	}
	set_timer(workload, workload->grace_ms);
	give_reason(workload, pool_printf(END_REASON_TIME " of %s (limits.time)", workload->time_limit));
	json_add_string(entry, "limit", "time");
	json_add_string(entry, "reason", workload->end_reason);
	audit_record_write(&workload->record, entry);
	signal_all(workload, workload->grace_ms ? "TERM" : "KILL");
}

void workload_finish(struct workload *workload)
{
	struct json *entry = audit_record_entry(&workload->record, "stop");

	/* Without a pid namespace other processes outlive init, and nobody would supervise them. */
	if (!workload->owns_pid_namespace)
		signal_all(workload, "KILL");
	if (workload->guard >= 0 && pidfd_kill(workload->guard, SIGKILL) == 0)
		pidfd_reap(workload->guard);
	json_add_string(entry, "reason", workload->end_reason);
	/* A `create` that fails leaves no record. */
	if (lseek(workload->record.fd, 0, SEEK_END) > 0)
		audit_record_write(&workload->record, entry);
}
