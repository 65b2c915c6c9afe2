/*
 * Covers a directory with a read-only tmpfs, into which each of its entries is bound.
 *
 * When the host removes a name or renames over it, the kernel detaches what any container has mounted there.
 * The names of this tmpfs are out of the host's reach, and a cover is bound there without the
 * file beneath it. So it holds, and no new file shows.
 */
#include "hooks/mounts/fixed_view.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/mount.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/mounts/host_mount.h"
#include "spec/detect/draft_name.h"

/* Each takes a mount. */
#define ENTRIES_MAX 1000

struct views {
	const struct hook_context *context;
	const strings *paths;
	VECTOR(dev_t) made;
};

/* A draft that is there now may become the next version, and is left out. */
static bool is_draft(const struct views *views, const char *directory, const char *name)
{
	strings_for_each(path, views->paths)
		if (path_below(path, directory) && is_draft_of(name, basename(path)) &&
		    !strings_contain(views->paths, pool_printf("%s/%s", directory, name)))
			return true;
	return false;
}

static bool leads_to_file(const struct views *views, const char *entry)
{
	strings_for_each(path, views->paths)
		if (path_below(path, entry))
			return true;
	return false;
}

/* The kubelet's own directories have such names, and nobody else writes there. */
static bool is_kubelets(const char *name)
{
	return text_after(name, "..");
}

static bool holds_only_files(const struct views *views, const char *directory)
{
	cleanup_close int fd = rootpath_open(views->context->creation->root_fd, directory, O_PATH);
	strings names;

	if (is_kubelets(basename(directory)) || strings_contain(views->paths, directory))
		return true;
	if (fd < 0 || directory_list(fd, ".", &names) < 0)
		return false;
	strings_for_each(name, &names) {
		const char *entry = pool_printf("%s/%s", directory, name);
		char target[1];

		if (readlinkat(fd, name, target, sizeof(target)) < 0 && !is_kubelets(name) &&
		    !is_draft(views, directory, name) &&
		    !(leads_to_file(views, entry) && holds_only_files(views, entry)))
			return false;
	}
	return true;
}

static bool is_workplace(const struct hook_context *context, const char *directory)
{
	const struct process *process = context->launch->process;

	return path_below(path_clean(process->cwd), directory) ||
	       text_equal(context->task.workspace, directory) ||
	       text_equal(environment_get(&process->env, "HOME"), directory);
}

static int show_entry(int directory, int view, const char *name)
{
	cleanup_close int entry = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC), place = -1;
	char target[PATH_MAX] = "";
	struct stat status;

	if (entry < 0 || fstat(entry, &status) < 0)
		return errno == ENOENT ? 0 : fail_errno("examine it");
	if (S_ISLNK(status.st_mode))
		return readlinkat(entry, "", target, sizeof(target) - 1) < 0 ||
		                       symlinkat(target, view, name) < 0
		               ? fail_errno("copy the link")
		               : 0;
	place = rootpath_make(view, pool_printf("/%s", name),
	                      S_ISDIR(status.st_mode) ? ROOTPATH_DIRECTORY : ROOTPATH_FILE);
	return place < 0 ? -1 : mount_bind(entry, place, 0);
}

static int make_view(struct views *views, int directory, const char *path, const strings *names)
{
	const char *label = views->context->config->mount_label;
	strings options = text_split("size=4m", " ");
	cleanup_close int view = -1;
	struct stat original, own;

	if (!text_empty(label))
		strings_add(&options, pool_printf("context=%s", label));
	view = mount_new_tree("tmpfs", "tmpfs", &options, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
	if (view < 0 || mount_attach(view, directory) < 0)
		return -1;
	strings_for_each(name, names)
		if (!is_draft(views, path, name) && show_entry(directory, view, name) < 0)
			return fail_within("%s", text_escape(name));
	/* An owner that the namespace does not map cannot be given. */
	if (fstat(directory, &original) < 0 || fstat(view, &own) < 0 ||
	    fchmodat(view, ".", original.st_mode & ALLPERMS, 0) < 0 ||
	    (fchownat(view, "", original.st_uid, original.st_gid, AT_EMPTY_PATH) < 0 && errno != EINVAL))
		return fail_errno("copy its mode");
	*vector_push(&views->made) = own.st_dev;
	return mount_change(view, false, (struct mount_attr){ .attr_set = MOUNT_ATTR_RDONLY });
}

static int fix(struct views *views, const char *path)
{
	cleanup_close int fd = rootpath_open(views->context->creation->root_fd, path, O_PATH | O_DIRECTORY);
	struct statvfs mount;
	struct stat status;
	strings names;

	if (fd < 0 || directory_list(fd, ".", &names) < 0)
		return is_machine_fault(error_code()) ? -1 : 0;
	if (fstat(fd, &status) < 0 || fstatvfs(fd, &mount) < 0)
		return fail_errno("examine it");
	vector_for_each(device, &views->made)
		if (*device == status.st_dev)
			return 0;
	if (names.count > ENTRIES_MAX ||
	    (!(mount.f_flag & ST_RDONLY) &&
	     (is_workplace(views->context, path) || !holds_only_files(views, path))))
		return 0;
	return make_view(views, fd, path, &names);
}

/* Those above PATH, as far as they are of the bind that holds its own. */
static void add_directories(const struct config *config, const char *path, strings *directories)
{
	const struct mount *mount = mount_holding(config, path_clean(pool_printf("%s/..", path)));

	for (const char *rest = path; mount && mount->bind && (rest = strchr(rest + 1, '/'));) {
		const char *directory = pool_copy(path, rest - path);

		if (mount_holding(config, directory) == mount)
			strings_add(directories, directory);
	}
}

int fixed_views_make(const struct hook_context *context, const strings *paths)
{
	struct views views = { context, paths };
	strings directories = {};

	strings_for_each(path, paths)
		add_directories(context->config, path, &directories);
	strings_sort(&directories);
	/* The deepest first, so that a view ends up mounted on a name of the view above it. */
	for (size_t i = directories.count; i-- > 0;)
		if (fix(&views, directories.items[i]) < 0)
			return fail_within("keep new files in %s from the task", directories.items[i]);
	return 0;
}
