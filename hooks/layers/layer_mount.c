/*
 * Keeps the tmpfs of a container's layers from `create` to `delete`.
 *
 * A caller who may mount attaches the tmpfs in the state directory. Removing that directory also detaches the
 * copies that other mount namespaces have made meanwhile. For any other caller a process holds it.
 */
#include "hooks/layers/layer_mount.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/mount.h"
#include "base/pidfd.h"
#include "base/pool.h"
#include "hooks/ipc/helper.h"

#define MOUNT_POINT "layers"

static int open_mount_point(int state_fd)
{
	return openat(state_fd, MOUNT_POINT, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int start_keeper(int state_fd, const char *program, int tree, int user_namespace)
{
	cleanup_close int mount_point = open_mount_point(state_fd), pidfd = -1;
	const int fds[] = { tree, user_namespace, mount_point };
	const char *keeper;

	if (mount_point < 0)
		return fail_errno("open " MOUNT_POINT);
	if (!(keeper = helper_find(program, "agent-runc-keeper")))
		return -1;
	pidfd = helper_start(keeper, NULL, fds, ARRAY_SIZE(fds), state_fd, KEEPER_PID_FILE);
	return pidfd < 0 ? -1 : 0;
}

int layer_mount_put(int state_fd, const char *program, int tree, int user_namespace)
{
	cleanup_close int mount_point =
		mkdirat(state_fd, MOUNT_POINT, 0700) < 0 ? -1 : open_mount_point(state_fd);

	if (mount_point < 0)
		return fail_errno("create " MOUNT_POINT);
	if (mount_change(tree, false, (struct mount_attr){ .attr_set = LAYERS_INERT }) == 0)
		return mount_attach(tree, mount_point);
	return error_code() == EPERM ? start_keeper(state_fd, program, tree, user_namespace) : -1;
}

int layer_mount_restore(int state_fd, const char *program, int tree, int user_namespace)
{
	cleanup_close int user = -1, kept = layer_mount_open(state_fd, &user);

	if (kept >= 0)
		return 0;
	return user_namespace < 0 ? -1 : start_keeper(state_fd, program, tree, user_namespace);
}

static int borrow_from_keeper(int state_fd, int *ret_user_namespace)
{
	cleanup_close int pidfd = -1, tree = -1, user = -1;
	pid_t pid;

	pidfd = helper_open_with_pid(state_fd, KEEPER_PID_FILE, &pid);
	if (pidfd >= 0) {
		tree = open(pool_printf("/proc/%d/fd/%d", pid, KEEPER_FD_TREE), O_PATH | O_CLOEXEC);
		user = open(pool_printf("/proc/%d/fd/%d", pid, KEEPER_FD_USER), O_RDONLY | O_CLOEXEC);
	}
	/* While it lives, its pid was not another's. */
	if (pidfd < 0 || pidfd_wait(pidfd, 0) != 0)
		return fail(
			"its layers are lost, because agent-runc-keeper was killed; delete the container");
	if (tree < 0 || user < 0)
		return fail("its layers are out of reach; ask as the user who created it");
	*ret_user_namespace = take_fd(&user);
	return take_fd(&tree);
}

int layer_mount_open(int state_fd, int *ret_user_namespace)
{
	cleanup_close int mount_point = open_mount_point(state_fd);
	struct statx status;

	*ret_user_namespace = -1;
	if (mount_point < 0 && errno == ENOENT)
		return fail(
			"it has no throwaway layer; create it with io.agent-runc.ephemeral or ephemeral.paths");
	if (mount_point < 0 || statx(mount_point, "", AT_EMPTY_PATH, 0, &status) < 0)
		return fail_errno("open " MOUNT_POINT);
	if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return take_fd(&mount_point);
	if (faccessat(state_fd, KEEPER_PID_FILE, F_OK, AT_EACCESS) == 0)
		return borrow_from_keeper(state_fd, ret_user_namespace);
	return fail("its layers are in the mount namespace where it was created; ask there, as with "
	            "`podman unshare`");
}

int layer_mount_detach(int state_fd, const char *state_path, const char *name)
{
	if (unlinkat(state_fd, name, AT_REMOVEDIR) < 0 && errno == EBUSY &&
	    umount2(pool_printf("%s/%s", state_path, name), MNT_DETACH | UMOUNT_NOFOLLOW) < 0)
		return fail_errno("unmount the throwaway layers");
	return 0;
}

int layer_mount_clear(int state_fd, const char *state_path)
{
	return layer_mount_detach(state_fd, state_path, MOUNT_POINT) < 0
	               ? -1
	               : helper_end(state_fd, KEEPER_PID_FILE, 0);
}
