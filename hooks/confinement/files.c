/* Checks what a sandbox's mounts would show of the host. */
#include "hooks/confinement/files.h"

#include <linux/capability.h>
#include <linux/magic.h>
#include <linux/mount.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/mounts/host_mount.h"
#include "hooks/policy/host_file.h"

#define CONFIGFS_MAGIC 0x62656570
#define FUSECTL_MAGIC 0x65735543

/* clang-format off */
/* What is mounted at or below /proc and /sys. */
static const unsigned long kernel_file_systems[] = {
	PROC_SUPER_MAGIC, SYSFS_MAGIC, CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC, DEBUGFS_MAGIC, TRACEFS_MAGIC,
	SECURITYFS_MAGIC, SELINUX_MAGIC, SMACK_MAGIC, BPF_FS_MAGIC, EFIVARFS_MAGIC, PSTOREFS_MAGIC,
	BINFMTFS_MAGIC, RDTGROUP_SUPER_MAGIC, CONFIGFS_MAGIC, FUSECTL_MAGIC,
};

/* Any other type is a disk, a server, or the host's kernel. */
static const char *const own_file_systems[] = {
	"proc", "sysfs", "tmpfs", "ramfs", "devpts", "mqueue", "hugetlbfs", "overlay", "cgroup", "cgroup2",
};

/* The host's root may write here without any capability; core_pattern alone runs a program on the host. */
static const char *const proc_controls[] = { "sys", "sysrq-trigger", "irq", "bus", "fs" };
/* clang-format on */

static void protect_proc(struct config *config, const struct mount *mount)
{
	array_for_each(name, proc_controls) {
		const char *path = path_clean(pool_printf("%s/%s", mount->destination, *name));

		if (!strings_contain(&config->read_only_paths, path))
			strings_add(&config->read_only_paths, path);
	}
}

static bool is_own_file_system(const char *type)
{
	array_for_each(own, own_file_systems)
		if (text_equal(*own, type))
			return true;
	return false;
}

static int force_read_only(const struct config *config, struct mount *mount)
{
	if (process_may_gain(config->process, CAP_SYS_ADMIN))
		return fail(
			"a writable cgroup mount would let a sandbox lift its own limits; drop CAP_SYS_ADMIN, or the "
			"engine's --privileged");
	mount->attributes.set |= MOUNT_ATTR_RDONLY;
	mount->attributes.clear &= ~(uint64_t)MOUNT_ATTR_RDONLY;
	mount->recursive_attributes.clear &= ~(uint64_t)MOUNT_ATTR_RDONLY;
	return 0;
}

static int confine_mount(struct config *config, struct mount *mount, bool host_root, bool whole_proc)
{
	if (mount->remount)
		return mount_is_read_only(mount)
		               ? 0
		               : fail("a remount could make the host's files writable in a sandbox; "
		                      "put the options on the mount itself");
	if (mount->bind)
		return 0;
	if (!is_own_file_system(mount->type))
		return fail(
			"a sandbox cannot mount a file system of type %s; mount it on the host and bind the "
			"directory that the task needs",
			mount->type ?: "none");
	if (mount_is_read_only(mount))
		return 0;
	/* A sandbox could lift its own limits there. Engines ask for that unprompted, as Docker does in a
	 * user namespace. */
	if (text_after(mount->type, "cgroup"))
		return force_read_only(config, mount);
	if (host_root && text_equal(mount->type, "sysfs"))
		return fail(
			"a writable sysfs would let a sandbox change the host's kernel; add the option \"ro\"");
	if (host_root && !whole_proc && text_equal(mount->type, "proc"))
		protect_proc(config, mount);
	return 0;
}

static bool is_kernel_file_system(const struct host_mount *host_mount)
{
	array_for_each(magic, kernel_file_systems)
		if ((uint32_t)host_mount->file_system == *magic)
			return true;
	return false;
}

/* `task` makes its bundle in the state root. */
static bool is_skeleton(const struct hook_context *context, const struct host_mount *host_mount)
{
	return context->task.workspace && !host_mount->mount && !host_mount->submount &&
	       path_below(context->config->root.path, context->config->bundle);
}

static int confine_host_mount(const struct hook_context *context, const struct host_mount *host_mount,
                              const struct path_ancestry *state, const struct path_ancestry *audit)
{
	bool is_directory = S_ISDIR(host_mount->status.st_mode);
	bool is_root = is_directory && file_may_be("/", &host_mount->status);

	if (is_root && !host_mount->mount)
		return fail(
			"the host's / cannot be a sandbox's root; use an empty directory, and bind the system "
			"directories read-only");
	if (host_mount->writable && (is_root || is_kernel_file_system(host_mount))) {
		if (!host_mount->mount || !mount_is_read_only(host_mount->mount))
			return fail("a sandbox cannot have the host's %s writable; %s", host_mount->source,
			            host_mount->mount ? "add the option \"ro\", or bind less" : "unmount it");
		/* Engines bind /sys with "ro", which spares the mounts below it. */
		host_mount->mount->recursive_attributes.set |= MOUNT_ATTR_RDONLY;
		host_mount->mount->recursive_attributes.clear &= ~(uint64_t)MOUNT_ATTR_RDONLY;
	}
	if (host_mount_shows(host_mount, state) ||
	    (path_below(host_mount->source, state->path) && !is_skeleton(context, host_mount)))
		return fail(
			"%s would show the runtime's state in %s to a sandbox; bind less, or move the state with "
			"--root",
			host_mount->source, state->path);
	if (host_mount->writable &&
	    (host_mount_shows(host_mount, audit) || path_below(host_mount->source, audit->path)))
		return fail(
			"%s would let a sandbox rewrite the audit records in %s; bind less, or read-only, or set "
			"audit.directory in the host file",
			host_mount->source, audit->path);
	if (S_ISBLK(host_mount->status.st_mode) || (is_directory && file_may_be("/dev", &host_mount->status)))
		return fail(
			"%s would give a sandbox the host's block devices; bind only the directory or character "
			"device that the task needs",
			host_mount->source);
	return 0;
}

/* Refuses a writable mount that shows PATH. An absent file counts too, since the task could create it. */
static int protect_file(const host_mounts *list, const char *path, const char *what)
{
	struct path_ancestry ancestry;

	if (path_ancestry_of(path, &ancestry) < 0)
		return error_code() == EACCES || error_code() == ENOTDIR ? 0 : -1;
	vector_for_each(host_mount, list)
		if (host_mount->writable && host_mount_shows(host_mount, &ancestry))
			return fail("%s: %s would let a sandbox write to %s, %s; bind less, or read-only",
			            mount_label(host_mount->mount), host_mount->source, what, path);
	/* The task could also replace a link on the way to the file. */
	if (!text_equal(ancestry.path, path) && *path && strchr(path + 1, '/'))
		return protect_file(list, pool_copy(path, strrchr(path, '/') - path), what);
	return 0;
}

static int protect_host_file(const struct hook_context *context, const host_mounts *list)
{
	strings places = host_file_places(context->rootless);
	const char *roots = context->creation->host->upstream_ca;

	if (context->host_file)
		strings_add(&places, context->host_file);
	strings_for_each(path, &places)
		if (protect_file(list, path, "the host file") < 0)
			return -1;
	if (context->creation->runsc && protect_file(list, context->creation->runsc, "gVisor's runsc") < 0)
		return -1;
	return roots ? protect_file(list, roots, "the host file's upstream.ca") : 0;
}

int confine_files(struct hook_context *context, bool host_root, bool whole_proc)
{
	struct path_ancestry state, audit;
	const host_mounts *list;

	mounts_for_each(mount, context->config)
		if (confine_mount(context->config, mount, host_root, whole_proc) < 0)
			return fail_within("%s", mount_label(mount));
	if (host_mounts_get(context, &list) < 0 || path_ancestry_of(context->state_root, &state) < 0 ||
	    path_ancestry_of(context->creation->audit_directory, &audit) < 0)
		return -1;
	vector_for_each(host_mount, list)
		if (confine_host_mount(context, host_mount, &state, &audit) < 0)
			return fail_within("%s", mount_label(host_mount->mount));
	return protect_host_file(context, list);
}
