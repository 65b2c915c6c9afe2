/*
 * `task` and `spec --agent`: from a few flags to an ordinary bundle, with the host's programs and no image.
 * The policy is all in annotations.
 */
#pragma once

#include <sys/types.h>

#include "base/decode.h"
#include "runtime/cli.h"

#define TASK_HOME "/home/task"

/* A JSON file in which an agent keeps its login, and the members that make that up, such as
 * "tokens.id_token". */
struct login_file {
	const char *place; /* in the home, such as "/.codex/auth.json" */
	strings members;
};

typedef VECTOR(struct login_file) login_files;

struct task {
	strings command;
	const char *workspace; /* absolute, and at the same path inside */
	const char *directory; /* where it starts, in the workspace */
	const char *home; /* as the task sees it */
	const char *kept_home; /* the directory of --home, or NULL */
	pairs home_links; /* from "/.cargo" to the caller's own */
	strings copies; /* from the caller's home into a new one, such as "/.inputrc" */
	login_files login_files;
	const char *covered; /* a directory of the host's that shows only the paths named below it, or NULL */
	const char *agent; /* its recipe, or NULL */
	const char *rootfs; /* NULL: the host's programs, in a skeleton */
	const char *review; /* the file for the changes to a throwaway workspace, or NULL */
	const char *resume; /* the review that its changes start from, or NULL */
	strings readable, writable; /* more of the host's paths, absolute */
	pairs links; /* from paths as the caller wrote them, to the real ones */
	strings variables; /* from --env */
	strings unset; /* from --unset */
	strings secret_names;
	strings implied_names; /* of secrets that are bound only if they are set */
	struct json *annotations;
	const char *init_program;
	uid_t uid;
	gid_t gid;
	bool nested; /* by a flag, or by the host file */
};

/* The flags that both commands take. */
extern const struct cli_option task_cli_options[];
bool task_options_given(void);
/* Reads those flags. */
int task_from_options(const struct globals *globals, const strings *command, struct task *ret);

/* config.json, for a root at ROOT_PATH. ENVIRONMENT is what the task starts from. */
struct json *task_config(const struct task *task, const char *root_path, const strings *environment,
                         bool terminal);
/* The caller's variables that mean something inside; with ALL unset, only the few that are never secret. */
strings task_environment(bool all);

/* Fills DIRECTORY with the little that a root needs around the host's programs. */
int task_write_skeleton(const struct task *task, const char *directory);
/* The host's paths that a skeleton is to be filled with. */
strings task_system_paths(void);
/* Whether PATH is one such as /bin, which a skeleton has even if it is a link. */
bool task_is_system_top(const char *path);

/* A few lines on stderr: what was refused or scrubbed, and the flag that would allow it. */
void task_print_summary(const struct globals *globals, const char *id);
