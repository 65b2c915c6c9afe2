/* Relays stdio and signals between the caller and a container's process, and stops when that does. */
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/log.h"
#include "base/pidfd.h"
#include "runtime/launcher/signal.h"
#include "runtime/process/foreground.h"
#include "runtime/process/refusals.h"
#include "runtime/process/service.h"

enum {
	SIGNALS = RELAYS,
	READINESS,
	REPORTS,
	REFUSALS,
	OVERLAY,
	WATCHES = OVERLAY + OVERLAY_WATCHES
};

/* No signal tells a running job that it has come to the foreground. */
#define TERMINAL_CHECK_MS 200
/* In steps of a relay: more than a terminal holds. */
#define SCREEN_FLUSH_MAX 256

static void uncover(struct foreground *foreground)
{
	if (foreground->covered)
		foreground->overlay->withdraw();
	foreground->covered = false;
}

void foreground_finish(struct foreground *foreground)
{
	uncover(foreground);
	console_release(&foreground->console);
}

static void hang_up(struct foreground *foreground)
{
	relay_end(&foreground->relays[RELAY_KEYBOARD]);
	relay_end(&foreground->relays[RELAY_SCREEN]);
	close_fd(&foreground->console.master);
}

/* Whoever is at the other end of the caller's pipe may be waiting for the command to close it. */
static void let_go_of(int stream)
{
	cleanup_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	dup2(null, stream);
}

/* Closing our end passes the news on: end of input, or a broken pipe. A terminal takes a character for it. */
static void end_relay(struct foreground *foreground, int index)
{
	struct relay *relay = &foreground->relays[index];
	struct termios settings;

	relay_end(relay);
	if (index <= STDOUT_FILENO && foreground->job.our_end >= 0 && foreground->status < 0)
		let_go_of(index);
	if (index < RELAY_KEYBOARD)
		close_fd(&foreground->our_ends[index]);
	else if (index == RELAY_SCREEN && relay->write_error)
		hang_up(foreground);
	else if (index == RELAY_KEYBOARD && foreground->status < 0 && tcgetattr(relay->to, &settings) == 0)
		(void)!write(relay->to, &settings.c_cc[VEOF], 1);
}

static void note_keys(const struct foreground *foreground)
{
	const struct relay *keys = &foreground->relays[RELAY_KEYBOARD];
	const struct console *console = &foreground->console;

	if (console->changed && memchr(keys->buffer, console->saved.c_cc[VINTR], keys->end))
		job_note_key(SIGINT);
	if (console->changed && memchr(keys->buffer, console->saved.c_cc[VQUIT], keys->end))
		job_note_key(SIGQUIT);
}

static void resume(struct foreground *foreground)
{
	job_assign_terminal(&foreground->job, console_hold(&foreground->console));
	pidfd_kill(foreground->pidfd, SIGCONT);
}

/* The process's last words go to the screen before the shell's prompt. */
static bool suspend(struct foreground *foreground, int signal, bool with_group)
{
	struct relay *screen = &foreground->relays[RELAY_SCREEN];
	bool stopped;

	uncover(foreground);
	for (int step = 0; step < SCREEN_FLUSH_MAX && isatty(screen->to) && screen->from >= 0; step++)
		if (!relay_advance(screen, true))
			break;
	console_release(&foreground->console);
	stopped = job_stop(&foreground->job, signal, with_group);
	console_copy_size(&foreground->console);
	return stopped;
}

/* The rest of our group stops with us only where the terminal would have stopped it. */
static void follow_stop(struct foreground *foreground, int signal)
{
	struct console *console = &foreground->console;

	if ((signal == SIGTTIN || signal == SIGTTOU) && console->master >= 0 && !console->held) {
		console->wanted = true;
		if (!console_in_background(console->keyboard))
			resume(foreground);
		else if (!suspend(foreground, signal, true))
			hang_up(foreground);
		return;
	}
	/* No shell is there to continue the group that leads a session, and SIGSTOP alone would stop it. */
	if (console->changed && getpgrp() == getsid(0))
		signal = SIGTSTP;
	if (!suspend(foreground, signal, console->changed))
		resume(foreground);
}

static void signal_session(const struct foreground *foreground, int signal)
{
	if (foreground->has_guest)
		launcher_signal(foreground->pidfd, signal, false);
	else
		kill(-foreground->pid, signal);
}

/* Without agent-runc-init the process leads a session, whose group the kernel stops for SIGSTOP alone. */
static void stop_with_process(struct foreground *foreground)
{
	bool stopped;

	signal_session(foreground, SIGSTOP);
	stopped = suspend(foreground, SIGTSTP, false);
	signal_session(foreground, SIGCONT);
	if (stopped)
		return;
	console_hold(&foreground->console);
	pidfd_kill(foreground->pidfd, SIGTSTP);
}

/* As a subreaper we inherit orphans too. */
static void reap(struct foreground *foreground)
{
	siginfo_t child = {};

	for (; waitid(P_ALL, 0, &child, WEXITED | WSTOPPED | WNOHANG) == 0 && child.si_pid;
	     child.si_pid = 0) {
		if (child.si_pid != foreground->pid)
			continue;
		if (child.si_code != CLD_STOPPED) {
			foreground->status =
				child.si_code == CLD_EXITED ? child.si_status : 128 + child.si_status;
		} else if (foreground->console.changed) {
			/* With the terminal raw, no key could end the wait. */
			suspend(foreground, SIGTSTP, true);
			console_hold(&foreground->console);
			kill(-foreground->pid, SIGCONT);
		}
	}
}

/*
 * A task inherits what the caller ignores. Any other process starts with the default actions, so we spare it
 * what nohup and a shell's & are meant to keep away.
 */
static bool is_ignored(const struct foreground *foreground, const struct signalfd_siginfo *signal)
{
	return foreground->job.our_end < 0 && job_caller_ignores((int)signal->ssi_signo) &&
	       (signal->ssi_signo == SIGHUP || signal->ssi_code == SI_KERNEL);
}

/* False if a signal came for a process that has ended: the caller then no longer wants its output. */
static bool handle_signals(struct foreground *foreground)
{
	struct signalfd_siginfo signal;

	while (read(foreground->signals, &signal, sizeof(signal)) > 0) {
		int number = (int)signal.ssi_signo;

		if (number == SIGTSTP || number == SIGCONT)
			uncover(foreground);
		if (number == SIGCHLD)
			reap(foreground);
		else if (number == SIGPIPE || is_ignored(foreground, &signal))
			continue;
		else if (number == SIGWINCH && foreground->console.master >= 0)
			console_copy_size(&foreground->console);
		else if (foreground->status >= 0 && (number == SIGTERM || number == SIGINT))
			return false;
		else if (foreground->status >= 0 && number == SIGTSTP)
			suspend(foreground, SIGTSTP, false);
		else if (number == SIGTSTP && foreground->job.our_end < 0)
			stop_with_process(foreground);
		else if (number == SIGCONT)
			resume(foreground);
		else
			pidfd_kill(foreground->pidfd, number);
	}
	return true;
}

/* A command that polls for its input never stops for it. Input that nobody else has read is taken to be its.
 */
static void check_terminal(struct foreground *foreground, bool idle)
{
	struct console *console = &foreground->console;

	if (console->master < 0 || console->held || foreground->covered ||
	    console_in_background(console->keyboard))
		return;
	if (idle && foreground->on_terminal[STDIN_FILENO] &&
	    poll(&(struct pollfd){ console->keyboard, POLLIN }, 1, 0) > 0)
		console->wanted = true;
	if (console->wanted && foreground->job.our_end >= 0)
		resume(foreground);
	else
		console_hold(console);
}

/* Reading a terminal from the background would stop us, although the process may want no input. */
static bool must_leave_input(const struct foreground *foreground, int index)
{
	const struct relay *relay = &foreground->relays[index];

	if (relay->from < 0 || relay->kind != RELAY_COPIES || relay_holds_data(relay))
		return false;
	if (index == RELAY_KEYBOARD)
		return !foreground->console.held;
	return index == STDIN_FILENO && console_in_background(relay->from);
}

/* False once the process has ended and its output is delivered. */
static bool watch_relays(struct foreground *foreground, struct pollfd *watches, int *ret_timeout)
{
	bool ended = foreground->status >= 0, busy = !ended;

	*ret_timeout = -1;
	if (ended)
		uncover(foreground);
	for (int index = 0; index < RELAYS; index++) {
		struct relay *relay = &foreground->relays[index];
		bool is_input = index == STDIN_FILENO || index == RELAY_KEYBOARD;

		/* All that the process wrote is there by now. Orphans are not waited for. */
		if (ended && relay->from >= 0 &&
		    (is_input || (!relay_holds_data(relay) && !relay_advance(relay, true))))
			end_relay(foreground, index);
		watches[index] = relay_watch(relay);
		if (must_leave_input(foreground, index)) {
			watches[index].fd = -1;
			*ret_timeout = TERMINAL_CHECK_MS;
		}
		/* A pipe may lead to the terminal too, but a file does not. */
		if (foreground->covered && index != STDIN_FILENO && lseek(relay->to, 0, SEEK_CUR) < 0)
			watches[index].fd = -1;
		busy |= relay->from >= 0;
	}
	return busy;
}

/* The process wrote to our pipe, and so cannot know that the disk was full. */
static int account_for_lost_output(const struct foreground *foreground)
{
	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
		int cause = foreground->relays[stream].write_error;

		if (!cause || cause == EPIPE)
			continue;
		log_error("write the process's output: %s", strerror(cause));
		return foreground->status && foreground->status != 128 + SIGPIPE ? foreground->status
		                                                                 : EXIT_FAILURE;
	}
	return foreground->status;
}

int foreground_wait(struct foreground *foreground, pid_t pid, int pidfd)
{
	struct pollfd watches[WATCHES] = {};
	int timeout, ready, stop;

	foreground->pid = pid;
	foreground->pidfd = pidfd;
	while (watch_relays(foreground, watches, &timeout)) {
		const struct overlay *overlay = foreground->status < 0 ? foreground->overlay : NULL;

		watches[SIGNALS] = (struct pollfd){ foreground->signals, POLLIN };
		watches[READINESS] = (struct pollfd){ foreground->readiness, POLLIN };
		watches[REPORTS] =
			(struct pollfd){ foreground->covered ? -1 : foreground->job.our_end, POLLIN };
		watches[REFUSALS] = refusals_watch();
		if (overlay)
			overlay->watch(&watches[OVERLAY], &timeout);
		ready = TEMP_FAILURE_RETRY(poll(watches, overlay ? WATCHES : OVERLAY, timeout));
		if (ready < 0)
			return fail_errno("wait for the process");
		for (int index = 0; index < RELAYS; index++)
			if (watches[index].revents && !relay_advance(&foreground->relays[index], false))
				end_relay(foreground, index);
		note_keys(foreground);
		refusals_answer(watches[REFUSALS].revents);
		if (watches[READINESS].revents)
			service_forward(foreground->readiness, getpid());
		if (watches[SIGNALS].revents && !handle_signals(foreground))
			break;
		if (watches[REPORTS].revents && (stop = job_read_reports(&foreground->job)))
			follow_stop(foreground, stop);
		else
			check_terminal(foreground, !ready);
		if (overlay && foreground->status < 0)
			foreground->covered = overlay->advance(&foreground->console, &watches[OVERLAY]);
	}
	if (foreground->job.our_end >= 0)
		job_read_reports(&foreground->job);
	foreground_finish(foreground);
	return account_for_lost_output(foreground);
}
