/* Reading, writing and replacing whole files, and making and removing directories. */
#include "base/file.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/pool.h"
#include "base/text.h"

int fd_read_all(int fd, size_t max, struct bytes *ret)
{
	struct stat status;
	size_t size = 0, capacity;
	char *data;

	if (fstat(fd, &status) < 0)
		return fail_errno("stat");
	if ((size_t)status.st_size > max)
		return fail_code(EFBIG, "the limit is %zu bytes", max);
	capacity = status.st_size ? (size_t)status.st_size + 1 : 1024;
	data = pool_alloc(capacity + 1);
	for (;;) {
		ssize_t count = TEMP_FAILURE_RETRY(read(fd, data + size, capacity - size));

		if (count < 0)
			return fail_errno("read");
		if (count == 0)
			break;
		size += count;
		if (size > max)
			return fail_code(EFBIG, "the limit is %zu bytes", max);
		if (size == capacity) {
			capacity = MIN(4 * capacity, max + 1);
			data = memcpy(pool_alloc(capacity + 1), data, size);
		}
	}
	*ret = (struct bytes){ data, size };
	return 0;
}

int fd_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (count < 0)
			return fail_errno("write");
		done += count;
	}
	return 0;
}

int file_read(int directory, const char *path, size_t max, struct bytes *ret)
{
	cleanup_close int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return fail_errno("open %s", path);
	if (fd_read_all(fd, max, ret) < 0)
		return fail_within("%s", path);
	return 0;
}

int file_write(int directory, const char *path, const char *text)
{
	cleanup_close int fd = openat(directory, path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);

	if (fd < 0)
		return fail_errno("open %s", path);
	if (TEMP_FAILURE_RETRY(write(fd, text, strlen(text))) < 0)
		return fail_errno("write \"%s\" to %s", text, path);
	return 0;
}

int file_replace(int directory, const char *path, const void *data, size_t size, mode_t mode)
{
	const char *draft = pool_printf("%s.%d~", path, getpid());
	cleanup_close int fd =
		openat(directory, draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);

	if (fd < 0)
		return fail_errno("create %s", path);
	if (fd_write_all(fd, data, size) == 0 && renameat(directory, draft, directory, path) == 0)
		return 0;
	error_set(errno, "write %s", path);
	unlinkat(directory, draft, 0);
	return -1;
}

bool file_may_be(const char *path, const struct stat *status)
{
	struct stat other;

	if (stat(path, &other) < 0)
		return is_machine_fault(errno);
	return other.st_dev == status->st_dev && other.st_ino == status->st_ino;
}

const char *fd_proc_path(int fd)
{
	return pool_printf("/proc/self/fd/%d", fd);
}

bool fd_is_null_device(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3);
}

int file_publish(const char *path, const void *data, size_t size, mode_t mode)
{
	cleanup_close int fd = open(dirname(pool_strdup(path)), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);

	if (fd >= 0 && fd_write_all(fd, data, size) == 0 &&
	    linkat(AT_FDCWD, fd_proc_path(fd), AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
		return 0;
	return file_replace(AT_FDCWD, path, data, size, mode);
}

int memory_file(const char *name, const void *data, size_t size)
{
	cleanup_close int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || fd_write_all(fd, data, size) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return fail_errno("make a memory file for %s", name);
	return take_fd(&fd);
}

int directory_list(int directory, const char *path, strings *ret)
{
	cleanup_close int fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	cleanup_closedir DIR *stream = fd < 0 ? NULL : fdopendir(fd);
	strings names = {};

	if (!stream)
		return fail_errno("open %s", path);
	take_fd(&fd);
	for (struct dirent *entry; errno = 0, (entry = readdir(stream));)
		if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
			strings_add(&names, pool_strdup(entry->d_name));
	if (errno)
		return fail_errno("read %s", path);
	*ret = names;
	return 0;
}

int directory_make(const char *path, mode_t mode)
{
	const char *slash = strrchr(path, '/');

	if (mkdir(path, mode) == 0 || errno == EEXIST)
		return 0;
	if (errno == ENOENT && slash && slash != path) {
		if (directory_make(pool_copy(path, slash - path), mode) < 0)
			return -1;
		if (mkdir(path, mode) == 0 || errno == EEXIST)
			return 0;
	}
	return fail_errno("create %s", path);
}

int directory_remove(int parent, const char *name)
{
	cleanup_close int directory = -1;
	strings entries;

	if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno == EISDIR && unlinkat(parent, name, AT_REMOVEDIR) == 0)
		return 0;
	if (errno == ENOTEMPTY || errno == EEXIST)
		directory = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (directory < 0)
		return fail_errno("remove %s", name);
	if (directory_list(directory, ".", &entries) < 0)
		return fail_within("%s", name);
	strings_for_each(entry, &entries)
		if (directory_remove(directory, entry) < 0)
			return fail_within("%s", name);
	if (unlinkat(parent, name, AT_REMOVEDIR) < 0 && errno != ENOENT)
		return fail_errno("remove %s", name);
	return 0;
}

int close_all_except(int first, const int *keep, size_t count)
{
	for (;;) {
		int next = INT_MAX;

		for (size_t i = 0; i < count; i++)
			if (keep[i] >= first && keep[i] < next)
				next = keep[i];
		if (next > first && close_range(first, next - 1, 0) < 0)
			return fail_errno("close stray descriptors");
		if (next == INT_MAX)
			return 0;
		first = next + 1;
	}
}
