/* Adds the mounts that guard agent-runc's own files. A directory that is a mount point cannot be renamed. */
#include "runtime/task/own_files.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "runtime/task/files/project.h"
#include "runtime/task/places.h"

#define LINKS_MAX 40

/* The longest of PATHS that holds PATH, or "". */
static const char *holder(const strings *paths, const char *path)
{
	const char *longest = "";

	strings_for_each(directory, paths)
		if (path_below(path, directory) && strlen(directory) > strlen(longest))
			longest = directory;
	return longest;
}

/* Whether the task's writes to the real PATH reach the host. */
static bool is_writable(const struct task *task, const char *path)
{
	size_t written = strlen(holder(&task->writable, path)), read = strlen(holder(&task->readable, path));
	size_t workspace = path_below(path, task->workspace) ? strlen(task->workspace) : 0;

	if (workspace > written)
		return workspace > read && !task->review;
	return written && written >= read;
}

static void add_once(strings *list, const char *path)
{
	if (!strings_contain(list, path))
		strings_add(list, path);
}

/* Makes the directory PATH in PARENT before the task can. */
static int reserve(const struct task *task, const char *parent, const char *path)
{
	struct stat status;

	if (mkdir(path, 0700) == 0)
		return chown(path, task->uid, task->gid) < 0 ? fail_errno("create %s", path) : 0;
	if (errno == EEXIST || errno == EROFS || errno == ENOTDIR ||
	    (errno == EACCES && stat(parent, &status) == 0 && status.st_uid != task->uid))
		return 0;
	return fail_errno("create %s, which a task must not", path);
}

/* Pins all that the task could rename on the way to PATH. Yields the real path, or NULL if there is none. */
static int pin_way(struct task *task, const char *path, const char **ret)
{
	const char *real = "/", *rest = path;

	*ret = NULL;
	for (int links = 0; *(rest += strspn(rest, "/"));) {
		const char *step = path_clean(pool_printf("%s/%.*s", real, (int)strcspn(rest, "/"), rest));
		bool is_exposed = is_writable(task, real) && is_writable(task, step);
		char target[PATH_MAX] = "";

		rest = strchrnul(rest, '/');
		if (is_exposed && reserve(task, real, step) < 0)
			return -1;
		if (readlink(step, target, sizeof(target) - 1) < 0 && errno != EINVAL)
			return is_machine_fault(errno) ? fail_errno("examine %s", step) : 0;
		if (*target && is_exposed)
			return fail("the task could replace the link %s, and with it %s; let it write less",
			            step, path);
		if (*target && ++links > LINKS_MAX)
			return fail_code(ELOOP, "follow %s", path);
		if (is_exposed && !text_equal(step, task->workspace))
			add_once(&task->writable, step);
		rest = pool_printf("%s%s", target, rest);
		if (!*target || *target == '/')
			real = *target ? "/" : step;
	}
	*ret = real;
	return 0;
}

/* What a task may write to must not lie in PLACE. Takes back the pin of PLACE itself. */
static int guard(struct task *task, const strings *asked, const char *place, const char **ret)
{
	strings kept = {};

	if (pin_way(task, place, ret) < 0)
		return -1;
	if (!*ret)
		return 0;
	strings_for_each(path, asked)
		if (path_below(path, *ret))
			return fail(
				"no task may write to %s, which decides what later tasks may do; show it with --read",
				path);
	strings_for_each(path, &task->writable)
		if (!text_equal(path, *ret))
			strings_add(&kept, path);
	task->writable = kept;
	return 0;
}

/* Dotfile managers link single files too, into a repository that may be the workspace. */
static int guard_settings(struct task *task, const strings *asked, const char *path, int depth)
{
	const char *real;
	strings names = {};

	if (guard(task, asked, path, &real) < 0)
		return -1;
	if (real && is_writable(task, real))
		add_once(&task->readable, real);
	if (real && depth > 0)
		directory_list(AT_FDCWD, real, &names);
	strings_for_each(name, &names)
		if (guard_settings(task, asked, pool_printf("%s/%s", real, name), depth - 1) < 0)
			return -1;
	return 0;
}

int task_guard_own_files(struct task *task)
{
	const char *project = path_clean(pool_printf("%s/" PROJECT_FILE, task->workspace)), *data = NULL;
	strings asked = strings_copy(&task->writable);
	struct stat status;

	if (is_writable(task, task->workspace))
		strings_add(&asked, task->workspace);
	if (lstat(project, &status) == 0 && S_ISREG(status.st_mode) && !strings_contain(&asked, project))
		add_once(&task->readable, project);
	if ((config_place() && guard_settings(task, &asked, config_place(), 2) < 0) ||
	    (data_place() && guard(task, &asked, data_place(), &data) < 0))
		return -1;
	if (data && (path_below(data, task->workspace) || *holder(&task->writable, data) ||
	             *holder(&task->readable, data)))
		task->covered = data;
	return 0;
}
