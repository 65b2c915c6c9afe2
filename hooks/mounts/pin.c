/*
 * Pins directories and links in place.
 *
 * The kernel refuses to rename or remove what is a mount point anywhere in the caller's mount namespace, by
 * whichever mount it is reached. So each is bound into the sandbox's tmpfs, and mounted on there. Binding a
 * directory onto itself would pin it too, but rename and link could then not cross its edge.
 *
 * Those binds show files without their masks, so one more mask covers them all.
 */
#include "hooks/mounts/pin.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/mount.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/mounts/mask.h"
#include "hooks/mounts/sandbox_tmpfs.h"

#define LINKS_MAX 40

struct pins {
	const struct hook_context *context;
	const char *owner;
	int directory; /* in the sandbox's tmpfs, or -1 until the first pin */
	strings seen; /* paths without links */
};

static int open_directory(struct pins *pins)
{
	int tmpfs = sandbox_tmpfs_open(pins->context);

	if (tmpfs >= 0)
		pins->directory =
			rootpath_make(tmpfs, pool_printf("/pins-%s", pins->owner), ROOTPATH_DIRECTORY);
	return pins->directory;
}

static int bind_privately(int source, int target)
{
	cleanup_close int tree = mount_clone_tree(source, false);
	struct mount_attr change = { .attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE };

	/* A user namespace may not leave out the mounts that it inherited. */
	if (tree < 0 && error_code() == EINVAL)
		tree = mount_clone_tree(source, true);
	if (tree < 0 || mount_change(tree, true, change) < 0 || mount_attach(tree, target) < 0)
		return -1;
	return take_fd(&tree);
}

/* Each has a place of its own, since the host may remove one, and with it all that is mounted on it. */
static int pin(struct pins *pins, int fd, bool is_directory)
{
	cleanup_close int place = -1, view = -1, cover = -1;

	if (pins->directory < 0 && open_directory(pins) < 0)
		return -1;
	place = rootpath_make(pins->directory, pool_printf("/%zu", pins->seen.count),
	                      is_directory ? ROOTPATH_DIRECTORY : ROOTPATH_FILE);
	if (place < 0 || (view = bind_privately(fd, place)) < 0 || (cover = bind_privately(fd, view)) < 0)
		return -1;
	return 0;
}

static bool can_move(int fd, const struct statx *status)
{
	struct statvfs mount;

	return !(status->stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
	       (fstatvfs(fd, &mount) < 0 || !(mount.f_flag & ST_RDONLY));
}

static const char *follow(struct pins *pins, const char *directory, const char *path, int *links_left);

/* Pins NAME in DIRECTORY, and returns where it leads; or NULL. */
static const char *step(struct pins *pins, const char *directory, const char *name, int *links_left)
{
	const char *path = path_clean(pool_printf("%s/%s", directory, name));
	cleanup_close int fd = rootpath_open(pins->context->creation->root_fd, path, O_PATH | O_NOFOLLOW);
	char target[PATH_MAX] = "";
	struct statx status;

	/* What lies below a mask is out of reach already. */
	if (fd < 0)
		return error_code() == ENOENT || error_code() == EACCES ? path : NULL;
	if (statx(fd, "", AT_EMPTY_PATH, STATX_TYPE, &status) < 0 ||
	    (S_ISLNK(status.stx_mode) && readlinkat(fd, "", target, sizeof(target) - 1) < 0)) {
		error_set(errno, "examine %s", path);
		return NULL;
	}
	if (can_move(fd, &status) && !strings_contain(&pins->seen, path)) {
		strings_add(&pins->seen, path);
		if (pin(pins, fd, S_ISDIR(status.stx_mode)) < 0)
			return NULL;
	}
	if (*target && --*links_left < 0) {
		error_set(ELOOP, "follow %s", path);
		return NULL;
	}
	return *target ? follow(pins, *target == '/' ? "/" : directory, target, links_left) : path;
}

static const char *follow(struct pins *pins, const char *directory, const char *path, int *links_left)
{
	strings names = text_split(path, "/");

	strings_for_each(name, &names)
		if (directory)
			directory = step(pins, directory, name, links_left);
	return directory;
}

int pin_paths(const struct hook_context *context, const char *owner, const strings *paths)
{
	struct pins pins = { context, owner, -1 };
	int result = 0;

	strings_for_each(path, paths) {
		int links_left = LINKS_MAX;

		if (result == 0 && !follow(&pins, "/", path, &links_left))
			result = fail_within("keep the directories above %s in place", path);
	}
	if (result == 0 && pins.directory >= 0)
		result = mask_apply(pins.directory, true);
	close_fd(&pins.directory);
	return result;
}
