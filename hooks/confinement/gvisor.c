/* Finds runsc, and names each property of a config that would mean nothing on gVisor's kernel. */
#include "hooks/confinement/gvisor.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/spawn.h"
#include "base/text.h"
#include "hooks/mounts/host_mount.h"
#include "spec/oci/validate.h"

#define MEMORY_MIN (64 << 20)
#define MEMORY_DEVICES 1 /* null, zero, full and the random ones */
#define TERMINAL_DEVICES 5 /* tty and ptmx */
/* That of `spec`. Low ports are opened another way, and the other two are not missed. */
#define USUAL_AMBIENT_SET (1U << CAP_NET_BIND_SERVICE | 1U << CAP_KILL | 1U << CAP_AUDIT_WRITE)

static int refuse(const char *property, const char *fix)
{
	return fail("%s: gVisor cannot honour it; %s, or use isolation=namespaces", property, fix);
}

static int find_runsc(struct hook_creation *creation)
{
	strings found;

	creation->runsc = creation->host->runsc;
	if (creation->runsc)
		return !program_obstacle(creation->runsc)
		               ? 0
		               : fail("host file: gvisor.runsc: %s is not a program; install it from "
		                      "https://gvisor.dev/docs/user_guide/install/",
		                      creation->runsc);
	found = programs_named("runsc", getenv("PATH") ?: DEFAULT_PATH);
	if ((creation->runsc = *strings_argv(&found)))
		return 0;
	return fail(
		"isolation=gvisor needs runsc, which is not on PATH; install it from "
		"https://gvisor.dev/docs/user_guide/install/, or name it in the host file as gvisor.runsc" DOCTOR_ADVICE);
}

static bool is_unknown_action(uint32_t action)
{
	return action == SCMP_ACT_NOTIFY || action == SCMP_ACT_LOG;
}

static bool has_unknown_action(const struct seccomp_profile *profile)
{
	vector_for_each(rule, &profile->rules)
		if (is_unknown_action(rule->action))
			return true;
	return is_unknown_action(profile->default_action);
}

static bool is_builtin_device(uint64_t major)
{
	return major == MEMORY_DEVICES || major == TERMINAL_DEVICES;
}

static int admit_mount(const struct mount *mount)
{
	const char *destination = path_clean(mount->destination);
	bool is_kernels = path_below(destination, "/proc") || path_below(destination, "/sys");
	struct stat status;

	if (mount->propagation & MS_SHARED)
		return refuse(mount_label(mount), "make it private or slave");
	if (mount->bind && stat(mount->source, &status) == 0 && S_ISCHR(status.st_mode))
		return is_builtin_device(major(status.st_rdev))
		               ? 0
		               : refuse(mount_label(mount), "remove the device");
	if (mount->bind ? is_kernels : text_equal(mount->type, "proc") && !text_equal(destination, "/proc"))
		return refuse(mount_label(mount), "it has its own /proc and /sys, so remove the mount");
	return 0;
}

static int admit_properties(const struct config *config)
{
	const struct {
		bool is_set;
		const char *property, *fix;
	} properties[] = {
		{ config->namespaces[NAMESPACE_PID].path, "linux.namespaces: a shared pid namespace",
		  "give the container its own" },
		{ config_has_namespace(config, NAMESPACE_TIME), "linux.namespaces: a time namespace",
		  "remove it" },
		{ config->root_propagation & MS_SHARED, "linux.rootfsPropagation",
		  "make it private or slave" },
		{ !text_empty(getenv("NOTIFY_SOCKET")), "NOTIFY_SOCKET", "unset it" },
		{ config->personality, "linux.personality", "remove it" },
		{ !text_empty(config->domainname), "domainname", "remove it" },
		{ config->hooks.stages[STAGE_START_CONTAINER].count, "hooks.startContainer", "remove them" },
		{ config->seccomp && has_unknown_action(config->seccomp), "linux.seccomp",
		  "use neither SCMP_ACT_NOTIFY nor SCMP_ACT_LOG" },
		{ config->resources.memory.limit.value > 0 &&
		          config->resources.memory.limit.value < MEMORY_MIN,
		  "linux.resources.memory.limit", "give it at least 64M" },
	};

	array_for_each(entry, properties)
		if (entry->is_set)
			return refuse(entry->property, entry->fix);
	vector_for_each(device, &config->devices)
		if (device->type != S_IFCHR || !is_builtin_device(device->major.value))
			return refuse(pool_printf("linux.devices: %s", device->path), "remove it");
	vector_for_each(setting, &config->sysctl)
		if (sysctl_namespace(sysctl_path(setting->key)) != NAMESPACE_NETWORK)
			return refuse(pool_printf("linux.sysctl[\"%s\"]", setting->key), "remove it");
	mounts_for_each(mount, config)
		if (admit_mount(mount) < 0)
			return -1;
	return 0;
}

int gvisor_admit_config(struct hook_context *context)
{
	uint64_t memory = context->policy->limits.memory;

	if (memory && memory < MEMORY_MIN)
		return refuse(POLICY_PREFIX "limits.memory", "give it at least 64M");
	return admit_properties(context->config) < 0 ? -1 : find_runsc(context->creation);
}

int gvisor_admit_process(const struct process *process)
{
	if (!process)
		return 0;
	if (!text_empty(process->apparmor_profile) && !text_equal(process->apparmor_profile, "unconfined"))
		return refuse("process.apparmorProfile", "make it unconfined");
	if (!text_empty(process->selinux_label))
		return refuse("process.selinuxLabel", "turn the engine's labels off");
	if (process->user.uid && process_effective_set(process) & ~(uint64_t)USUAL_AMBIENT_SET)
		return refuse("process.capabilities.ambient", "run as root");
	if (process_may_gain(process, CAP_NET_ADMIN))
		return refuse("process.capabilities: CAP_NET_ADMIN", "drop it");
	return 0;
}
