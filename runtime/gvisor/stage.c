/*
 * Builds runsc's root, of which the guest sees little:
 *
 *	runsc       the program, read-only
 *	state/      runsc's config, log, state and control socket
 *	launchers/  agent-runc-gvisor, which the guest sees read-only
 *	root/       the container's root with all of its mounts, which is the guest's
 *	mounts/N    the parts of it that gVisor must know as mounts
 *	proc/  dev/null  tmp/
 */
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/mount.h"
#include "base/nscall.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "runtime/gvisor/gvisor.h"
#include "runtime/launcher/protocol.h"

#define INERT (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC)

static int attach(int stage, const char *name, int tree)
{
	cleanup_close int target = -1;
	struct stat status;

	if (fstat(tree, &status) < 0)
		return fail_errno("stat");
	target = rootpath_make(stage, name, S_ISDIR(status.st_mode) ? ROOTPATH_DIRECTORY : ROOTPATH_FILE);
	return target < 0 ? -1 : mount_attach(tree, target);
}

static int bind_from_host(int stage, const char *name, const char *path)
{
	cleanup_close int source = open(path, O_PATH | O_CLOEXEC), tree = -1;

	if (source < 0)
		return fail_errno("open %s", path);
	if ((tree = mount_clone_tree(source, false)) < 0 ||
	    mount_change(tree, false, (struct mount_attr){ .attr_set = MOUNT_ATTR_RDONLY }) < 0)
		return -1;
	return attach(stage, name, tree);
}

static bool is_shown_again(const struct guest *guest, const char *path)
{
	json_for_each(mount, guest->mounts)
		if (text_equal(json_get_string(mount, "destination"), path))
			return true;
	return false;
}

/* Makes PATH a mount of gVisor's too. By descriptor, since runsc would follow an image's link into the stage.
 */
static int show_again(const struct guest *guest, int root, const char *path)
{
	cleanup_close int source = rootpath_open(root, path, O_PATH | O_NOFOLLOW), tree = -1;
	const char *name = pool_printf("/mounts/%u", guest->mounts->count);
	struct statvfs file_system;
	struct stat status;
	struct json *mount;
	strings options;

	if (source < 0 || fstat(source, &status) < 0 || fstatvfs(source, &file_system) < 0)
		return is_machine_fault(errno) ? fail_errno("examine %s", path) : 0;
	if (S_ISCHR(status.st_mode) || S_ISLNK(status.st_mode) || is_shown_again(guest, path))
		return 0;
	options = text_split(file_system.f_flag & ST_NOEXEC ? "rbind noexec" : "rbind", " ");
	mount = json_add_object(guest->mounts, NULL);
	json_add_string(mount, "destination", path);
	json_add_string(mount, "type", "bind");
	json_add_string(mount, "source", name);
	json_add_strings(mount, "options", &options);
	return (tree = mount_clone_tree(source, true)) < 0 ? -1 : attach(guest->stage, name, tree);
}

static bool is_gvisors_own(const char *path)
{
	return text_equal(path, "/dev") || text_equal(path, "/dev/pts") || text_equal(path, "/dev/mqueue") ||
	       path_below(path, "/proc") || path_below(path, "/sys");
}

/* gVisor has its own /dev, and puts a tmpfs without a limit on an empty /tmp. */
static int show_covered(const struct guest *guest, int root)
{
	cleanup_close int dev = rootpath_open(root, "/dev", O_PATH | O_DIRECTORY);
	strings names;

	if (dev < 0 || directory_list(dev, ".", &names) < 0)
		return -1;
	strings_for_each(name, &names) {
		const char *path = pool_printf("/dev/%s", name);

		if (!is_gvisors_own(path) && show_again(guest, root, path) < 0)
			return -1;
	}
	return show_again(guest, root, "/tmp");
}

/* The host's kernel enforces every other option. The mounts below such a one may lack it. */
static int show_noexec(const struct launch *launch, int root)
{
	strings closed = {};

	mounts_for_each(mount, launch->config) {
		const char *path = path_clean(mount->destination);
		bool is_needed =
			(mount->attributes.set | mount->recursive_attributes.set) & MOUNT_ATTR_NOEXEC;

		if (is_gvisors_own(path))
			continue;
		if (is_needed)
			strings_add(&closed, path);
		strings_for_each(above, &closed)
			is_needed |= path_below(path, above) != NULL;
		if (is_needed && show_again(launch->guest, root, path) < 0)
			return -1;
	}
	return 0;
}

static int show_launchers(const struct guest *guest, int root)
{
	cleanup_close int source = rootpath_make(guest->stage, "/" STAGE_LAUNCHERS, ROOTPATH_DIRECTORY);
	cleanup_close int target = source < 0 ? -1 : rootpath_open(root, guest->launchers, O_PATH);

	return target < 0 ? -1 : mount_bind(source, target, MOUNT_ATTR_RDONLY);
}

/* The host's kernel judges a bind by gVisor's own capabilities, and it has none in this network. */
static int open_low_ports(void *procfs)
{
	return file_write(*(int *)procfs, "sys/net/ipv4/ip_unprivileged_port_start", "0");
}

static int fill(const struct launch *launch, int root)
{
	/* The kernel lets runsc mount a procfs only beside a whole one. */
	cleanup_close int proc = mount_new_tree("proc", "proc", NULL, INERT);
	const struct user owner = gvisor_host_user(launch->guest);
	struct guest *guest = launch->guest;

	if (proc < 0 || attach(guest->stage, "/proc", proc) < 0 || attach(guest->stage, "/root", root) < 0 ||
	    bind_from_host(guest->stage, "/dev/null", "/dev/null") < 0 ||
	    bind_from_host(guest->stage, "/" STAGE_RUNSC, launch->container->hooks.creation->runsc) < 0)
		return -1;
	if (mkdirat(guest->stage, "tmp", 0755) < 0 || mkdirat(guest->stage, STAGE_STATE, 0700) < 0 ||
	    fchownat(guest->stage, STAGE_STATE, owner.uid, owner.gid, 0) < 0)
		return fail_errno("create its directories");
	if (process_effective_set(guest->process) & 1 << CAP_NET_BIND_SERVICE &&
	    namespace_call(-1, launch->network_fd, open_low_ports, &proc) < 0)
		return -1;
	guest->mounts = json_add_array(NULL, NULL);
	return show_launchers(guest, root) < 0 || show_covered(guest, root) < 0 ? -1
	                                                                        : show_noexec(launch, root);
}

int gvisor_build_stage(struct launch *launch)
{
	cleanup_close int root = -1, place = -1;
	strings options = {};

	if (!launch->guest)
		return 0;
	options = text_split("mode=755 size=32m", " ");
	place = open_resolving(launch->root_fd, "/proc", O_PATH, RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS);
	if (place < 0)
		return fail_errno("/proc must be an ordinary directory");
	/* The root is cloned first, so that the stage is not in it. */
	if ((root = mount_clone_tree(launch->root_fd, true)) < 0 ||
	    (launch->guest->stage =
	             mount_new_tree("tmpfs", "tmpfs", &options, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)) < 0 ||
	    mount_attach(launch->guest->stage, place) < 0 || fill(launch, root) < 0)
		return fail_within("prepare gVisor");
	return 0;
}
