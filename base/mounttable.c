/* Reads /proc/self/mountinfo. */
#include "base/mounttable.h"

#include <fcntl.h>
#include <libmount.h>

#include "base/error.h"
#include "base/library.h"
#include "base/pool.h"

#define MOUNTINFO_SIZE_MAX (64 << 20)

#define FUNCTIONS(F) \
	F(mnt_new_table_from_file) \
	F(mnt_unref_table) \
	F(mnt_new_iter) \
	F(mnt_free_iter) \
	F(mnt_table_next_fs) \
	F(mnt_fs_get_id) \
	F(mnt_fs_get_devno) \
	F(mnt_fs_get_root) \
	F(mnt_fs_get_target) \
	F(mnt_fs_get_fstype) \
	F(mnt_fs_get_vfs_options) \
	F(mnt_fs_get_fs_options)
DEFINE_LIBRARY(libmount, "libmount.so.1", FUNCTIONS)

int mount_table_read(mount_table *ret)
{
	mount_table mounts = {};
	struct libmnt_table *table;
	struct libmnt_iter *iterator;
	struct libmnt_fs *fs;

	if (libmount_load() < 0)
		return -1;
	table = libmount.mnt_new_table_from_file("/proc/self/mountinfo");
	if (!table)
		return fail_errno("read /proc/self/mountinfo");
	iterator = allocated(libmount.mnt_new_iter(MNT_ITER_FORWARD));
	while (libmount.mnt_table_next_fs(table, iterator, &fs) == 0)
		*vector_push(&mounts) = (struct mount_entry){
			.id = libmount.mnt_fs_get_id(fs),
			.device = libmount.mnt_fs_get_devno(fs),
			.root = pool_strdup(libmount.mnt_fs_get_root(fs) ?: "/"),
			.target = pool_strdup(libmount.mnt_fs_get_target(fs) ?: ""),
			.type = pool_strdup(libmount.mnt_fs_get_fstype(fs) ?: ""),
			.mount_options = pool_strdup(libmount.mnt_fs_get_vfs_options(fs) ?: ""),
			.fs_options = pool_strdup(libmount.mnt_fs_get_fs_options(fs) ?: ""),
		};
	libmount.mnt_free_iter(iterator);
	libmount.mnt_unref_table(table);
	*ret = mounts;
	return 0;
}

int mount_table_read_text(struct bytes *text)
{
	return text->data ? 0 : file_read(AT_FDCWD, "/proc/self/mountinfo", MOUNTINFO_SIZE_MAX, text);
}
