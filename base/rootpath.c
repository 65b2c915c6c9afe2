/* Opens and creates paths below a root, and says what a descriptor stands for. */
#include "base/rootpath.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"

#define LINKS_MAX 40
#define RACE_RETRIES 128

int open_resolving(int directory, const char *path, int flags, uint64_t resolve)
{
	struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = resolve };
	int fd = -1;

	/* The kernel gives up on ".." whenever a rename or a mount happens anywhere during the lookup. */
	for (int attempt = 0; attempt < RACE_RETRIES; attempt++) {
		fd = (int)syscall(SYS_openat2, directory, path, &how, sizeof(how));
		if (fd >= 0 || errno != EAGAIN)
			break;
	}
	return fd;
}

int rootpath_open(int root, const char *path, int flags)
{
	int fd = open_resolving(root, path, flags, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);

	return fd < 0 ? fail_errno("open %s", path) : fd;
}

static const char *split_last(const char *path, const char **ret_name)
{
	char *parent = pool_strdup(path), *slash;

	while ((slash = strrchr(parent, '/')) && !slash[1] && slash != parent)
		*slash = '\0';
	*ret_name = slash ? slash + 1 : parent;
	return slash && slash != parent ? pool_copy(parent, slash - parent) : "/";
}

static int make(int root, const char *path, enum rootpath_kind kind, int *links_left)
{
	cleanup_close int parent = -1;
	int fd = rootpath_open(root, path, O_PATH);
	const char *name, *parent_path;
	char target[PATH_MAX];
	ssize_t length;

	if (fd >= 0 || error_code() != ENOENT)
		return fd;
	parent_path = split_last(path, &name);
	parent = make(root, parent_path, ROOTPATH_DIRECTORY, links_left);
	if (parent < 0)
		return -1;
	if ((kind == ROOTPATH_FILE ? mknodat(parent, name, S_IFREG | 0644, 0)
	                           : mkdirat(parent, name, 0755)) == 0)
		return rootpath_open(root, path, O_PATH);
	if (errno != EEXIST)
		return fail_errno("create %s", path);

	length = readlinkat(parent, name, target, sizeof(target) - 1);
	if (length < 0)
		return rootpath_open(root, path, O_PATH);
	if (--*links_left < 0)
		return fail_code(ELOOP, "create %s", path);
	target[length] = '\0';
	return make(root, *target == '/' ? target : pool_printf("%s/%s", parent_path, target), kind,
	            links_left);
}

int rootpath_make(int root, const char *path, enum rootpath_kind kind)
{
	int links_left = LINKS_MAX;

	return make(root, path, kind, &links_left);
}

int rootpath_make_parent(int root, const char *path, const char **ret_name)
{
	return rootpath_make(root, split_last(path_clean(path), ret_name), ROOTPATH_DIRECTORY);
}

int fd_reopen(int fd, int flags)
{
	int reopened = open(fd_proc_path(fd), flags | O_CLOEXEC | O_NOCTTY);

	return reopened < 0 ? fail_errno("open") : reopened;
}

char *fd_path(int fd)
{
	char path[PATH_MAX];
	ssize_t length = readlink(fd_proc_path(fd), path, sizeof(path));

	if (length < 0) {
		error_set(errno, "find the path of a file");
		return NULL;
	}
	return pool_copy(path, length);
}

const char *fd_path_in_root(int root, int fd)
{
	const char *top = fd_path(root), *path = fd_path(fd);

	if (!top || !path)
		return NULL;
	path = path_below(path, top);
	return path ? path_clean(path) : "";
}

int fd_same_file(int a, int b)
{
	struct stat first, second;

	if (a < 0 || b < 0)
		return 0;
	if (fstat(a, &first) < 0 || fstat(b, &second) < 0)
		return fail_errno("stat");
	return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool fd_is_on(int fd, uint32_t magic)
{
	struct statfs status;

	return fstatfs(fd, &status) == 0 && (uint32_t)status.f_type == magic;
}

int fd_is_kernel_file(int fd)
{
	struct statfs status;

	if (fstatfs(fd, &status) < 0)
		return fail_errno("statfs");
	return status.f_type == PROC_SUPER_MAGIC || status.f_type == SYSFS_MAGIC;
}
