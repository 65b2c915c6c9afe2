/* Saves, loads and locks a container's state, and derives its status. */
#include "runtime/state/container.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/pidfd.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/builtin.h"
#include "runtime/cgroup/helper.h"
#include "runtime/cgroup/stats.h"

#define STATE_FILE "state.json"
#define SPARE_FILE "spare.json"
#define CONFIG_FILE "config.json"
#define STATE_FORMAT 1

#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-."

static uint64_t count_limit_hits(const void *cgroup, const char *resource)
{
	return cgroup_limit_hits(cgroup, resource);
}

int container_init(const struct globals *globals, const char *id, struct container *ret)
{
	if (!*id || *id == '.' || id[strspn(id, ID_CHARACTERS)] || strlen(id) > NAME_MAX)
		return fail(
			"invalid container id \"%s\"; use up to %d letters, digits and _+-. with no dot first",
			id, NAME_MAX);
	*ret = (struct container){
		.id = id,
		.globals = globals,
		.directory = -1,
		.pidfd = -1,
		.hooks = {
			.id = id,
			.state_root = globals->root,
			.annotations = &ret->annotations,
			.program = globals->program,
			.host_file = globals->host_file,
			.rootless = globals->rootless,
			.audit_fd = -1,
			.ending = { .exit_status = -1, count_limit_hits, &ret->cgroup },
		},
	};
	return 0;
}

void container_mark_as_task(struct container *container, const char *workspace, const char *program)
{
	container->hooks.task.workspace = workspace;
	/* By mistake, the first word may be an assignment or a whole command line, with a secret in it. */
	container->hooks.task.command = pool_copy(program, strcspn(program, "=" WHITE_SPACE));
}

static const char *state_path(const struct container *container)
{
	return pool_printf("%s/%s", container->globals->root, container->id);
}

static int fail_missing(const struct container *container)
{
	error_adopt(ENOENT, pool_printf("container does not exist: %s", container->id));
	return -1;
}

static bool is_deleted(const struct container *container)
{
	struct stat status;

	return fstat(container->directory, &status) < 0 || status.st_nlink == 0;
}

int container_lock(const struct container *container)
{
	if (TEMP_FAILURE_RETRY(flock(container->directory, LOCK_EX)) < 0)
		return fail_errno("lock %s", state_path(container));
	/* Whoever held the lock may have deleted the container. */
	return is_deleted(container) ? fail_missing(container) : 0;
}

static int open_directory(struct container *container, enum container_access access)
{
	container->directory = open(state_path(container), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (container->directory < 0 && (errno == ENOENT || errno == ENOTDIR))
		return fail_missing(container);
	if (container->directory < 0)
		return fail_errno("open %s", state_path(container));
	return access == CONTAINER_LOCK ? container_lock(container) : 0;
}

static int fail_taken(const struct container *container)
{
	return fail("container with given ID already exists: %s; delete it or choose another", container->id);
}

int container_ids(const struct globals *globals, strings *ret)
{
	strings names = {};

	*ret = (strings){};
	if (directory_list(AT_FDCWD, globals->root, &names) < 0 && error_code() != ENOENT)
		return -1;
	strings_sort(&names);
	strings_for_each(name, &names)
		if (*name != '.')
			strings_add(ret, name);
	return 0;
}

int container_make_root(const struct globals *globals)
{
	return directory_make(globals->root, 0700) < 0
	               ? fail_advising("choose another place with --root or XDG_RUNTIME_DIR")
	               : 0;
}

int container_claim(struct container *container)
{
	if (container_make_root(container->globals) < 0)
		return -1;
	if (mkdir(state_path(container), 0700) < 0)
		return errno == EEXIST ? fail_taken(container)
		                       : fail_errno("create %s", state_path(container));
	if (open_directory(container, CONTAINER_LOCK) < 0) {
		rmdir(state_path(container));
		return -1;
	}
	/* Before we had the lock, `delete --force` may have made way for a rival's directory. */
	return faccessat(container->directory, STATE_FILE, F_OK, 0) == 0 ? fail_taken(container) : 0;
}

void container_unlock(const struct container *container)
{
	flock(container->directory, LOCK_UN);
}

void container_close(struct container *container)
{
	close_fd(&container->directory);
	close_fd(&container->pidfd);
}

static int decode_cgroup(const struct json *value, const struct field *field, void *member)
{
	return cgroup_load(value, member);
}

static const struct schema state_schema = {
	sizeof(struct container),
	(const struct field[]){
		FIELD("ociVersion", struct container, oci_version, .required = true),
		FIELD("bundle", struct container, bundle, .required = true),
		FIELD("rootfs", struct container, rootfs, .required = true),
		FIELD("created", struct container, created, .required = true),
		FIELD("annotations", struct container, annotations),
		FIELD("gvisor", struct container, hooks.has_guest),
		FIELD("workspace", struct container, hooks.task.workspace),
		FIELD("command", struct container, hooks.task.command),
		FIELD("pid", struct container, pid, .max = INT32_MAX),
		FIELD("startTime", struct container, start_time),
		FIELD("complete", struct container, complete),
		FIELD("ownsPidNamespace", struct container, owns_pid_namespace),
		FIELD("noNewKeyring", struct container, no_new_keyring),
		FIELD("coveredMountId", struct container, covered_mount_id),
		FIELD_WITH(decode_cgroup, "cgroup", struct container, cgroup, .required = true),
		OBJECT("resctrl", struct container, resctrl, resctrl_schema),
		{},
	},
};

static void add_annotations(struct json *object, const struct container *container)
{
	struct json *annotations =
		container->annotations.count ? json_add_object(object, "annotations") : NULL;

	vector_for_each(annotation, &container->annotations)
		json_add_string(annotations, annotation->key, annotation->value);
}

static void add_task(struct json *object, const struct container *container)
{
	json_add_string(object, "command", container->hooks.task.command);
	json_add_string(object, "workspace", container->hooks.task.workspace);
}

int container_save(const struct container *container)
{
	struct json *state = json_add_object(NULL, NULL);

	json_add_unsigned(state, "format", STATE_FORMAT);
	json_add_string(state, "ociVersion", container->oci_version);
	json_add_string(state, "bundle", container->bundle);
	json_add_string(state, "rootfs", container->rootfs);
	json_add_string(state, "created", container->created);
	add_annotations(state, container);
	add_task(state, container);
	json_add_unsigned(state, "pid", container->pid);
	json_add_unsigned(state, "startTime", container->start_time);
	json_add_boolean(state, "complete", container->complete);
	json_add_boolean(state, "ownsPidNamespace", container->owns_pid_namespace);
	if (container->hooks.has_guest)
		json_add_boolean(state, "gvisor", true);
	json_add_boolean(state, "noNewKeyring", container->no_new_keyring);
	json_add_unsigned(state, "coveredMountId", container->covered_mount_id);
	cgroup_save(&container->cgroup, json_add_object(state, "cgroup"));
	if (container->resctrl.group)
		resctrl_save(&container->resctrl, json_add_object(state, "resctrl"));
	if (json_write_file(container->directory, STATE_FILE, state) < 0)
		return -1;
	return container->complete ? json_write_file(container->directory, SPARE_FILE, state) : 0;
}

/* A `create` or a `delete` that is still at work holds the lock. */
static bool is_locked_by_another(const struct container *container)
{
	cleanup_close int probe = openat(container->directory, ".", O_RDONLY | O_CLOEXEC);

	return flock(probe, LOCK_SH | LOCK_NB) < 0;
}

static bool is_coming_or_going(const struct container *container)
{
	return is_locked_by_another(container) || is_deleted(container);
}

static int load_state(struct container *container, const char *file, enum container_access access)
{
	struct container loaded = *container;
	struct json *state;
	const struct json *format;

	if (json_read_file(container->directory, file, &state) == 0) {
		format = json_get(state, "format");
		if (format && !text_equal(format->text, pool_printf("%d", STATE_FORMAT)))
			return fail("container %s was created by a later agent-runc; use that one",
			            container->id);
		/* containerd keeps the state of both in one root. */
		if (json_get(state, "init_process_pid"))
			return fail_missing(container);
		if (decode(state, &state_schema, &loaded) == 0) {
			*container = loaded;
			return 0;
		}
	} else if (error_code() == ENOENT && access == CONTAINER_READ && is_coming_or_going(container)) {
		return fail_missing(container);
	} else if (error_code() && error_code() != ENOENT) {
		return -1;
	}
	error_adopt(EBADMSG,
	            pool_printf("the state of container %s is unusable (%s); remove it with delete --force",
	                        container->id, error_text()));
	return -1;
}

static int find_init(struct container *container)
{
	if (container->pid) {
		container->pidfd = pidfd_open_checked((pid_t)container->pid, container->start_time);
		if (container->pidfd < 0 && error_code() != ESRCH)
			return -1;
	}
	if (container->pidfd < 0)
		cgroup_forget_taken(&container->cgroup);
	return 0;
}

int container_open(const struct globals *globals, const char *id, enum container_access access,
                   struct container *ret)
{
	if (container_init(globals, id, ret) < 0 || open_directory(ret, access) < 0 ||
	    load_state(ret, STATE_FILE, access) < 0)
		return -1;
	return find_init(ret);
}

int container_salvage(struct container *container)
{
	if (load_state(container, SPARE_FILE, CONTAINER_LOCK) == 0)
		return find_init(container);
	return error_code() == EBADMSG ? 0 : -1;
}

/* Go's decoder, and so ours, takes a member in any letter case. */
static struct json *member_in_any_case(const struct json *object, const char *name)
{
	json_for_each(member, object)
		if (strcasecmp(member->key, name) == 0)
			return member;
	return NULL;
}

int container_save_config(const struct container *container)
{
	const struct config *config = container->config;
	struct json *process = member_in_any_case(config->document, "process");

	if (config->process) {
		const struct json *environment = member_in_any_case(process, "env");

		if (environment)
			json_remove(process, environment->key);
		json_add_strings(process, "env", &config->process->env);
	}
	return json_write_file(container->directory, CONFIG_FILE, config->document);
}

int container_load_config(struct container *container)
{
	struct config *config = pool_new(struct config);
	struct json *document;

	if (container->config)
		return 0;
	if (json_read_file(container->directory, CONFIG_FILE, &document) < 0 ||
	    config_decode(document, container->bundle, config) < 0)
		return fail_within("the state of container %s", container->id);
	container->config = config;
	return 0;
}

int container_remove_state(const struct container *container)
{
	/* A task's bundle is there too, and both `task` and its guard may have been killed. */
	if (container->hooks.task.workspace && text_after(basename(container->bundle), TASK_BUNDLE_PREFIX) &&
	    directory_remove(AT_FDCWD,
	                     pool_printf("%s/%s", container->globals->root, basename(container->bundle))) < 0)
		return -1;
	return directory_remove(AT_FDCWD, state_path(container));
}

enum container_status container_status(const struct container *container)
{
	if (!container->complete)
		return is_locked_by_another(container) ? STATUS_CREATING : STATUS_STOPPED;
	if (container->pidfd < 0 || pidfd_wait(container->pidfd, 0) > 0)
		return STATUS_STOPPED;
	if (cgroup_is_frozen(&container->cgroup))
		return STATUS_PAUSED;
	return faccessat(container->directory, START_SOCKET, F_OK, 0) == 0 ? STATUS_CREATED : STATUS_RUNNING;
}

const char *container_status_name(enum container_status status)
{
	static const char *const names[] = { "creating", "created", "running", "paused", "stopped" };

	return names[status];
}

struct json *container_oci_state(const struct container *container, enum container_status status, pid_t pid)
{
	struct json *state = json_add_object(NULL, NULL);

	json_add_string(state, "ociVersion", container->oci_version);
	json_add_string(state, "id", container->id);
	json_add_signed(state, "pid", status == STATUS_STOPPED ? 0 : pid);
	json_add_string(state, "status", container_status_name(status));
	json_add_string(state, "bundle", container->bundle);
	add_annotations(state, container);
	return state;
}

const char *container_end_reason(struct container *container)
{
	container_run_hooks(container, AT_EXIT_REASON);
	return container->hooks.ending.reason;
}

struct json *container_describe(struct container *container)
{
	struct json *state =
		container_oci_state(container, container_status(container), (pid_t)container->pid);

	json_add_string(state, "rootfs", container->rootfs);
	json_add_string(state, "created", container->created);
	json_add_string(state, "reason", container_end_reason(container));
	add_task(state, container);
	return state;
}

int container_run_hooks(struct container *container, enum lifecycle_point point)
{
	struct cgroup *cgroup = &container->cgroup;

	container->hooks.state_fd = container->directory;
	container->hooks.config = container->config;
	container->hooks.pid = (pid_t)container->pid;
	container->hooks.pidfd = container->pidfd;
	container->hooks.charged_helper = cgroup->helper.pid;
	if (builtin_hooks_run(point, &container->hooks) < 0)
		return -1;
	if (container->hooks.charged_helper == cgroup->helper.pid)
		return 0;
	if (cgroup_adopt_helper(cgroup, container->hooks.charged_helper, cgroup_is_frozen(cgroup)) < 0)
		return -1;
	return container_save(container);
}
