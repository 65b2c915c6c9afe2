/* Opens files of /proc without crossing a mount. */
#include "runtime/process/procfs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/compat.h"
#include "base/error.h"
#include "base/rootpath.h"

int procfs_open(void)
{
	cleanup_close int context = fsopen("proc", FSOPEN_CLOEXEC), procfs = -1;

	if (context >= 0 && fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		procfs = fsmount(context, FSMOUNT_CLOEXEC,
		                 MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
	if (procfs >= 0)
		return take_fd(&procfs);

	procfs = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (!fd_is_on(procfs, PROC_SUPER_MAGIC))
		return fail("/proc is not a proc file system; mount one there");
	return take_fd(&procfs);
}

int procfs_open_file(int procfs, const char *path, int flags)
{
	int fd = open_resolving(procfs, path, flags,
	                        RESOLVE_BENEATH | RESOLVE_NO_XDEV | RESOLVE_NO_MAGICLINKS);

	return fd < 0 ? fail_errno("open /proc/%s", path) : fd;
}

int procfs_write(int procfs, const char *path, const char *text)
{
	cleanup_close int fd = procfs_open_file(procfs, path, O_WRONLY);

	if (fd < 0)
		return -1;
	return write(fd, text, strlen(text)) < 0 ? fail_errno("write /proc/%s", path) : 0;
}
