/* Makes the pipes of a process that runs in the foreground, and takes its terminal. */
#include "runtime/process/foreground.h"

#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/pidfd.h"
#include "base/rootpath.h"
#include "runtime/process/service.h"

void foreground_init(struct foreground *foreground)
{
	*foreground = (struct foreground){
		.signals = -1,
		.readiness = -1,
		.our_ends = { -1, -1, -1 },
		.child_ends = { -1, -1, -1 },
		.on_terminal = { true, true, true },
		.console = { STDIN_FILENO, STDOUT_FILENO, .master = -1, .wanted = true },
		.job = { -1, -1 },
		.status = -1,
	};
	array_for_each(relay, foreground->relays)
		relay->from = -1;
}

int foreground_hold_signals(struct foreground *foreground)
{
	sigset_t signals;

	if (foreground->signals >= 0)
		return 0;
	/* Job control still stops us when we touch the terminal from the background. */
	sigfillset(&signals);
	sigdelset(&signals, SIGTTIN);
	sigdelset(&signals, SIGTTOU);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	foreground->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return foreground->signals < 0 ? fail_errno("watch signals") : 0;
}

/* Through /proc/self/fd a container could reopen a host file or terminal with more rights. */
static bool is_safe_to_inherit(int stream)
{
	struct stat status;

	return fd_is_null_device(stream) || (fstat(stream, &status) == 0 && S_ISSOCK(status.st_mode));
}

static int make_pipe(struct foreground *foreground, int stream)
{
	struct relay *relay = &foreground->relays[stream];
	int ends[2], ours = stream == STDIN_FILENO;

	/* One pipe for both keeps output and errors in order. */
	if (stream == STDERR_FILENO && foreground->child_ends[STDOUT_FILENO] >= 0 &&
	    fd_same_file(STDOUT_FILENO, STDERR_FILENO) > 0) {
		foreground->child_ends[stream] =
			fcntl(foreground->child_ends[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
		return foreground->child_ends[stream] < 0 ? fail_errno("share a pipe") : 0;
	}
	if (pipe2(ends, O_CLOEXEC) < 0 || fcntl(ends[ours], F_SETFL, O_NONBLOCK) < 0)
		return fail_errno("create a pipe");
	foreground->our_ends[stream] = ends[ours];
	foreground->child_ends[stream] = ends[!ours];
	relay->from = stream == STDIN_FILENO ? stream : ends[ours];
	relay->to = stream == STDIN_FILENO ? ends[ours] : stream;
	return stream == STDIN_FILENO ? relay_lend(relay) : 0;
}

int foreground_prepare(struct foreground *foreground, bool terminal)
{
	/* A task keeps its redirections. Any other process has all three streams on its terminal. */
	if (terminal && foreground->job.our_end >= 0)
		console_find(&foreground->console, foreground->on_terminal);
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (!(terminal && foreground->on_terminal[stream]) && !is_safe_to_inherit(stream) &&
		    make_pipe(foreground, stream) < 0)
			return -1;
	return foreground_hold_signals(foreground);
}

void foreground_close_child_ends(struct foreground *foreground)
{
	array_for_each(fd, foreground->child_ends)
		close_fd(fd);
	close_fd(&foreground->job.child_end);
}

int foreground_child_end(const struct foreground *foreground, int stream)
{
	return foreground->child_ends[stream] >= 0 ? foreground->child_ends[stream] : stream;
}

int foreground_take_terminal(struct foreground *foreground, int master, bool copy_size)
{
	struct console *console = &foreground->console;

	master = fcntl(master, F_DUPFD_CLOEXEC, 0);
	if (master < 0 || fcntl(master, F_SETFL, O_NONBLOCK) < 0)
		return fail_errno("take the terminal");
	foreground->relays[RELAY_KEYBOARD] = (struct relay){ console->keyboard, master };
	foreground->relays[RELAY_SCREEN] = (struct relay){ master, console->screen };
	console_attach(console, master, foreground->job.our_end >= 0);
	if (copy_size)
		console_copy_size(console);
	job_assign_terminal(&foreground->job, console_hold(console));
	return 0;
}

void foreground_add_overlay(struct foreground *foreground, const struct overlay *overlay)
{
	foreground->overlay = overlay;
	foreground->relays[RELAY_SCREEN].tap = overlay->note_output;
	foreground->relays[RELAY_KEYBOARD].tap = overlay->note_keys;
}
