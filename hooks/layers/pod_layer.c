/* Keeps a Pod's layers in a store of its pause container, each under its volume's device and inode. */
#include "hooks/layers/pod_layer.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/mount.h"
#include "base/nscall.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/layers/overlay.h"

bool pod_layer_is_possible(const struct hook_context *context, const struct mount *mount)
{
	const char *pause = pause_container_id(context);

	return pause && text_equal(pause, context->creation->joined_id) && !mount->idmap &&
	       !config_has_namespace(context->config, NAMESPACE_USER);
}

/* Makes the directory NAME if need be. *RET_IS_MOUNTED tells whether something is mounted on it. */
static int open_mount_point(int parent, const char *name, bool *ret_is_mounted)
{
	cleanup_close int fd = mkdirat(parent, name, 0700) < 0 && errno != EEXIST
	                               ? -1
	                               : openat(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct statx status;

	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, 0, &status) < 0)
		return fail_errno("create %s", name);
	*ret_is_mounted = status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
	return take_fd(&fd);
}

/* What is mounted on the copy must show neither in the original nor in another copy. */
static int clone_privately(int source)
{
	cleanup_close int tree = mount_clone_tree(source, false);

	return tree < 0 || mount_propagate(tree, MS_PRIVATE) < 0 ? -1 : take_fd(&tree);
}

static int open_store(int pause, struct overlay_store *store)
{
	bool exists;
	cleanup_close int place = open_mount_point(pause, POD_STORE, &exists);

	if (place < 0 || exists)
		return take_fd(&place);
	if (overlay_store_prepare(store) < 0 || mount_attach(store->tree, place) < 0)
		return -1;
	return take_fd(&store->tree);
}

struct new_overlay {
	struct overlay_store *store;
	const char *name;
	int lower;
};

/* In a mount namespace of its own, so that an attempt that fails leaves the volume mounted nowhere. */
static int make_overlay(void *argument)
{
	const struct new_overlay *new = argument;
	cleanup_close int root = unshare(CLONE_NEWNS) < 0 ? -1 : open("/", O_PATH | O_CLOEXEC);

	if (root < 0)
		return fail_errno("create a mount namespace");
	if (mount_propagate(root, MS_PRIVATE | MS_REC) < 0 || overlay_forget(new->store, new->name) < 0)
		return -1;
	return overlay_make(new->store, new->name, new->lower, root);
}

static int open_overlay(struct overlay_store *store, int attached, const char *name, int volume)
{
	bool exists;
	cleanup_close int place = open_mount_point(attached, name, &exists), lower = -1, overlay = -1;

	if (place < 0 || exists)
		return take_fd(&place);
	if ((store->tree = clone_privately(attached)) < 0 || (lower = clone_privately(volume)) < 0)
		return -1;
	overlay = namespace_call(-1, -1, make_overlay, &(struct new_overlay){ store, name, lower });
	close_fd(&store->tree);
	return overlay < 0 || mount_attach(overlay, place) < 0 ? -1 : take_fd(&overlay);
}

int pod_layer_open(const struct hook_context *context, int volume, uint64_t size, struct pod_layer *ret)
{
	struct overlay_store store = { size, context->config->mount_label, .tree = -1 };
	cleanup_close int pause = joined_sandbox_open(context), lock = -1, attached = -1, overlay = -1,
			  upper = -1;
	struct stat status;
	const char *name;

	if (pause < 0)
		return -1;
	/* The pause container's own lock, which also keeps `delete` away. */
	lock = openat(pause, ".", O_RDONLY | O_CLOEXEC);
	if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) < 0 || fstat(volume, &status) < 0)
		return fail_errno("lock the Pod's layers");
	name = pool_printf("%ju-%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	if ((attached = open_store(pause, &store)) < 0 ||
	    (overlay = open_overlay(&store, attached, name, volume)) < 0)
		return -1;
	upper = openat(attached, pool_printf(UPPER_DIRECTORY, name), O_PATH | O_CLOEXEC);
	if (upper < 0)
		return fail_errno("open the Pod's layer");
	return (ret->overlay = clone_privately(overlay)) < 0 || (ret->upper = clone_privately(upper)) < 0 ? -1
	                                                                                                  : 0;
}
