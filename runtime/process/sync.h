/*
 * What a new container process and its parent say to each other. Either may answer with MESSAGE_ERROR, and
 * the child exits when its parent is gone.
 *
 *	parent                                  child
 *	                 <--- SYNC_BORN ------  the go-between, if namespaces are joined: .number is the pid
 *	v1 cgroups, id maps                     creates its namespaces meanwhile
 *	                 <--- SYNC_UNSHARED --
 *	AT_SPAWNED
 *	                 ---- SYNC_PROCEED -->  carries .number v1 cgroups, and perhaps a network to move to
 *	                 <--- SYNC_WANT_SOURCE  .number is the mount, or -1 for the root;
 *	                                        may carry a tree to id-map
 *	                 ---- MESSAGE_DONE -->  carries it
 *	                 <--- SYNC_MOUNTED ---  only if there are prestart or createRuntime hooks
 *	                 ---- MESSAGE_DONE -->
 *	                 <--- SYNC_TERMINAL --  carries the master
 *	                 <--- SYNC_READY -----
 *	state is saved
 *	                 ---- MESSAGE_DONE -->
 *
 * Init now hangs up, and goes on with whoever connects to its start socket. For `exec` the parent stays.
 *
 *	                 ---- SYNC_START ---->
 *	                 <--- SYNC_REFUSALS --  carries the second filter's listener; only to `task`
 *	                 <--- SYNC_LISTENER --  carries the seccomp listener
 *	                 ---- MESSAGE_DONE -->
 *	                 <--- MESSAGE_CLOSED -  by execve
 *
 * An earlier release's init may be waiting for this one's `start`: the second part must never change.
 */
#pragma once

#include "base/message.h"

enum {
	SYNC_START = MESSAGE_FIRST,
	SYNC_LISTENER,
	SYNC_BORN,
	SYNC_UNSHARED,
	SYNC_PROCEED,
	SYNC_WANT_SOURCE,
	SYNC_MOUNTED,
	SYNC_TERMINAL,
	SYNC_READY,
	SYNC_REFUSALS,
};
