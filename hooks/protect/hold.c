/*
 * Binds each file onto itself, read-only.
 *
 * git replaces its config to record a branch's upstream, which no mount point allows. So a link is mounted on
 * the config instead. git follows it, and replaces a copy that the host's git never reads.
 */
#include "hooks/protect/hold.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/mount.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/mounts/pin.h"
#include "hooks/mounts/sandbox_tmpfs.h"

/* Without write permission, so that only a program that replaces it, as git does, can change it. */
static int make_copy(int root, const char *path, const char *name, const char *text,
                     const struct stat *original)
{
	cleanup_close int directory =
		rootpath_open(root, path_clean(tree_path(path, "..")), O_PATH | O_DIRECTORY);
	cleanup_close int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);

	if (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0)
		return -1;
	/* An owner that has no id in the container cannot be given. */
	if (fchown(fd, original->st_uid, -1) < 0 && errno != EINVAL && errno != EPERM)
		return -1;
	return fchmod(fd, original->st_mode & 0444);
}

static int link_to(const struct hook_context *context, const char *target)
{
	static unsigned count;
	const char *name = pool_printf("config-link-%u", count++);
	int tmpfs = sandbox_tmpfs_open(context), fd;

	if (tmpfs < 0)
		return -1;
	fd = symlinkat(target, tmpfs, name) < 0 ? -1 : openat(tmpfs, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	return fd < 0 ? fail_errno("make a link to its copy") : fd;
}

/* TEXT is that of a config to copy, or NULL. */
static int hold(const struct hook_context *context, const char *path, const char *text, const char *suffix)
{
	const char *copy = pool_printf("%s%s", strrchr(path, '/') + 1, suffix);
	int root = context->creation->root_fd;
	cleanup_close int fd = rootpath_open(root, path, O_PATH | O_NOFOLLOW), link = -1;
	struct statvfs mount;
	struct stat status;

	/* What lies below a mask is out of reach already. */
	if (fd < 0)
		return error_code() == ENOENT || error_code() == EACCES ? 0 : -1;
	if (fstat(fd, &status) < 0 || fstatvfs(fd, &mount) < 0)
		return fail_errno("examine it");
	if (S_ISLNK(status.st_mode) || (mount.f_flag & ST_RDONLY && !S_ISDIR(status.st_mode)))
		return 0;
	if (text && make_copy(root, path, copy, text, &status) == 0 && (link = link_to(context, copy)) < 0)
		return -1;
	return mount_bind(link < 0 ? fd : link, fd, MOUNT_ATTR_RDONLY);
}

int protection_hold(const struct hook_context *context, const struct protection *protection,
                    const strings *whole_mounts)
{
	strings ways = strings_copy(whole_mounts);

	vector_for_each(tree, &protection->trees)
		vector_for_each(file, &tree->before)
			if (file->held)
				strings_add(&ways,
				            path_clean(pool_printf("%s/%s%s", tree->destination, file->path,
				                                   S_ISLNK(file->mode) ? "" : "/..")));
	if (ways.count && (sandbox_tmpfs_open(context) < 0 || pin_paths(context, "protect", &ways) < 0))
		return -1;
	strings_for_each(path, whole_mounts)
		if (hold(context, path, NULL, "") < 0)
			return fail_within("protect %s", path);
	vector_for_each(tree, &protection->trees)
		vector_for_each(file, &tree->before) {
			const char *path = tree_path(tree->destination, file->path);

			if (file->held &&
			    hold(context, path, file->copied ? file->text : NULL, tree->copy_suffix) < 0)
				return fail_within("protect %s", path);
		}
	return 0;
}
