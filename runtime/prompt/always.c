/*
 * Adds a destination to the project's task file, and to the user's trusted copy of it.
 *
 * What becomes trusted is the text that was trusted, and one entry that the user has seen. Whatever a task
 * does to the file meanwhile only makes it differ from that.
 */
#include "runtime/prompt/always.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/file.h>

#include "base/cleanup.h"
#include "base/mount.h"
#include "base/nscall.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "runtime/state/container.h"
#include "runtime/task/files/edit.h"
#include "runtime/task/files/project.h"
#include "runtime/task/files/task_file.h"

/* No wildcard, preset or list can be spelled with these. */
#define ONE_DESTINATION "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]"

/* Without a file, the text has no data. */
static int read_trusted(const char *workspace, struct bytes *ret)
{
	*ret = (struct bytes){};
	if (!trust_record())
		return fail("\"Always\" needs a home for the record of trust; set HOME");
	if (project_file_read(workspace, ret) < 0)
		return error_code() == ENOENT ? 0 : -1;
	if (trust_in(workspace, ret) != TRUST_GIVEN)
		return fail("\"Always\" needs a trusted " PROJECT_FILE "; see `agent-runc trust`");
	return 0;
}

int always_check(const char *workspace)
{
	return read_trusted(workspace, &(struct bytes){});
}

/* In place, since replacing the file would lift the mounts that keep it read-only in the tasks. */
static int write_file(const char *workspace, const struct bytes *text, bool is_new)
{
	cleanup_close int directory =
		open_resolving(AT_FDCWD, workspace, O_PATH | O_DIRECTORY, RESOLVE_NO_SYMLINKS);
	cleanup_close int fd = openat(
		directory, PROJECT_FILE,
		O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | (is_new ? O_CREAT | O_EXCL : 0), 0666);
	struct stat owner;

	if (fd < 0 || fstat(directory, &owner) < 0 ||
	    (is_new && geteuid() == 0 && fchown(fd, owner.st_uid, owner.st_gid) < 0))
		return fail_errno("write " PROJECT_FILE);
	/* The text only grows, so with the room taken first a full disk leaves the old one. */
	if (fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)text->size) < 0 && errno != EOPNOTSUPP)
		return fail_errno("write " PROJECT_FILE);
	return fd_write_all(fd, text->data, text->size) < 0 ? fail_within(PROJECT_FILE) : 0;
}

/* In a child. An ordinary user may mount only in the task's user namespace. */
static int make_read_only(void *argument)
{
	const struct container *container = argument;
	const char *path = pool_printf("%s/" PROJECT_FILE, container->hooks.task.workspace);
	cleanup_close int file = -1;

	if (setns(container->pidfd, CLONE_NEWNS | (geteuid() ? CLONE_NEWUSER : 0)) < 0 ||
	    (file = open_resolving(AT_FDCWD, path, O_PATH, RESOLVE_NO_SYMLINKS)) < 0)
		return -1;
	return mount_bind(file, file, MOUNT_ATTR_RDONLY);
}

/* They started without the file. Where this fails, a task can spoil the trust, but not abuse it. */
static void guard_in_running_tasks(const struct globals *globals, const char *workspace)
{
	strings ids;

	container_ids(globals, &ids);
	strings_for_each(id, &ids) {
		struct container container = { .directory = -1, .pidfd = -1 };

		if (container_open(globals, id, CONTAINER_READ, &container) == 0 &&
		    text_equal(container.hooks.task.workspace, workspace) &&
		    container_status(&container) >= STATUS_RUNNING)
			namespace_call(-1, -1, make_read_only, &container);
		container_close(&container);
	}
}

int always_allow(const struct globals *globals, const char *workspace, const char *destination)
{
	cleanup_close int lock = -1;
	struct bytes before, after;

	if (destination[strspn(destination, ONE_DESTINATION)])
		return fail("this is not one destination");
	if ((lock = trust_lock(LOCK_EX)) < 0 || read_trusted(workspace, &before) < 0 ||
	    task_file_add(&before, "allow", destination, &after) < 0)
		return -1;
	if (write_file(workspace, &after, !before.data) < 0 || trust_give(workspace, &after) < 0)
		return -1;
	if (!before.data)
		guard_in_running_tasks(globals, workspace);
	return 0;
}
