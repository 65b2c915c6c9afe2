/* `create` in the parent: parse, validate, plan, apply. Whatever can be refused is refused while planning. */
#include "runtime/container/create.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/socket.h>

#include "base/log.h"
#include "base/message.h"
#include "base/pidfd.h"
#include "base/pool.h"
#include "runtime/container/child.h"
#include "runtime/container/lifecycle.h"
#include "runtime/gvisor/gvisor.h"
#include "runtime/process/identity.h"
#include "runtime/process/idmap.h"
#include "runtime/process/label.h"
#include "runtime/process/namespaces.h"
#include "runtime/process/net_devices.h"
#include "runtime/process/parent.h"
#include "runtime/process/service.h"
#include "runtime/rootfs/rootfs.h"
#include "spec/oci/identity.h"

static int plan_sandbox(struct launch *launch)
{
	if (container_run_hooks(launch->container, AT_PLAN) < 0)
		return -1;
	if (!container_is_sandboxed(launch->container))
		return 0;
	/* Rootless Buildah always passes the flag, and its steps work with a keyring of their own. */
	if (is_build_step(launch->container->id, launch->config->bundle))
		launch->container->no_new_keyring = false;
	if (launch->options.no_pivot || launch->container->no_new_keyring)
		return fail("--no-pivot and --no-new-keyring would weaken the sandbox; leave them out");
	return 0;
}

static int plan_service(struct launch *launch)
{
	int activated = service_plan_activation(launch->process, launch->container->owns_pid_namespace);

	if (activated < 0)
		return -1;
	launch->first_stray_fd += activated;
	return service_plan_readiness(launch->container);
}

static int plan_cgroups(struct launch *launch)
{
	struct container *container = launch->container;
	struct pids_resources *pids = &container->config->resources.pids;
	const struct cgroup_request request = {
		.id = container->id,
		.path = launch->config->cgroups_path,
		.systemd = container->globals->systemd_cgroup,
		.sandboxed = container_is_sandboxed(container),
		.rootless = container->globals->rootless,
	};

	if (resctrl_plan(launch->config->intel_rdt, container->id, &container->resctrl) < 0)
		return -1;
	if (cgroup_plan(&request, launch->config, &container->cgroup) == 0)
		return 0;
	if (!pids->where_possible || error_code() != 0)
		return -1;
	pids->limit.set = false;
	return cgroup_plan(&request, launch->config, &container->cgroup);
}

static int plan_leaf(struct launch *launch)
{
	const struct container *container = launch->container;
	const struct seccomp_profile *filter = container->hooks.launch->filter_in_leaf;

	launch->in_leaf = filter && cgroup_leaf_suffices(&container->cgroup);
	return launch->in_leaf
	               ? seccomp_filter_compile(filter, container->globals->root, &launch->extra_filter)
	               : 0;
}

static const struct launch_step planning_steps[] = {
	{ "plan the sandbox", plan_sandbox },
	{ "plan for systemd", plan_service },
	{ "open the namespaces", namespaces_plan },
	{ "find the network devices", net_devices_plan },
	{ "find the root file system", rootfs_plan },
	{ "plan the capabilities", identity_plan },
	{ "plan the process", launch_plan },
	{ "plan for gVisor", gvisor_plan },
	{},
};

/* The state goes first: from here on, `delete --force` can finish a `create` that was killed. */
static int save_plan(struct launch *launch)
{
	struct container *container = launch->container;

	if (container_save(container) < 0 || container_save_config(container) < 0 ||
	    service_create_directory(container) < 0)
		return -1;
	launch->start_socket = unix_listen(container->directory, START_SOCKET, SOCK_SEQPACKET);
	return launch->start_socket < 0 ? -1 : 0;
}

static int spawn_init(struct launch *launch)
{
	struct container *container = launch->container;
	const struct config *config = launch->config;

	if (cgroup_create_for_clone(&container->cgroup, config, &launch->entrance.directory_fd) < 0 ||
	    launch_spawn(launch, init_steps) < 0 ||
	    process_start_time(launch->pid, &container->start_time) < 0)
		return -1;
	container->pid = launch->pid;
	container->pidfd = launch->pidfd;
	if (launch->clone_flags & CLONE_NEWUSER &&
	    idmap_write(launch->procfs, launch->pid, &config->uid_mappings, &config->gid_mappings) < 0)
		return fail_within("linux");
	return 0;
}

static int create_cgroups(struct launch *launch)
{
	struct container *container = launch->container;

	cgroup_close_entrance(&launch->entrance);
	if (cgroup_create_rest(&container->cgroup, launch->config) < 0 ||
	    cgroup_create_scope(&container->cgroup, launch->config, launch->pid) < 0 ||
	    resctrl_create(&container->resctrl, launch->config->intel_rdt) < 0)
		return -1;
	return cgroup_open_entrance(&container->cgroup, 0, NULL, &launch->entrance);
}

static int attach_sandbox(struct launch *launch)
{
	if (container_is_sandboxed(launch->container) && launch_await_namespaces(launch) < 0)
		return -1;
	return container_run_hooks(launch->container, AT_SPAWNED);
}

static int complete(struct launch *launch)
{
	struct container *container = launch->container;

	if (cgroup_finish(&container->cgroup, launch->config) < 0 ||
	    (launch->in_leaf && cgroup_move_to_leaf(&container->cgroup, launch->pid) < 0) ||
	    container_run_hooks(container, AT_CREATED) < 0)
		return -1;
	cgroup_release(&container->cgroup);
	container->complete = true;
	return container_save(container);
}

static const struct launch_step applying_steps[] = {
	{ "place the cgroups", plan_cgroups },
	{ "choose the filter for those cgroups", plan_leaf },
	{ "save the plan", save_plan },
	{ "spawn init", spawn_init },
	{ "create the cgroups", create_cgroups },
	{ "attach the sandbox", attach_sandbox },
	{ "move the network devices", net_devices_move },
	{ "set init up", launch_set_up },
	{ "save the state", complete },
	{ "announce init", launch_commit },
	{},
};

/* The caller hears of the first failure; one while undoing is a warning. */
static int undo(struct launch *launch)
{
	const char *cause = pool_strdup(error_text());
	int code = error_code();

	cause = container_end_reason(launch->container) ?: cause;
	launch_abort(launch);
	if (container_destroy(launch->container) < 0)
		log_warning("%s", error_text());
	error_adopt(code, cause);
	if (launch->clone_flags & CLONE_NEWUSER)
		label_advise_profile(launch->container->hooks.program);
	return -1;
}

int container_create(struct container *container, struct config *config, const struct create_options *options,
                     struct launch *ret_launch)
{
	struct hook_creation *creation = hook_begin_creation(&container->hooks, config);

	creation->host_egress = options->host_egress;
	creation->starts_at_once = options->starts_at_once;
	container->config = config;
	container->oci_version = config->oci_version;
	container->bundle = config->bundle;
	container->rootfs = config->root.path;
	container->created = timestamp_now();
	container->annotations = config->annotations;
	container->owns_pid_namespace = config->namespaces[NAMESPACE_PID].create;
	launch_init(ret_launch, container, &options->launch);

	ret_launch->process->exec_cpu_affinity = (struct cpu_affinity){};

	if (launch_run_steps(ret_launch, planning_steps) < 0)
		return -1;
	if (!options->launch.detach && foreground_hold_signals(&ret_launch->foreground) < 0)
		return -1;
	if (container_claim(container) < 0)
		return -1;
	return launch_run_steps(ret_launch, applying_steps) < 0 ? undo(ret_launch) : 0;
}
