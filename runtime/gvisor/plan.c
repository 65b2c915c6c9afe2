/* Divides a process's settings between the guest and its launcher. */
#include <fcntl.h>
#include <linux/capability.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/pidfd.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/ipc/helper.h"
#include "hooks/mounts/sandbox_tmpfs.h"
#include "runtime/gvisor/gvisor.h"
#include "runtime/launcher/protocol.h"
#include "runtime/process/identity.h"

#define LAUNCHER_SIZE_MAX (8 << 20)

/* Whether the process can be, or act for, anyone but its own user and group. */
static bool needs_other_ids(const struct process *process)
{
	static const int capabilities[] = { CAP_CHOWN,  CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH,
		                            CAP_FOWNER, CAP_SETGID,       CAP_SETUID };

	array_for_each(capability, capabilities)
		if (process_may_gain(process, *capability))
			return true;
	vector_for_each(gid, &process->user.additional_gids)
		if (*gid != process->user.gid)
			return true;
	return false;
}

/* Whoever broke out of gVisor would have them too. runsc can keep them only if it is root among them. */
static bool has_all_ids(const struct config *config)
{
	uint32_t host_id;

	if (!config->process || (config->process->user.uid && !needs_other_ids(config->process)))
		return false;
	return !config->uid_mappings.count || (id_to_host(&config->uid_mappings, 0, &host_id) &&
	                                       id_to_host(&config->gid_mappings, 0, &host_id));
}

struct user gvisor_host_user(const struct guest *guest)
{
	return guest->has_all_ids ? (struct user){}
	                          : (struct user){ guest->process->user.uid, guest->process->user.gid };
}

static struct mount empty_mount(const char *destination, size_t index)
{
	return (struct mount){ destination, "tmpfs", "tmpfs", text_split("ro nosuid nodev", " "),
		               .index = index };
}

static bool is_kernel_view(const struct mount *mount)
{
	return !mount->bind && (text_equal(mount->type, "proc") || text_equal(mount->type, "sysfs") ||
	                        text_equal(mount->type, "mqueue") || text_after(mount->type, "cgroup"));
}

/*
 * The guest has gVisor's own /proc and /sys. It could unmount those, and must not find the host's below,
 * where it could open its kernel's memory. The stage later takes the place of /proc.
 */
static int empty_kernel_views(struct config *config)
{
	bool has_proc = false;

	mounts_for_each(mount, config) {
		if (!is_kernel_view(mount))
			continue;
		has_proc |= text_equal(path_clean(mount->destination), "/proc");
		*mount = empty_mount(mount->destination, mount->index);
		if (mount_parse_options(mount) < 0)
			return -1;
	}
	return has_proc ? 0 : config_add_mount(config, empty_mount("/proc", 0));
}

static int plan_entry(struct launch *launch)
{
	const struct container *container = launch->container;
	const struct user *user = &launch->process->user, *only = &launch->config->process->user;

	if (container_status(container) == STATUS_CREATED)
		return fail("gVisor runs nothing before the container's own process; start it first");
	if (!launch->guest->has_all_ids &&
	    (user->uid != only->uid || user->gid != only->gid ||
	     (user->additional_gids.count && needs_other_ids(launch->process))))
		return fail(
			"on gVisor this container has only the user %u:%u, who has no capability to act for "
			"others; run as that user, with no other group",
			only->uid, only->gid);
	launch->guest->stage = open(pool_printf("/proc/%u/cwd", container->pid), O_PATH | O_CLOEXEC);
	/* While init lives, its pid was not another's. */
	if (launch->guest->stage < 0 || pidfd_wait(container->pidfd, 0) != 0)
		return fail("container not running");
	return 0;
}

static int read_launcher(const char *runtime, struct guest *guest)
{
	const char *path = helper_find(runtime, LAUNCHER_NAME);
	cleanup_close int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0)
		return path ? fail_errno("open %s", path) : -1;
	guest->launcher_name = pool_printf("%ju-%jd", (uintmax_t)status.st_ino, (intmax_t)status.st_ctime);
	return fd_read_all(file, LAUNCHER_SIZE_MAX, &guest->launcher);
}

int gvisor_plan(struct launch *launch)
{
	struct container *container = launch->container;
	struct seccomp_profile *const *profiles = container->hooks.launch->runsc_filters;
	const char *cache = container->globals->root, *beside;

	if (!container->hooks.has_guest)
		return 0;
	launch->guest = pool_new(struct guest);
	*launch->guest = (struct guest){ launch->process,
		                         { launch->extra_filter, launch->filter },
		                         has_all_ids(launch->config),
		                         .stage = -1 };
	launch->foreground.has_guest = true;
	if (read_launcher(container->globals->program, launch->guest) < 0 ||
	    seccomp_filter_compile(profiles[0], cache, &launch->extra_filter) < 0 ||
	    seccomp_filter_compile(profiles[1], cache, &launch->filter) < 0)
		return -1;
	if (!(beside = sandbox_tmpfs_path(launch->config)))
		return -1;
	launch->guest->launchers = path_clean(pool_printf("%s/../.gvisor", beside));
	if (!container->hooks.creation)
		return plan_entry(launch);
	if (empty_kernel_views(container->config) < 0)
		return -1;
	return config_add_mount(container->config, empty_mount(launch->guest->launchers, 0));
}

/* Once for each release, so that a command after an upgrade speaks to its own. */
static int install_launcher(const struct guest *guest)
{
	const char *path = pool_printf(STAGE_LAUNCHERS "/%s", guest->launcher_name);

	if (faccessat(guest->stage, path, F_OK, 0) == 0)
		return 0;
	return file_replace(guest->stage, path, guest->launcher.data, guest->launcher.size, 0555);
}

/* To map ids it needs the right to take them, and to map root that of setting a file's capabilities. */
int gvisor_substitute_launcher(struct launch *launch)
{
	struct process *launcher;
	uint64_t needed = 0;

	if (!launch->guest)
		return 0;
	launcher = pool_new(struct process);
	*launcher = *launch->process;
	launcher->user = gvisor_host_user(launch->guest);
	if (launcher->user.uid == 0)
		needed = CAPABILITY_BIT(CAP_SETFCAP);
	if (launch->guest->has_all_ids)
		needed |= CAPABILITY_BIT(CAP_SETUID) | CAPABILITY_BIT(CAP_SETGID) |
		          CAPABILITY_BIT(CAP_DAC_OVERRIDE);
	launcher->capabilities = pool_new(struct capabilities);
	*launcher->capabilities =
		(struct capabilities){ .bounding = needed, .effective = needed, .permitted = needed };
	launcher->no_new_privileges = true;
	launcher->rlimits.count = 0;
	launch->process = launcher;
	return install_launcher(launch->guest);
}
