/* Mounts a container's root, masks paths in it, and pivots to it. */
#include "runtime/rootfs/rootfs.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/mount.h"
#include "base/path.h"
#include "base/rootpath.h"
#include "runtime/rootfs/mounts.h"

#define DEFAULT_UMASK 0022

static const struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };

static bool shares_host_mounts(const struct launch *launch)
{
	return launch->container->covered_mount_id != 0;
}

int rootfs_plan(struct launch *launch)
{
	const char *path = launch->config->root.path;
	struct statx status;

	if (statx(AT_FDCWD, path, 0, STATX_TYPE | STATX_MNT_ID, &status) < 0)
		return fail_errno("root.path: %s", path);
	if (!S_ISDIR(status.stx_mode))
		return fail_code(ENOTDIR, "root.path: %s", path);
	if (!(launch->clone_flags & CLONE_NEWNS) && launch->namespace_fds[NAMESPACE_MOUNT] < 0) {
		if (path_below("/", path_clean(path)))
			return fail(
				"root.path: the host's root needs a mount namespace; add one to linux.namespaces");
		launch->container->covered_mount_id = status.stx_mnt_id;
	}
	return 0;
}

int rootfs_remove_from_host(const struct container *container)
{
	struct statx status;

	if (!container->covered_mount_id ||
	    statx(AT_FDCWD, container->rootfs, 0, STATX_MNT_ID, &status) < 0 ||
	    status.stx_mnt_id == container->covered_mount_id ||
	    !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return 0;
	return umount2(container->rootfs, MNT_DETACH) < 0 ? fail_errno("unmount %s", container->rootfs) : 0;
}

/* Makes the mount that holds DIRECTORY stop propagating outwards. */
static int enslave_mount_of(int directory)
{
	struct statx status;
	cleanup_close int parent = -1;

	if (statx(directory, "", AT_EMPTY_PATH, 0, &status) < 0)
		return fail_errno("stat");
	if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return mount_propagate(directory, MS_SLAVE);
	parent = openat(directory, "..", O_PATH | O_CLOEXEC);
	if (parent < 0 || fd_same_file(parent, directory) != 0)
		return fail("found no mount above it");
	return enslave_mount_of(parent);
}

/*
 * Nothing that we mount may show on the host. A shared root asks for binds that propagate both ways, so then
 * the copied mounts stay the host's peers, all but the one that we mount on.
 */
static int cut_propagation(const struct launch *launch, int rootfs)
{
	cleanup_close int host_root = open("/", O_PATH | O_CLOEXEC);

	if (shares_host_mounts(launch))
		return 0;
	if (launch->config->root_propagation & MS_SHARED)
		return enslave_mount_of(rootfs);
	return mount_propagate(host_root, MS_SLAVE | MS_REC);
}

int rootfs_mount(struct launch *launch)
{
	cleanup_close int rootfs = mounts_open_source(launch, NULL);
	uint64_t propagation = launch->config->root_propagation & MS_PRIVATE ? MS_PRIVATE : MS_SLAVE;

	launch->umask = umask(0);
	if (!launch->options.like_command)
		launch->umask = DEFAULT_UMASK;
	if (rootfs < 0 || cut_propagation(launch, rootfs) < 0)
		return fail_within("root.path");
	launch->root_fd = mount_clone_tree(rootfs, true);
	if (launch->root_fd < 0 || mount_attach(launch->root_fd, rootfs) < 0 ||
	    mount_propagate(launch->root_fd, propagation | MS_REC) < 0)
		return fail_within("root.path");
	return 0;
}

typedef int restriction(const struct launch *launch, int target);

static int protect(const struct launch *launch, int target)
{
	int is_root = fd_same_file(target, launch->root_fd);

	if (is_root < 0)
		return -1;
	return is_root ? mount_change(target, false, read_only)
	               : mount_bind(target, target, MOUNT_ATTR_RDONLY);
}

/* The null device is bound read-only: writing to it still works, changing the host's node does not. */
static int mask(const struct launch *launch, int target)
{
	cleanup_close int empty = -1;
	strings options = {};
	struct stat status;

	if (fstat(target, &status) < 0)
		return fail_errno("stat");
	if (!S_ISDIR(status.st_mode))
		return mount_bind(launch->host_null, target, MOUNT_ATTR_RDONLY);
	strings_add(&options, "ro");
	mounts_add_label(launch->config, &options);
	empty = mount_new_tree("tmpfs", "tmpfs", &options, MOUNT_ATTR_RDONLY);
	return empty < 0 ? -1 : mount_attach(empty, target);
}

/* *RET is -1 if there is nothing to restrict. */
static int open_if_present(int root, const char *path, int *ret)
{
	*ret = rootpath_open(root, path, O_PATH);
	return *ret >= 0 || error_code() == ENOENT || error_code() == ENOTDIR ? 0 : -1;
}

/*
 * From another mount namespace, whoever shares the root can rename the directory that /proc is mounted on. So
 * a path in proc or sysfs is also looked up from the mount itself.
 */
static int restrict_path(const struct launch *launch, const char *path, restriction *apply)
{
	cleanup_close int named = -1;

	if (open_if_present(launch->root_fd, path, &named) < 0)
		return -1;
	vector_for_each(mount, &launch->kernel_mounts) {
		const char *below = path_below(path_clean(path), mount->destination);
		cleanup_close int meant = -1;
		int same;

		if (below && open_if_present(mount->fd, *below ? below : "/", &meant) < 0)
			return -1;
		same = fd_same_file(meant, named);
		if (same < 0 || (meant >= 0 && !same && apply(launch, meant) < 0))
			return -1;
	}
	return named < 0 ? 0 : apply(launch, named);
}

static int mask_paths(struct launch *launch)
{
	cleanup_close int null = -1;

	if (!launch->config->masked_paths.count)
		return 0;
	launch->host_null = null = open("/dev/null", O_PATH | O_CLOEXEC);
	if (!fd_is_null_device(null))
		return fail("linux.maskedPaths: the host's /dev/null is not the null device; restore it");
	strings_for_each(path, &launch->config->masked_paths)
		if (restrict_path(launch, path, mask) < 0)
			return fail_within("linux.maskedPaths: %s", path);
	return 0;
}

int rootfs_restrict(struct launch *launch)
{
	const struct config *config = launch->config;
	/* If it cannot be made, entering it will say so. */
	int cwd = rootpath_make(launch->root_fd, launch->process->cwd, ROOTPATH_DIRECTORY);

	close_fd(&cwd);
	vector_for_each(mount, &launch->late_read_only)
		if (mount_change(*mount, false, read_only) < 0)
			return fail_within("mounts");
	strings_for_each(path, &config->read_only_paths)
		if (restrict_path(launch, path, protect) < 0)
			return fail_within("linux.readonlyPaths: %s", path);
	if (mask_paths(launch) < 0)
		return -1;
	if (config->root.read_only && mount_change(launch->root_fd, false, read_only) < 0)
		return fail_within("root.readonly");
	return 0;
}

static int change_root(int root)
{
	return fchdir(root) < 0 || chroot(".") < 0 ? fail_errno("chroot") : 0;
}

/* With both arguments ".", the old root ends up on top of the new one, and needs no directory. */
static int pivot(int root)
{
	cleanup_close int old_root = open("/", O_PATH | O_CLOEXEC);

	if (fchdir(root) < 0 || syscall(SYS_pivot_root, ".", ".") < 0) {
		error_set(errno, "pivot_root");
		return fail_advising("on a host whose root is a ramdisk, pass --no-pivot");
	}
	/* Unmounting a peer would unmount the host's own. */
	if (mount_propagate(old_root, MS_SLAVE | MS_REC) < 0)
		return -1;
	if (fchdir(old_root) < 0 || umount2(".", MNT_DETACH) < 0 || fchdir(root) < 0)
		return fail_errno("unmount the host's root");
	return 0;
}

/* While the host's proc and sysfs stay in the namespace, a nested user namespace may mount unmasked ones. */
static int move_over_host_root(int root)
{
	static const char *const revealing[] = { "/proc", "/sys" };
	cleanup_close int old_root = open("/", O_PATH | O_CLOEXEC);

	array_for_each(path, revealing)
		if (mount(NULL, *path, NULL, MS_SLAVE | MS_REC, NULL) == 0)
			umount2(*path, MNT_DETACH);
	if (mount_propagate(old_root, MS_SLAVE) < 0 || mount_attach(root, old_root) < 0)
		return fail_within("--no-pivot");
	return change_root(root);
}

/*
 * The kernel refuses to remove or rename a mount point only in the caller's own mount namespace, and a task
 * that makes one can leave every mount behind with pivot_root. It could then unlink a mask from outside. So a
 * copy of the whole tree goes beneath the root, where no path leads, and every new namespace inherits it.
 */
static int anchor_mounts(int root)
{
	cleanup_close int anchor = mount_clone_tree(root, true);

	if (anchor < 0 || mount_attach(anchor, root) < 0)
		return -1;
	if (fchdir(anchor) < 0 || syscall(SYS_pivot_root, ".", ".") < 0)
		return fail_errno("pivot_root");
	return change_root(root);
}

int rootfs_pivot(struct launch *launch)
{
	uint64_t propagation = launch->config->root_propagation;
	int (*enter)(int) = launch->options.no_pivot ? move_over_host_root : pivot;

	if (shares_host_mounts(launch))
		enter = change_root;
	if (enter(launch->root_fd) < 0)
		return -1;
	if (launch->container->hooks.creation->anchors_mounts && anchor_mounts(launch->root_fd) < 0)
		return fail_within("keep the mounts in place for nested namespaces");
	/* The kernel would not have pivoted to a shared mount, nor bound from an unbindable one. */
	if (propagation & (MS_SHARED | MS_UNBINDABLE) && mount_propagate(launch->root_fd, propagation) < 0)
		return fail_within("linux.rootfsPropagation");
	return 0;
}

int rootfs_enter(struct launch *launch)
{
	launch->umask = umask(0);
	if (shares_host_mounts(launch))
		return change_root(launch->root_fd);
	launch->root_fd = open("/", O_PATH | O_CLOEXEC);
	return launch->root_fd < 0 ? fail_errno("open the container's root") : 0;
}
