/* Makes each mount of the config, through descriptors alone. */
#include "runtime/rootfs/mounts.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "base/cleanup.h"
#include "base/mount.h"
#include "base/nscall.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "runtime/process/mount_source.h"
#include "runtime/process/sync.h"
#include "runtime/rootfs/cgroupfs.h"
#include "runtime/rootfs/copy_up.h"
#include "runtime/rootfs/tmpfs.h"

/* Its place among the mounts now, which hooks may have changed since config.json was read. */
static int position_of(const struct config *config, const struct mount *mount)
{
	int position = 0;

	while (config->mounts.items[position] != mount)
		position++;
	return position;
}

/* For the source of MOUNT, or unless TREE is -1, for that tree with its ids mapped. */
static int ask_parent(const struct launch *launch, const struct mount *mount, int tree)
{
	struct message request = { SYNC_WANT_SOURCE, mount ? position_of(launch->config, mount) : ROOT_INDEX,
		                   .fds = { tree }, .fd_count = tree >= 0 };

	return message_send(launch->channel, &request) < 0 ? -1
	                                                   : message_expect_fd(launch->channel, MESSAGE_DONE);
}

int mounts_open_source(const struct launch *launch, const struct mount *mount)
{
	const char *path = mount ? mount->source : launch->config->root.path;
	int fd = open(path, O_PATH | O_CLOEXEC);

	if (fd < 0 && errno == EACCES && config_has_namespace(launch->config, NAMESPACE_USER))
		return ask_parent(launch, mount, -1);
	return fd < 0 ? fail_errno("open %s", path) : fd;
}

static bool has_label(const strings *options)
{
	strings_for_each(option, options)
		if (text_after(option, "context="))
			return true;
	return false;
}

void mounts_add_label(const struct config *config, strings *options)
{
	if (!has_label(options) && !text_empty(config->mount_label))
		strings_add(options, pool_printf("context=%s", config->mount_label));
}

static bool is_type(const struct mount *mount, const char *type)
{
	return !mount->bind && text_equal(mount->type, type);
}

/*
 * The parent maps the ids. It also clones the source, since in a user namespace our copies of the host's
 * mounts are locked; but it cannot see what we have mounted in the root.
 */
static int open_id_mapped(const struct launch *launch, const struct mount *mount)
{
	cleanup_close int source = open(mount->source, O_PATH | O_CLOEXEC), tree = -1;

	if (source >= 0 && !text_empty(fd_path_in_root(launch->root_fd, source)) &&
	    (tree = mount_clone_tree(source, mount->recursive)) < 0)
		return -1;
	return ask_parent(launch, mount, tree);
}

static int open_bind(const struct launch *launch, const struct mount *mount)
{
	cleanup_close int source = -1;

	if (mount->idmap)
		return open_id_mapped(launch, mount);
	source = mounts_open_source(launch, mount);
	return source < 0 ? -1 : mount_clone_tree(source, mount->recursive);
}

static int open_tmpfs(struct launch *launch, const struct mount *mount)
{
	strings label = {};

	if (!has_label(&mount->fs_options))
		mounts_add_label(launch->config, &label);
	return tmpfs_open(launch, mount, &label);
}

/* A user namespace may mount nothing more revealing than the host's, so attributes come with the mount. */
static int open_kernel_file_system(void *context)
{
	const struct mount *mount = context;

	return mount_new_tree(mount->type, mount->source, &mount->fs_options, mount->attributes.set);
}

static int open_file_system(const struct launch *launch, const struct mount *mount)
{
	strings options = {};

	/* A sysfs shows the network of whoever mounts it. */
	if (is_type(mount, "sysfs") && launch->network_fd >= 0)
		return namespace_call(-1, launch->network_fd, open_kernel_file_system, (void *)mount);
	if (is_type(mount, "sysfs") || is_type(mount, "proc") || is_type(mount, "mqueue"))
		return open_kernel_file_system((void *)mount);
	strings_for_each(option, &mount->fs_options)
		strings_add(&options, option);
	if (mount_is_read_only(mount))
		strings_add(&options, "ro");
	mounts_add_label(launch->config, &options);
	return mount_new_tree(mount->type, mount->source, &options, 0);
}

/* What lxcfs and its like may stand in for. Any other mount in /proc could feed a process false facts. */
static bool may_cover_in_proc(const char *destination)
{
	static const char *const files[] = {
		"cpuinfo",
		"diskstats",
		"loadavg",
		"meminfo",
		"net/dev",
		"slabinfo",
		"stat",
		"swaps",
		"uptime",
		"sys/crypto/fips_enabled",
		"sys/kernel/ns_last_pid",
		"sys/fs/binfmt_misc",
	};
	const char *name = text_after(path_clean(destination), "/proc/");

	array_for_each(file, files)
		if (text_equal(name, *file))
			return true;
	return false;
}

static bool is_proc_or_sysfs(const struct mount *mount)
{
	return is_type(mount, "proc") || is_type(mount, "sysfs");
}

static int open_target(const struct launch *launch, const struct mount *mount, int tree)
{
	cleanup_close int target = -1, direct = -1;
	struct stat source, status;
	struct statfs file_system;

	if (fstat(tree, &source) < 0)
		return fail_errno("stat");
	target = rootpath_make(launch->root_fd, mount->destination,
	                       S_ISDIR(source.st_mode) ? ROOTPATH_DIRECTORY : ROOTPATH_FILE);
	if (target < 0)
		return -1;
	if (fstat(target, &status) < 0 || fstatfs(target, &file_system) < 0)
		return fail_errno("stat");
	if (S_ISDIR(source.st_mode) != S_ISDIR(status.st_mode))
		return fail_code(ENOTDIR, "cannot mount a directory on a file, nor a file on a directory");
	if (file_system.f_type == PROC_SUPER_MAGIC && !fd_is_on(tree, PROC_SUPER_MAGIC) &&
	    !may_cover_in_proc(mount->destination))
		return fail("it lies inside /proc; mount it elsewhere");
	/* Through a link, an image could have a later mount hide /proc and escape the masks meant for it. */
	if (is_proc_or_sysfs(mount)) {
		direct = open_resolving(launch->root_fd, mount->destination, O_PATH,
		                        RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS);
		if (fd_same_file(direct, target) <= 0)
			return fail("%s must be mounted on an ordinary directory; remove the symbolic link",
			            mount->type);
	}
	return take_fd(&target);
}

static int apply_attributes(int tree, const struct mount *mount, uint64_t postponed)
{
	const struct mount_attributes *top = &mount->attributes, *all = &mount->recursive_attributes;

	if (mount_change(tree, false, (struct mount_attr){ top->set & ~postponed, top->clear }) < 0)
		return -1;
	return mount_change(tree, true, (struct mount_attr){ all->set & ~postponed, all->clear });
}

static int remount(const struct launch *launch, const struct mount *mount)
{
	cleanup_close int target = rootpath_open(launch->root_fd, mount->destination, O_PATH);

	if (target < 0 ||
	    (!mount->bind && mount->fs_options.count && mount_reconfigure(target, &mount->fs_options) < 0))
		return -1;
	return apply_attributes(target, mount, 0) < 0 ? -1 : mount_propagate(target, mount->propagation);
}

/* Whether devices or later mounts still have to be created in a read-only tmpfs. */
static bool is_filled_later(const struct config *config, const struct mount *mount)
{
	const char *destination;

	if (!is_type(mount, "tmpfs") || !mount_is_read_only(mount))
		return false;
	destination = path_clean(mount->destination);
	for (size_t later = position_of(config, mount) + 1; later < config->mounts.count; later++)
		if (path_below(config->mounts.items[later]->destination, destination))
			return true;
	return text_equal(destination, "/dev");
}

/* Lets a built-in hook put another tree in the place of *TREE. */
static int offer_tree(const struct launch *launch, const struct mount *mount, int *tree)
{
	struct hook_context *hooks = &launch->container->hooks;
	struct hook_creation *creation = hooks->creation;
	int chosen;

	creation->root_fd = launch->root_fd;
	chosen = creation->substitute_tree ? creation->substitute_tree(hooks, mount, *tree) : *tree;
	if (chosen != *tree)
		close_fd(tree);
	*tree = chosen;
	return chosen < 0 ? -1 : 0;
}

/* Only now is init the container's root, who may own what the hook makes. */
static int offer_root(const struct launch *launch)
{
	cleanup_close int tree = mount_clone_tree(launch->root_fd, true);

	if (tree < 0 || offer_tree(launch, NULL, &tree) < 0 || mount_attach(tree, launch->root_fd) < 0)
		return -1;
	return dup3(tree, launch->root_fd, O_CLOEXEC) < 0 ? fail_errno("replace the root") : 0;
}

static int make_mount(struct launch *launch, const struct mount *mount)
{
	cleanup_close int tree = -1, target = -1;
	bool filled_later = is_filled_later(launch->config, mount);
	int is_root;

	if (mount->remount)
		return remount(launch, mount);
	if (is_type(mount, "cgroup") || is_type(mount, "cgroup2"))
		return cgroupfs_mount(launch, mount);
	if (mount->bind)
		tree = open_bind(launch, mount);
	else if (is_type(mount, "tmpfs"))
		tree = open_tmpfs(launch, mount);
	else
		tree = open_file_system(launch, mount);
	if (tree < 0 || (target = open_target(launch, mount, tree)) < 0)
		return -1;
	if ((mount->copy_up && copy_up(target, tree) < 0) ||
	    apply_attributes(tree, mount, filled_later ? MOUNT_ATTR_RDONLY : 0) < 0 ||
	    (mount->bind && offer_tree(launch, mount, &tree) < 0))
		return -1;
	if (mount_attach(tree, target) < 0 || mount_propagate(tree, mount->propagation) < 0)
		return -1;

	/* Lookups from the old descriptor would not see a mount on the root itself. */
	is_root = fd_same_file(target, launch->root_fd);
	if (is_root < 0 || (is_root && dup3(tree, launch->root_fd, O_CLOEXEC) < 0))
		return fail_errno("replace the root");
	if (filled_later)
		*vector_push(&launch->late_read_only) = take_fd(&tree);
	else if (is_proc_or_sysfs(mount))
		*vector_push(&launch->kernel_mounts) =
			(struct held_mount){ path_clean(mount->destination), take_fd(&tree) };
	return 0;
}

int mounts_make_all(struct launch *launch)
{
	if (launch->container->hooks.creation->substitute_tree && offer_root(launch) < 0)
		return fail_within("root.path");
	mounts_for_each(mount, launch->config)
		if (make_mount(launch, mount) < 0)
			return fail_within("mounts[%zu] (%s)", mount->index, mount->destination);
	return 0;
}
