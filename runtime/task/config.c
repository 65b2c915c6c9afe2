/* Writes a task's config.json. */
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/hook.h"
#include "hooks/layers/ephemeral.h"
#include "runtime/task/home/home.h"
#include "runtime/task/nesting.h"
#include "runtime/task/task.h"
#include "spec/oci/process.h"
#include "spec/oci/template.h"
#include "spec/policy/policy.h"
#include "spec/policy/scrub.h"

#define INIT_PATH "/dev/init"

static bool is_named(const char *variable, const char *patterns)
{
	const char *name = pool_copy(variable, strcspn(variable, "="));
	strings list = text_split(patterns, " ");

	strings_for_each(pattern, &list)
		if (fnmatch(pattern, name, 0) == 0)
			return true;
	return false;
}

strings task_environment(bool all)
{
	static const char harmless[] = "PATH TERM COLORTERM LANG LANGUAGE LC_* TZ";
	/* They name places and services of the caller's session, none of which is there. */
	static const char stale[] =
		"XDG_* DBUS_* DISPLAY WAYLAND_DISPLAY XAUTHORITY TMPDIR TMP TEMP MAIL OLDPWD PWD _ "
		"SHLVL SUDO_* SSH_CLIENT SSH_CONNECTION SSH_TTY TMUX* NOTIFY_SOCKET LISTEN_* HOSTNAME";
	strings kept = {};

	for (char **variable = environ; *variable; variable++)
		if (**variable != '=' && strchr(*variable, '=') &&
		    (all ? !is_named(*variable, stale) : is_named(*variable, harmless)))
			strings_add(&kept, *variable);
	return kept;
}

/* Or git would commit the placeholders. */
static void name_placeholder_files(const struct task *task, strings *environment)
{
	removals files = {};

	strings_for_each(name, &task->secret_names)
		if (*name == '/')
			*vector_push(&files) = (struct removal){ .name = name };
	if (files.count)
		environment_set(environment, PLACEHOLDER_FILES_VARIABLE, removals_summary(&files));
}

/* Nothing of the template's capabilities or limits: a task is its user, as on the host. */
static void set_process(struct json *document, const struct task *task, strings environment, bool terminal)
{
	struct json *process, *user;
	strings args = text_split(INIT_PATH, " ");

	strings_for_each(word, &task->command)
		strings_add(&args, word);
	strings_for_each(name, &task->unset)
		environment_set(&environment, name, NULL);
	environment_set(&environment, "HOME", task->home);
	environment_set(&environment, JOB_VARIABLE, "");
	name_placeholder_files(task, &environment);
	if (task->rootfs || !environment_get(&environment, "PATH"))
		environment_set(&environment, "PATH", DEFAULT_PATH);
	strings_for_each(variable, &task->variables)
		environment_set(&environment, pool_copy(variable, strcspn(variable, "=")),
		                strchr(variable, '=') + 1);

	json_remove(document, "process");
	process = json_add_object(document, "process");
	json_add_boolean(process, "terminal", terminal);
	user = json_add_object(process, "user");
	json_add_unsigned(user, "uid", task->uid);
	json_add_unsigned(user, "gid", task->gid);
	json_add_strings(process, "args", &args);
	json_add_strings(process, "env", &environment);
	json_add_string(process, "cwd", task->directory);
	json_add_boolean(process, "noNewPrivileges", true);
}

struct bind {
	const char *path, *options;
	const char *source; /* NULL: the same path */
};

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct bind *)a)->path, ((const struct bind *)b)->path);
}

/* In order of path, so that each lies on top of those above it. */
static void add_binds(struct json *document, const struct task *task)
{
	static const char read_only[] = "rbind rro rnosuid rnodev", writable[] = "rbind rnosuid rnodev";
	strings system = task->rootfs ? (strings){} : task_system_paths();
	VECTOR(struct bind) binds = {};

	strings_for_each(path, &system)
		if (!text_equal(path, task->workspace))
			*vector_push(&binds) = (struct bind){ path, read_only };
	strings_for_each(path, &task->readable)
		*vector_push(&binds) = (struct bind){ path, read_only };
	strings_for_each(name, &task->secret_names)
		if (*name == '/')
			*vector_push(&binds) = (struct bind){ name, read_only };
	strings_for_each(path, &task->writable)
		*vector_push(&binds) = (struct bind){ path, writable };
	if (!strings_contain(&task->readable, task->workspace))
		*vector_push(&binds) = (struct bind){ task->workspace, writable };
	if (task->kept_home)
		*vector_push(&binds) = (struct bind){ task->home, "bind nosuid nodev",
			                              pool_printf("%s/" KEPT_HOME_FILES, task->kept_home) };
	if (task->covered)
		*vector_push(&binds) = (struct bind){ task->covered };

	if (binds.count)
		qsort(binds.items, binds.count, sizeof(*binds.items), by_path);
	vector_for_each(bind, &binds)
		if (text_equal(bind->path, task->covered))
			template_add_mount(document, bind->path, "tmpfs", "tmpfs",
			                   "ro nosuid nodev mode=755");
		else
			template_add_mount(document, bind->path, "bind", bind->source ?: bind->path,
			                   bind->options);
}

static void set_mounts(struct json *document, const struct task *task)
{
	const char *owned = pool_printf("nosuid nodev mode=700 uid=%u gid=%u", task->uid, task->gid);
	/* The skeleton's links may lie below these. */
	const char *shared =
		task->links.count ? "nosuid nodev mode=1777 tmpcopyup" : "nosuid nodev mode=1777";

	json_remove(document, "mounts");
	json_add_array(document, "mounts");
	template_add_mount(document, "/proc", "proc", "proc", "nosuid noexec nodev");
	template_add_mount(document, "/sys", "sysfs", "sysfs", "nosuid noexec nodev ro");
	template_add_mount(document, "/dev", "tmpfs", "tmpfs", "nosuid mode=755 size=65536k");
	template_add_mount(document, "/dev/pts", "devpts", "devpts",
	                   "nosuid noexec newinstance ptmxmode=0666 mode=0620");
	template_add_mount(document, "/dev/shm", "tmpfs", "shm", "nosuid nodev mode=1777");
	template_add_mount(document, INIT_PATH, "bind", task->init_program, "bind ro nosuid nodev");
	template_add_mount(document, "/tmp", "tmpfs", "tmpfs", shared);
	template_add_mount(document, "/var/tmp", "tmpfs", "tmpfs", shared);
	if (!task->kept_home)
		template_add_mount(document, task->home, "tmpfs", "tmpfs",
		                   home_has_content(task) ? pool_printf("%s tmpcopyup", owned) : owned);
	add_binds(document, task);
}

/* A rootfs of the user's gets a throwaway layer, which also takes the mount points. */
static void set_root(struct json *document, const struct task *task, const char *path)
{
	struct json *root, *annotations = json_add_copy(document, "annotations", task->annotations);

	json_remove(document, "root");
	root = json_add_object(document, "root");
	json_add_string(root, "path", task->rootfs ?: path);
	json_add_boolean(root, "readonly", !task->rootfs);
	if (task->rootfs)
		json_add_string(annotations, POLICY_PREFIX "ephemeral", "true");
	if (task->review)
		json_add_string(annotations, POLICY_PREFIX "ephemeral.paths",
		                ephemeral_path_entry(task->workspace));
	/* Any annotation turns the sandbox on, and this one leaves the host file's defaults in force. */
	if (!annotations->count)
		json_add_string(annotations, POLICY_PREFIX "keys", "");
}

struct json *task_config(const struct task *task, const char *root_path, const strings *environment,
                         bool terminal)
{
	struct json *document = template_default(), *platform = json_get(document, "linux");

	json_get(document, "hostname")->text = "task";
	set_process(document, task, *environment, terminal);
	set_root(document, task, root_path);
	set_mounts(document, task);
	if (geteuid() != 0) {
		json_remove(platform, "resources");
		template_map_user(document, task->uid, task->gid, task->uid, task->gid);
	}
	if (task->nested)
		nesting_adapt_config(task, document);
	return document;
}
