/*
 * Removes and hides a sandbox's credentials, and tells the task which.
 *
 * Variables and whole mounts go at AT_PLAN, by editing the config. Files can only be judged where the task
 * will meet them, so init searches and masks them at AT_MOUNTED. Init may be unable to write to the state
 * directory; it hands the list back in a memory file, which AT_CREATED stores for `exec`.
 */
#include "hooks/scrub/scrub.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/capability.h>

#include "base/cleanup.h"
#include "base/passwd.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/mounts/host_mount.h"
#include "hooks/mounts/mask.h"
#include "hooks/mounts/pin.h"
#include "hooks/mounts/sandbox_tmpfs.h"
#include "hooks/scrub/mounts.h"
#include "hooks/scrub/nested.h"
#include "hooks/scrub/pattern.h"
#include "hooks/scrub/search.h"

#define REMOVALS_FILE "scrubbed.json"
#define FILE_KIND "file"

/* Where the container would see a file of the runtime's own that holds secrets. */
struct exposure {
	const char *path, *reason;
	struct stat status;
};

/* From AT_PLAN to the later points of the same `create`. */
struct scrub_plan {
	removals removed, gaps;
	strings secret_files;
	strings ways; /* by which the hidden files were found */
	const host_mounts *host_mounts;
	VECTOR(struct exposure) exposures;
	int removals_fd;
};

static int leave_out_mounts(struct scrub_plan *plan, struct config *config, const struct policy *policy)
{
	__typeof__(config->mounts) kept = {};

	mounts_for_each(mount, config) {
		int omitted = scrub_omits_mount(policy, mount, &plan->secret_files);

		if (omitted < 0)
			return -1;
		if (omitted)
			*vector_push(&plan->removed) =
				(struct removal){ "mount", path_clean(mount->destination),
				                  "credential store" };
		else
			*vector_push(&kept) = mount;
	}
	config->mounts = kept;
	return 0;
}

static int locate(struct scrub_plan *plan, const char *path, const char *reason)
{
	struct exposure exposure = { .reason = reason };
	struct path_ancestry ancestry;

	if (stat(path, &exposure.status) < 0)
		return errno == ENOENT ? 0 : fail_errno("examine %s", path);
	if (path_ancestry_of(path, &ancestry) < 0)
		return -1;
	vector_for_each(host_mount, plan->host_mounts)
		if ((exposure.path = host_mount_shows(host_mount, &ancestry)))
			*vector_push(&plan->exposures) = exposure;
	return 0;
}

/* The host file's password is not for a policy to keep. config.json has the environment before scrubbing. */
static int locate_own_files(const struct hook_context *context)
{
	struct scrub_plan *plan = context->creation->scrub;
	if (context->creation->host->proxy.credentials &&
	    locate(plan, context->creation->host->path, "the proxy's password") < 0)
		return -1;
	vector_for_each(exposure, &plan->exposures)
		if (scrub_keeps_path(context->policy, exposure->path))
			return fail(
				POLICY_PREFIX
				"scrub.keep: %s is the host file, which holds the proxy's password; keep less",
				exposure->path);
	return locate(plan, pool_printf("%s/config.json", context->config->bundle), "the bundle's config");
}

/* git stops at a global config that it cannot read. */
static void spare_git(strings *environment, const removals *removed)
{
	const char *home = environment_get(environment, "HOME");

	if (environment_get(environment, "GIT_CONFIG_GLOBAL"))
		return;
	vector_for_each(removal, removed)
		if (text_equal(removal->kind, FILE_KIND) &&
		    (text_ends_with(removal->name, "/.gitconfig") ||
		     text_ends_with(removal->name, "/.config/git/config")) &&
		    path_below(removal->name, path_clean(home ?: "/")))
			environment_set(environment, "GIT_CONFIG_GLOBAL", "/dev/null");
}

static void announce(struct process *process, const removals *removed)
{
	if (!removed->count)
		return;
	environment_set(&process->env, SCRUBBED_VARIABLE, removals_summary(removed));
	spare_git(&process->env, removed);
}

static int plan_scrubbing(struct hook_context *context)
{
	struct scrub_plan *plan = context->creation->scrub = pool_new(struct scrub_plan);
	struct scrubbed_environment environment =
		scrub_environment(context->policy, &context->launch->process->env, &plan->removed);

	context->launch->process->env = environment.kept;
	plan->secret_files = environment.secret_files;
	if (leave_out_mounts(plan, context->config, context->policy) < 0 ||
	    host_mounts_get(context, &plan->host_mounts) < 0 || locate_own_files(context) < 0)
		return -1;
	plan->removals_fd = memory_file(REMOVALS_FILE, NULL, 0);
	return plan->removals_fd < 0 ? -1 : 0;
}

static const char *first_hidden(const removals *removed)
{
	vector_for_each(removal, removed)
		if (text_equal(removal->kind, FILE_KIND))
			return removal->name;
	return NULL;
}

/* Confinement admits CAP_SYS_ADMIN in a user namespace, where it is still enough to unmount a mask. */
static int check_masks_hold(const struct process *process, const removals *removed)
{
	const char *hidden = first_hidden(removed);

	if (hidden && process_may_gain(process, CAP_SYS_ADMIN))
		return fail(
			"%s cannot be hidden from a process with CAP_SYS_ADMIN; drop the capability, or add the "
			"path to " POLICY_PREFIX "scrub.keep",
			hidden);
	return 0;
}

static int show_substitute(const struct hook_context *context, const struct finding *finding)
{
	const char *name = pool_printf("scrubbed-%zu", context->creation->scrub->removed.count);
	int tmpfs = sandbox_tmpfs_open(context);

	if (tmpfs < 0 ||
	    sandbox_tmpfs_write(tmpfs, name, finding->substitute, strlen(finding->substitute)) < 0)
		return -1;
	return sandbox_tmpfs_cover(tmpfs, name, finding->fd);
}

static int hide(const struct finding *finding, void *data)
{
	const struct hook_context *context = data;
	struct scrub_plan *plan = context->creation->scrub;

	if (!first_hidden(&plan->removed) && mask_contain(context->creation->root_fd) < 0)
		return -1;
	if ((finding->substitute ? show_substitute(context, finding)
	                         : mask_apply(finding->fd, finding->is_directory)) < 0)
		return fail_within("hide %s", finding->path);
	strings_add(&plan->ways, finding->way);
	*vector_push(&plan->removed) = (struct removal){ FILE_KIND, finding->path, finding->reason };
	return 0;
}

/* Programs disagree on which is the home: ssh asks /etc/passwd, most others HOME. */
static int search_homes(struct search *search, const struct process *process)
{
	const char *homes[] = { environment_get(&process->env, "HOME"), NULL };

	if (passwd_home(search->root, search->user->uid, &homes[1]) < 0)
		return -1;
	if (text_equal(homes[0], homes[1]))
		homes[1] = NULL;
	array_for_each(home, homes)
		if (*home && !strings_contain(&search->binds, path_clean(*home)) &&
		    search_top(search, path_clean(*home), NULL) < 0)
			return -1;
	return 0;
}

static bool is_system_directory(const char *path)
{
	static const char *const directories[] = { "/usr",   "/etc",     "/bin",    "/sbin", "/lib",
		                                   "/lib32", "/lib64",   "/libx32", "/opt",  "/nix",
		                                   "/snap",  "/var/lib", "/sys",    "/dev" };

	array_for_each(directory, directories)
		if (path_below(path, *directory))
			return true;
	return false;
}

/* By its path, or by a file of its kind if it is also on PATH. No task can choose a path, or PATH. */
static bool is_toolchain(const struct search *search, const char *directory, const struct process *process)
{
	strings patterns = text_split(
		"*/node_modules */.nvm */.nvm/* */fnm/* */.volta */.asdf */mise */.pyenv */uv/python "
		"*/uv/python/* */.local/lib */.rustup */rustup */.linuxbrew",
		" ");
	strings marks = text_split("conda-meta include/node lib/rustlib pkg/tool libexec/pyenv", " ");
	const char *path = environment_get(&process->env, "PATH");
	bool is_on_path = strstr(pool_printf(":%s", path ?: ""), pool_printf(":%s/", directory));

	strings_for_each(pattern, &patterns)
		if (fnmatch(pattern, directory, 0) == 0)
			return true;
	strings_for_each(mark, &marks) {
		cleanup_node struct node node = { .fd = -1 };

		if (is_on_path && node_open(search, path_join(directory, mark), &node) > 0)
			return true;
	}
	return false;
}

/* The binds that may hold projects, the one that the task starts in first. */
static strings workspaces(const struct search *search, const struct hook_context *context)
{
	const struct process *process = context->launch->process;
	const struct mount *current = mount_holding(context->config, process->cwd);
	strings paths = {};

	if (current && mount_sources(current).count)
		strings_add(&paths, path_clean(current->destination));
	vector_for_each(bind, context->creation->scrub->host_mounts)
		if (bind->mount && !bind->submount && S_ISDIR(bind->status.st_mode) &&
		    (bind->writable || !(is_system_directory(bind->destination) ||
		                         is_toolchain(search, bind->destination, process))) &&
		    !strings_contain(&paths, bind->destination))
			strings_add(&paths, bind->destination);
	return paths;
}

static int search_all(struct search *search, const struct hook_context *context)
{
	struct scrub_plan *plan = context->creation->scrub;
	strings tops = workspaces(search, context);

	strings_for_each(pattern, &search->policy->scrub_paths)
		if (search_pattern(search, pattern) < 0)
			return fail_within(POLICY_PREFIX "scrub.paths: %s", pattern);
	vector_for_each(exposure, &plan->exposures)
		if (search_file(search, exposure->path, &exposure->status, exposure->reason) < 0)
			return -1;
	vector_for_each(host_mount, plan->host_mounts)
		if (host_mount->mount && !host_mount->submount &&
		    search_top(search, host_mount->destination, host_mount->source) < 0)
			return -1;
	if (search_homes(search, context->launch->process) < 0)
		return -1;
	strings_for_each(path, &plan->secret_files)
		if (search_file(search, path, NULL, "named by a removed variable") < 0)
			return -1;
	if (search_nested(search, &tops) < 0)
		return -1;
	plan->gaps = search->gaps;
	return 0;
}

static struct search new_search(const struct hook_context *context)
{
	struct search search = {
		.root = context->creation->root_fd,
		.policy = context->policy,
		.user = &context->launch->process->user,
	};

	mounts_for_each(mount, context->config)
		if (mount_sources(mount).count)
			strings_add(&search.binds, path_clean(mount->destination));
		else if (!mount->copy_up && !mount->remount)
			strings_add(&search.empty_mounts, path_clean(mount->destination));
	return search;
}

static int note(const struct finding *finding, void *removed)
{
	*vector_push((removals *)removed) = (struct removal){ FILE_KIND, finding->path, finding->reason };
	return 0;
}

int scrub_preview(const struct hook_context *context, removals *ret)
{
	struct scrub_plan *plan = context->creation->scrub;
	cleanup_close int root = open(context->config->root.path, O_PATH | O_CLOEXEC);
	struct search search = new_search(context);
	int result;

	search.root = root;
	search.found = note;
	search.data = &plan->removed;
	mounts_for_each(mount, context->config) {
		strings sources = mount_sources(mount);

		if (sources.count || (!mount->copy_up && !mount->remount))
			*vector_push(&search.stand_ins) = (struct stand_in){
				path_clean(mount->destination),
				sources.count ? open(sources.items[0], O_PATH | O_CLOEXEC) : -1,
				mount_is_read_only(mount),
			};
	}
	result = search_all(&search, context);
	vector_for_each(stand_in, &search.stand_ins)
		close_fd(&stand_in->fd);
	*ret = plan->removed;
	return result < 0 ? -1 : check_masks_hold(context->launch->process, &plan->removed);
}

removals scrub_preview_gaps(const struct hook_context *context)
{
	return context->creation->scrub->gaps;
}

static int hide_files(struct hook_context *context)
{
	struct scrub_plan *plan = context->creation->scrub;
	cleanup_close int removals_fd = plan->removals_fd;
	struct search search = new_search(context);
	struct json *record;
	const char *list;

	search.found = hide;
	search.data = context;
	if (search_all(&search, context) < 0 ||
	    check_masks_hold(context->launch->process, &plan->removed) < 0 ||
	    pin_paths(context, "scrub", &plan->ways) < 0)
		return -1;
	announce(context->launch->process, &plan->removed);
	if (!plan->removed.count && !plan->gaps.count)
		return 0;
	record = removals_to_json(&plan->removed);
	json_add_copy(record, "gaps", json_get(removals_to_json(&plan->gaps), "removed"));
	list = json_format(record, JSON_COMPACT);
	return fd_write_all(removals_fd, list, strlen(list));
}

static int store_removals(struct hook_context *context)
{
	struct scrub_plan *plan = context->creation->scrub;
	cleanup_close int removals_fd = plan->removals_fd;
	struct bytes list;

	if (lseek(removals_fd, 0, SEEK_CUR) == 0)
		return 0;
	if (lseek(removals_fd, 0, SEEK_SET) < 0)
		return fail_errno("rewind the list of what was scrubbed");
	if (fd_read_all(removals_fd, JSON_SIZE_MAX, &list) < 0)
		return fail_within("the list of what was scrubbed");
	return file_replace(context->state_fd, REMOVALS_FILE, list.data, list.size, 0600);
}

static int read_list(int state_fd, const char *member, removals *ret)
{
	struct json *record = NULL;

	if (json_read_file(state_fd, REMOVALS_FILE, &record) < 0 && error_code() != ENOENT)
		return -1;
	*ret = removals_from_json(json_get(record, member));
	return 0;
}

int scrub_read_removals(int state_fd, removals *ret)
{
	return read_list(state_fd, "removed", ret);
}

int scrub_read_gaps(int state_fd, removals *ret)
{
	return read_list(state_fd, "gaps", ret);
}

static int scrub_exec(struct hook_context *context)
{
	removals removed;

	if (scrub_read_removals(context->state_fd, &removed) < 0 ||
	    check_masks_hold(context->launch->process, &removed) < 0)
		return -1;
	context->launch->process->env =
		scrub_environment(context->policy, &context->launch->process->env, &removed).kept;
	announce(context->launch->process, &removed);
	return 0;
}

const struct builtin_hook scrub_hook = { {
	[AT_PLAN] = plan_scrubbing,
	[AT_MOUNTED] = hide_files,
	[AT_CREATED] = store_removals,
	[AT_EXEC] = scrub_exec,
} };
