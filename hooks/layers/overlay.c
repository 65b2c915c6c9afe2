/*
 * Mounts the overlay of one throwaway layer.
 *
 * Before Linux 6.15 an overlay takes only directories that are attached in the caller's namespace. So the
 * store is attached for a moment, with the lower tree inside it; the overlay keeps private copies of both.
 */
#include "hooks/layers/overlay.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/file.h"
#include "base/mount.h"
#include "base/pool.h"
#include "base/text.h"

#define WORK_DIRECTORY "work%s"
#define LOWER_DIRECTORY "lower%s"
#define BYTES_PER_INODE 4096
#define STATVFS_NOSYMFOLLOW 0x2000
/* Each of these would leave a part of a change outside the upper directory, or in another form. */
#define SELF_CONTAINED "metacopy=off index=off xino=off"

const char *overlay_numbered(size_t number)
{
	return pool_printf("%zu", number);
}

bool overlay_renames_directories(const char *xattr_prefix)
{
	return text_after(xattr_prefix, "trusted.");
}

int overlay_store_prepare(struct overlay_store *store)
{
	static const char *const prefixes[] = { "trusted.overlay.", "user.overlay." };
	strings options = text_split(pool_printf("mode=700 size=%" PRIu64 " nr_inodes=%" PRIu64, store->size,
	                                         store->size / BYTES_PER_INODE),
	                             " ");

	if (store->xattr_prefix)
		return 0;
	if (store->tree < 0 && (store->tree = mount_new_tree("tmpfs", "layers", &options, 0)) < 0)
		return -1;
	/* Without its attributes an overlay still mounts, and then cannot replace a directory. */
	array_for_each(prefix, prefixes) {
		if (setxattr(fd_proc_path(store->tree), pool_printf("%sprobe", *prefix), "y", 1, 0) == 0) {
			store->xattr_prefix = *prefix;
			return 0;
		}
		if (is_machine_fault(errno))
			return fail_errno("set an extended attribute");
	}
	return fail("this kernel's tmpfs has no extended attributes for a user namespace; use Linux 6.6 or "
	            "later, or run as root without one");
}

static int make_directory(int parent, const char *name)
{
	int fd = mkdirat(parent, name, 0700) < 0 ? -1 : openat(parent, name, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? fail_errno("create %s", name) : fd;
}

/* The top of an overlay is its upper directory, which the kernel does not copy up as it does the others. */
static int imitate(int upper, int lower)
{
	static const char *const acls[] = { "system.posix_acl_access", "system.posix_acl_default" };
	struct stat status;
	char acl[4096];

	if (fstat(lower, &status) < 0)
		return fail_errno("stat");
	if (fchown(upper, status.st_uid, status.st_gid) < 0)
		return fail(
			"its owner or group does not exist in the container; use a copy that is the container's own");
	array_for_each(name, acls) {
		ssize_t size = getxattr(fd_proc_path(lower), *name, acl, sizeof(acl));

		if (size < 0 ? is_machine_fault(errno)
		             : size > 0 && fsetxattr(upper, *name, acl, size, 0) < 0)
			return fail_errno("copy its access control list");
	}
	if (fchmod(upper, status.st_mode & ALLPERMS) < 0 ||
	    futimens(upper, (struct timespec[]){ status.st_atim, status.st_mtim }) < 0)
		return fail_errno("copy its mode and times");
	return 0;
}

int overlay_restrict(int overlay, int lower, bool read_only)
{
	struct mount_attr change = { .attr_set = read_only ? MOUNT_ATTR_RDONLY : 0 };
	struct statvfs status;

	if (fstatvfs(lower, &status) < 0)
		return fail_errno("statvfs");
	change.attr_set |= (status.f_flag & ST_NOSUID ? MOUNT_ATTR_NOSUID : 0) |
	                   (status.f_flag & ST_NODEV ? MOUNT_ATTR_NODEV : 0) |
	                   (status.f_flag & ST_NOEXEC ? MOUNT_ATTR_NOEXEC : 0) |
	                   (status.f_flag & STATVFS_NOSYMFOLLOW ? MOUNT_ATTR_NOSYMFOLLOW : 0);
	return mount_change(overlay, false, change);
}

static int mount_overlay(const struct overlay_store *store, int attached, const char *name, int lower)
{
	cleanup_close int upper = make_directory(attached, pool_printf(UPPER_DIRECTORY, name));
	cleanup_close int work = make_directory(attached, pool_printf(WORK_DIRECTORY, name));
	cleanup_close int place = make_directory(attached, pool_printf(LOWER_DIRECTORY, name));
	strings options =
		text_split(pool_printf(SELF_CONTAINED " lowerdir=%s upperdir=%s workdir=%s",
	                               fd_proc_path(lower), fd_proc_path(upper), fd_proc_path(work)),
	                   " ");
	int overlay;

	if (upper < 0 || work < 0 || place < 0 || mount_attach(lower, place) < 0 || imitate(upper, lower) < 0)
		return -1;
	if (text_after(store->xattr_prefix, "user."))
		strings_add(&options, "userxattr");
	strings_add(&options, overlay_renames_directories(store->xattr_prefix) ? "redirect_dir=on"
	                                                                       : "redirect_dir=nofollow");
	if (!text_empty(store->label))
		strings_add(&options, pool_printf("context=%s", store->label));
	overlay = mount_new_tree("overlay", "overlay", &options, 0);
	return overlay < 0
	               ? fail_advising("overlays stack only two deep, and not on every file system; use a "
	                               "copy on an ordinary one" DOCTOR_ADVICE)
	               : overlay;
}

int overlay_make(struct overlay_store *store, const char *name, int lower, int spot)
{
	cleanup_close int attached = -1, overlay = -1;

	if (overlay_store_prepare(store) < 0)
		return -1;
	attached = take_fd(&store->tree);
	if (mount_attach(attached, spot) < 0 || (store->tree = mount_clone_tree(attached, false)) < 0 ||
	    (overlay = mount_overlay(store, attached, name, lower)) < 0)
		return -1;
	return umount2(fd_proc_path(attached), MNT_DETACH) < 0 ? fail_errno("detach the tmpfs")
	                                                       : take_fd(&overlay);
}

int overlay_forget(const struct overlay_store *store, const char *name)
{
	if (directory_remove(store->tree, pool_printf(UPPER_DIRECTORY, name)) < 0 ||
	    directory_remove(store->tree, pool_printf(WORK_DIRECTORY, name)) < 0)
		return -1;
	return directory_remove(store->tree, pool_printf(LOWER_DIRECTORY, name));
}
