/* Where the tmpfs of a container's layers stays until `delete`, whether or not the container runs. */
#pragma once

/* In the state directory. */
#define KEEPER_PID_FILE "keeper.pid"

/* For the mounts through which the host sees what a task wrote. */
#define LAYERS_INERT (MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC)

/* What agent-runc-keeper is started with. */
enum {
	KEEPER_FD_TREE = 3,
	KEEPER_FD_USER, /* the container's user namespace */
	KEEPER_FD_MOUNT_POINT, /* a directory that lasts as long as it is needed */
};

/* PROGRAM is the path of agent-runc. */
int layer_mount_put(int state_fd, const char *program, int tree, int user_namespace);
/* *RET_USER_NAMESPACE is one in which the caller may read all of it, or -1 if the caller needs none. */
int layer_mount_open(int state_fd, int *ret_user_namespace);
/* For one who still holds what layer_mount_open gave: replaces a keeper that was killed. */
int layer_mount_restore(int state_fd, const char *program, int tree, int user_namespace);
/* Unmounts the store NAME in a state directory, if it is there. */
int layer_mount_detach(int state_fd, const char *state_path, const char *name);
int layer_mount_clear(int state_fd, const char *state_path);
