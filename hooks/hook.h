/*
 * What a built-in hook is, and what it is told. At named points of the lifecycle the runtime calls the hooks,
 * which may refuse, edit the config, and answer through the context.
 */
#pragma once

#include <sys/types.h>

#include "spec/oci/config.h"
#include "spec/policy/host_file.h"

enum lifecycle_point {
	/* `create`, before any side effect but a Pod's layer. The state directory does not exist yet. */
	AT_PLAN,
	/* `create`: init has its namespaces and id mappings, and waits. */
	AT_SPAWNED,
	/* In init, as the container's root: mounts are made, and the host's root and /proc still there. */
	AT_MOUNTED,
	/* `create`: init is set up and waits for `start`. */
	AT_CREATED,
	/* `start`, before init is released. */
	AT_START,
	/* `exec` and `update`, before any side effect. */
	AT_EXEC,
	AT_UPDATE,

	/*
	 * From here on every hook runs, last to first, and for plain containers too. Any earlier point may
	 * have been cut short, and the config and the policy may be NULL.
	 */

	/* Someone wants to know why the container stopped. */
	AT_EXIT_REASON,
	/* `delete`, or a failed `create`: init is dead, and the cgroups go next. */
	AT_STOPPED,
	/* The state directory goes next. */
	AT_DELETE,
	LIFECYCLE_POINTS,
};

#define KEPT_HOME_FILES "files"

struct hook_context;

/* What only the process that runs `create`, and the init that it forks, can know. */
struct hook_creation {
	bool starts_at_once; /* nobody gets a turn between `create` and `start` */
	bool is_preview; /* AT_PLAN is the only point, and no container follows */
	bool host_egress; /* the caller offers its own network */
	int root_fd; /* the container's root, in init */

	/* Set by the policy hook: */
	const struct host_file *host;
	const char *joined_id; /* the sandbox whose network this container joins, or NULL */
	const char *audit_directory;

	/*
	 * May be set AT_PLAN. Init calls it with the tree of each bind, and of the root (MOUNT is NULL),
	 * before attaching it. It returns TREE, or another to attach instead.
	 */
	int (*substitute_tree)(struct hook_context *context, const struct mount *mount, int tree);

	/* May be set AT_PLAN: the task can make mount namespaces, and each must keep all of its mount points.
	 */
	bool anchors_mounts;
	/* May be set AT_PLAN: the bytes that the tmpfs mounts without a size may hold together. */
	uint64_t shared_tmpfs_size;
	const char *runsc; /* set AT_PLAN, with has_guest */

	/* What each hook carries from one point to the next; NULL until it needs any. */
	struct host_mounts *host_mounts;
	struct sandbox_tmpfs *tmpfs;
	struct scrub_plan *scrub;
	struct supervisor_link *supervisor;
	struct ca_call *ca_call;
	struct layer_plan *layers;
	struct protect_plan *protect;
};

/* A process that is about to run: init, or that of `exec`. */
struct hook_launch {
	struct process *process;
	struct held_secrets *secrets; /* the secrets hooks' own */

	/* Answers to the runtime: */
	int network_fd; /* a network namespace that the process moves to, or -1 */
	struct seccomp_profile *default_filter; /* for a config that has none */
	struct seccomp_profile *extra_filter; /* loaded in addition to the config's */
	struct seccomp_profile
		*filter_in_leaf; /* in its place, if init can be kept below its cgroup; or NULL */
	/* Those above then hold for the guest, and these for gVisor itself. */
	struct seccomp_profile *runsc_filters[2];
};

/* How a container ended. */
struct hook_ending {
	int exit_status; /* init's, or -1 if the caller did not wait for it */
	/* AT_STOPPED: how often the limit on "memory" or "pids" has struck in CGROUP. */
	uint64_t (*count_limit_hits)(const void *cgroup, const char *resource);
	const void *cgroup;
	const char *reason; /* the answer AT_EXIT_REASON: why the sandbox ended the task, if it did */
};

struct hook_context {
	const char *id;
	/* Absolute. It holds a directory for each container id, and ids never start with ".". */
	const char *state_root;
	int state_fd; /* the container's own directory, where a hook may keep files */
	const pairs *annotations; /* the config's, also where that is not loaded */
	const char *program; /* the path of agent-runc itself */
	const char *host_file; /* as --policy names it, or NULL */
	bool rootless;
	const struct layer_filler *layer_filler; /* gives a throwaway layer its first changes; may be NULL */
	bool ends_with_caller; /* the sandbox must not outlive the process that creates it */
	/* The private directory of `task --home`, or NULL. The task's home is KEPT_HOME_FILES in it. */
	const char *kept_home;
	const char *logins; /* the file that keeps the tokens of secrets.oauth, or NULL */
	/* The directory with a copy of each file that the user trusts, at the file's own path; or NULL. */
	const char *trust_record;
	/* Both are NULL unless `task` made the container. The command is without its arguments. */
	struct {
		const char *workspace, *command;
	} task;

	/* After `create`: as it was given, but for process.env, which is as AT_PLAN left it. */
	struct config *config;
	pid_t pid; /* init, from AT_SPAWNED on */
	int pidfd; /* init, or -1 */
	struct policy *policy; /* set by the policy hook; NULL for a plain container */
	bool has_guest; /* set AT_PLAN, and kept: the container's processes run on gVisor */
	int audit_fd; /* set by the audit hook, or -1 */
	/* The helper that counts against the container's limits, or 0. A hook may name one AT_CREATED or
	 * AT_UPDATE. */
	pid_t charged_helper;

	/* Each is NULL in a command that has no such phase. */
	struct hook_creation *creation;
	struct hook_launch *launch;
	struct resources *update;

	struct hook_ending ending;
};

struct builtin_hook {
	int (*at[LIFECYCLE_POINTS])(struct hook_context *context);
};

/* These give CONTEXT its part for the phase. A creation includes the launch of init. */
void hook_begin_launch(struct hook_context *context, struct process *process);
struct hook_creation *hook_begin_creation(struct hook_context *context, struct config *config);

/* The container that holds the Pod's namespaces, or NULL outside a Pod. */
const char *pause_container_id(const struct hook_context *context);
bool is_pause_container(const struct hook_context *context);
/* During `create`: the state directory of the sandbox that the container joins. */
int joined_sandbox_open(const struct hook_context *context);

/* From AT_SPAWNED on: one of init's, by its name in /proc. */
int hook_open_namespace(const struct hook_context *context, const char *kind);
