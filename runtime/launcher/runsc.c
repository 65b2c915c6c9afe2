/*
 * runsc must be root, so each run of it gets a user namespace. It has no power there over what the sandbox
 * has set up: the mounts that it inherits are locked, and the network belongs to the namespace above.
 */
#include "runtime/launcher/runsc.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/compat.h"
#include "base/file.h"
#include "base/message.h"
#include "base/pool.h"
#include "base/text.h"
#include "runtime/launcher/protocol.h"

#define MAP_SIZE_MAX (64 << 10)
#define LOG_SIZE_MAX (1 << 20)

/* Each id that we have stands for itself. */
static int map_all(pid_t child, const char *map)
{
	strings ranges = {}, words;
	struct bytes ours;

	if (file_read(AT_FDCWD, pool_printf("proc/self/%s", map), MAP_SIZE_MAX, &ours) < 0)
		return -1;
	words = text_split(ours.data, WHITE_SPACE);
	for (size_t i = 0; i + 2 < words.count; i += 3)
		strings_add(&ranges,
		            pool_printf("%s %s %s", words.items[i], words.items[i], words.items[i + 2]));
	return file_write(AT_FDCWD, pool_printf("proc/%d/%s", child, map), strings_join(&ranges, "\n"));
}

static int map_own(pid_t child)
{
	if (file_write(AT_FDCWD, pool_printf("proc/%d/setgroups", child), "deny") < 0 ||
	    file_write(AT_FDCWD, pool_printf("proc/%d/uid_map", child), pool_printf("0 %u 1", geteuid())) < 0)
		return -1;
	return file_write(AT_FDCWD, pool_printf("proc/%d/gid_map", child), pool_printf("0 %u 1", getegid()));
}

/*
 * The stage goes on top of the container's root, which stays beneath it in each mount namespace that runsc
 * makes. The kernel refuses to remove or rename a mask only in a namespace that has it.
 */
static int enter_stage(void)
{
	cleanup_close int stage =
		open_tree(AT_FDCWD, ".", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);

	if (stage < 0 || move_mount(stage, "", AT_FDCWD, "/", MOVE_MOUNT_F_EMPTY_PATH) < 0 ||
	    fchdir(stage) < 0 || chroot(".") < 0)
		return fail_errno("enter runsc's root");
	return 0;
}

static int execute(int parent, char **arguments)
{
	sigset_t none;

	if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0)
		return fail_errno("create a user namespace for runsc");
	if (message_send_fd(parent, MESSAGE_DONE, -1) < 0 || message_expect(parent, MESSAGE_DONE, NULL) < 0 ||
	    enter_stage() < 0)
		return -1;
	/* The terminal's signals are ours to pass on. */
	setsid();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execve("/" STAGE_RUNSC, arguments, (char *[]){ NULL });
	return fail_errno("execute runsc, which must be a static program");
}

pid_t runsc_spawn(char **arguments, bool with_all_ids)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	cleanup_close int ours = -1, theirs = -1;
	int pair[2];
	pid_t child;

	if (message_pair(pair) < 0)
		return -1;
	ours = pair[0];
	theirs = pair[1];
	child = fork();
	if (child == 0) {
		close_fd(&ours);
		execute(theirs, arguments);
		message_send_error(theirs);
		_exit(EXIT_FAILURE);
	}
	close_fd(&theirs);
	if (child < 0)
		return fail_errno("fork");
	if (message_expect(ours, MESSAGE_DONE, NULL) < 0)
		return -1;
	if (with_all_ids ? map_all(child, "uid_map") < 0 || map_all(child, "gid_map") < 0
	                 : map_own(child) < 0)
		return -1;
	if (message_send_fd(ours, MESSAGE_DONE, -1) < 0 || message_expect(ours, MESSAGE_CLOSED, NULL) < 0)
		return -1;
	return child;
}

int runsc_fail(void)
{
	struct bytes log;
	strings lines =
		text_split(file_read(AT_FDCWD, STAGE_LOG, LOG_SIZE_MAX, &log) < 0 ? "" : log.data, "\n");

	if (!lines.count)
		return fail("runsc ended without a word; is the limit on memory or processes too low?");
	return fail("runsc failed: %.800s", lines.items[0]);
}
