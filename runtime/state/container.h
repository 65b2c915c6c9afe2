/*
 * A container as it is kept between commands, in ROOT/ID:
 *
 *	state.json    the format version, init's pid and start time, the cgroups
 *	spare.json    a copy of it once `create` is complete, for `delete --force` if the first is damaged
 *	config.json   the config, without the variables that were scrubbed
 *	start.sock    where init waits; it exists until `start`
 *
 * and whatever the built-in hooks add. Files are replaced by rename, so reading takes no lock. Commands that
 * change a container hold an flock on the directory.
 */
#pragma once

#include "hooks/hook.h"
#include "runtime/cgroup/cgroup.h"
#include "runtime/cgroup/resctrl.h"
#include "runtime/cli.h"

#define START_SOCKET "start.sock"

enum container_status {
	STATUS_CREATING,
	STATUS_CREATED,
	STATUS_RUNNING,
	STATUS_PAUSED,
	STATUS_STOPPED,
};

struct container {
	const char *id;
	const struct globals *globals;
	int directory;

	/* state.json: */
	const char *oci_version, *bundle, *rootfs, *created;
	pairs annotations;
	uint32_t pid; /* 0 until init is born */
	uint64_t start_time;
	bool complete; /* `create` came to its end */
	bool owns_pid_namespace; /* so the death of init is the death of all */
	bool no_new_keyring;
	uint64_t covered_mount_id; /* without a mount namespace: the mount that rootfs was on before ours */
	struct cgroup cgroup;
	struct resctrl resctrl;

	int pidfd; /* -1 if init was dead when the container was opened */
	struct config *config; /* after container_load_config */
	struct hook_context hooks;
};

static inline bool container_is_sandboxed(const struct container *container)
{
	return container->hooks.policy != NULL;
}

enum container_access {
	CONTAINER_READ,
	CONTAINER_LOCK,
};

/* Prepares a container that exists nowhere yet. */
int container_init(const struct globals *globals, const char *id, struct container *ret);
/* Before `create`: notes what `list` shows of a task, and what finds it from its workspace. */
void container_mark_as_task(struct container *container, const char *workspace, const char *program);
/* In the state root, followed by a random tag. */
#define TASK_BUNDLE_PREFIX ".task-"

/* Sorted. There are none without a state root. */
int container_ids(const struct globals *globals, strings *ret);
/* Makes the state root if need be. */
int container_make_root(const struct globals *globals);
/* Takes the id, by making and locking the directory. */
int container_claim(struct container *container);

/* The error code is ENOENT if there is no such container, and EBADMSG if its state cannot be read. */
int container_open(const struct globals *globals, const char *id, enum container_access access,
                   struct container *ret);
/* After EBADMSG: finds out what it can, for container_destroy. */
int container_salvage(struct container *container);
int container_load_config(struct container *container);
int container_lock(const struct container *container);
void container_unlock(const struct container *container);
void container_close(struct container *container);

int container_save(const struct container *container);
int container_save_config(const struct container *container);
int container_remove_state(const struct container *container);

enum container_status container_status(const struct container *container);
const char *container_status_name(enum container_status status);

/* The state as the specification defines it, for hooks. */
struct json *container_oci_state(const struct container *container, enum container_status status, pid_t pid);
/* The same with runc's additions, for `state` and `list`. */
struct json *container_describe(struct container *container);
/* Why the sandbox ended the task, or NULL. */
const char *container_end_reason(struct container *container);

/* Runs the built-in hooks, with their context brought up to date, and adopts a helper that they name. */
int container_run_hooks(struct container *container, enum lifecycle_point point);
