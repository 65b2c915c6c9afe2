/*
 * Mounts a file's placeholder again, from inside the container's namespaces.
 *
 * A cover on a draft moves with it when it is renamed into place.
 */
#include "hooks/supervisor/cover.h"

#include <fcntl.h>
#include <sched.h>

#include "base/cleanup.h"
#include "base/mount.h"
#include "base/nscall.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "spec/detect/draft_name.h"

struct renewal {
	const struct bound_file *file;
	int root, cover;
	dev_t cover_device;
};

/* 1 if a file at PATH was bare, else 0; or -1. One that vanishes meanwhile brings another event. */
static int cover_path(const struct renewal *renewal, const char *path)
{
	cleanup_close int fd = rootpath_open(renewal->root, path, O_PATH);
	struct stat status;

	if (fd < 0)
		return is_machine_fault(error_code()) ? -1 : 0;
	if (fstat(fd, &status) < 0)
		return fail_errno("examine it");
	if (!S_ISREG(status.st_mode) || status.st_dev == renewal->cover_device)
		return 0;
	if (renewal->file->nested)
		return fail("nested namespaces would not get the cover");
	return mount_bind(renewal->cover, fd, MOUNT_ATTR_RDONLY) < 0 && error_code() != ENOENT ? -1 : 1;
}

static int cover_drafts(const struct renewal *renewal, const char *path)
{
	const char *directory = path_clean(pool_printf("%s/..", path));
	cleanup_close int fd = rootpath_open(renewal->root, directory, O_PATH);
	strings names;

	if (fd < 0 || directory_list(fd, ".", &names) < 0)
		return is_machine_fault(error_code()) ? -1 : 0;
	strings_for_each(name, &names)
		if (is_draft_of(name, basename(path)) &&
		    cover_path(renewal, pool_printf("%s/%s", directory, name)) < 0)
			return -1;
	return 0;
}

static int renew_inside(void *argument)
{
	const struct bound_file *file = argument;
	cleanup_close int root = -1, cover = -1;
	struct renewal renewal = { file };
	struct stat status;
	int was_bare = 0;

	if (setns(file->mount_fd, CLONE_NEWNS) < 0 || (root = open("/", O_PATH | O_CLOEXEC)) < 0)
		return fail_errno("enter the container");
	if ((cover = rootpath_open(root, file->cover, O_PATH)) < 0 || fstat(cover, &status) < 0)
		return fail_errno("open %s", file->cover);
	renewal = (struct renewal){ file, root, cover, status.st_dev };
	strings_for_each(path, &file->shown) {
		int covered = cover_path(&renewal, path);

		if (covered < 0 || (!file->nested && cover_drafts(&renewal, path) < 0))
			return -1;
		was_bare |= covered;
	}
	return was_bare;
}

int cover_renew(const struct bound_file *file)
{
	return namespace_call(file->user_fd, -1, renew_inside, (void *)file);
}
