/* Checks and applies AppArmor profiles and SELinux labels. */
#include "runtime/process/label.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/pool.h"
#include "base/text.h"
#include "runtime/process/procfs.h"

/* sysfs gives every file the size of a page, whatever it holds. */
#define SYSFS_FILE_MAX (1 << 16)
#define OWN_PROFILE "/proc/self/attr/apparmor/current"
#define USERNS_RESTRICTION "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"

static bool apparmor_enabled(void)
{
	struct bytes enabled;

	return file_read(AT_FDCWD, "/sys/module/apparmor/parameters/enabled", SYSFS_FILE_MAX, &enabled) ==
	               0 &&
	       *enabled.data == 'Y';
}

/* Until a policy is loaded, every process is labelled "kernel" and nothing is enforced. */
static bool selinux_enabled(void)
{
	struct statfs status;
	struct bytes label;

	return statfs("/sys/fs/selinux", &status) == 0 && (uint32_t)status.f_type == SELINUX_MAGIC &&
	       file_read(AT_FDCWD, "/proc/self/attr/current", 4096, &label) == 0 &&
	       !text_equal(label.data, "kernel");
}

int label_check(const struct launch *launch)
{
	const char *profile = launch->process->apparmor_profile;

	if (!text_empty(profile) && !text_equal(profile, "unconfined") && !apparmor_enabled())
		return fail(
			"process.apparmorProfile: AppArmor is not enabled on this host; enable it, or remove this");
	if (!text_empty(launch->process->selinux_label) && !selinux_enabled())
		return fail(
			"process.selinuxLabel: SELinux is not enabled on this host; enable it, or remove this");
	if (!text_empty(launch->config->mount_label) && !selinux_enabled())
		return fail(
			"linux.mountLabel: SELinux is not enabled on this host; enable it, or remove this");
	if (profile && !apparmor_enabled())
		launch->process->apparmor_profile = NULL;
	return 0;
}

/* NULL without AppArmor. */
static const char *own_profile(void)
{
	struct bytes text;

	return file_read(AT_FDCWD, OWN_PROFILE, 4096, &text) < 0 ? NULL : text_trim(text.data);
}

int label_leave_profile(void)
{
	if (text_equal(own_profile() ?: "", "agent-runc (unconfined)") &&
	    file_write(AT_FDCWD, OWN_PROFILE, "changeprofile unconfined") < 0)
		return fail_within("leave the AppArmor profile agent-runc");
	return 0;
}

/* AppArmor lets the namespace be made and then refuses what it is for, so any step may be the one to fail. */
bool label_advise_profile(const char *program)
{
	const char *shipped = pool_printf("%.*s/../share/agent-runc/apparmor/agent-runc",
	                                  (int)(strrchr(program, '/') - program), program);
	const char *cause = pool_strdup(error_text());
	int code = error_code();
	struct bytes text;
	bool is_restricted = geteuid() != 0 && file_read(AT_FDCWD, USERNS_RESTRICTION, 64, &text) == 0 &&
	                     *text.data == '1' && text_equal(own_profile() ?: "unconfined", "unconfined");

	error_adopt(code, cause);
	if (is_restricted)
		error_suffix("AppArmor restricts user namespaces here: as root, copy %s to /etc/apparmor.d, "
		             "see that it names %s, and run `apparmor_parser -r /etc/apparmor.d/agent-runc`",
		             realpath(shipped, pool_alloc(PATH_MAX)) ?: "contrib/apparmor/agent-runc",
		             program);
	return is_restricted;
}

static int write_selinux_label(const struct launch *launch, const char *attribute)
{
	const char *label = launch->process->selinux_label;

	if (!text_empty(label) &&
	    procfs_write(launch->procfs, pool_printf("thread-self/attr/%s", attribute), label) < 0)
		return fail_within("process.selinuxLabel: apply \"%s\"", label);
	return 0;
}

int label_keyrings(struct launch *launch)
{
	return write_selinux_label(launch, "keycreate");
}

int label_programs(struct launch *launch)
{
	const char *profile = launch->process->apparmor_profile;

	if (!text_empty(profile) && procfs_write(launch->procfs, "thread-self/attr/apparmor/exec",
	                                         pool_printf("exec %s", profile)) < 0) {
		if (error_code() == ENOENT)
			return fail(
				"process.apparmorProfile: \"%s\" is not loaded; load it with apparmor_parser",
				profile);
		return fail_within("process.apparmorProfile: apply \"%s\"", profile);
	}
	return write_selinux_label(launch, "exec");
}
