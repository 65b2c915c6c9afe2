/* Gives the task's home its links and mount points. */
#include "runtime/task/home/home.h"

#include <fcntl.h>

#include "base/log.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/hook.h"
#include "runtime/task/home/copy.h"
#include "runtime/task/home/entry.h"
#include "runtime/task/home/login.h"
#include "runtime/task/home/store.h"
#include "runtime/task/places.h"

/* The host's paths that the task is shown. */
static strings shown_paths(const struct task *task)
{
	strings paths = strings_copy(&task->readable);

	strings_for_each(path, &task->writable)
		strings_add(&paths, path);
	strings_for_each(name, &task->secret_names)
		if (*name == '/')
			strings_add(&paths, name);
	return paths;
}

/* From places in the task's home to what the caller has at the same places in theirs. Sorted by place. */
static pairs links_of(const struct task *task)
{
	const char *home = caller_home(), *real = path_real(home);
	strings paths = shown_paths(task), places = {};
	pairs all = {}, links = {};

	vector_for_each(link, &task->links)
		if (home && !text_empty(path_below(link->key, home)))
			*vector_push(&all) = (struct pair){ path_below(link->key, home), link->value };
	strings_for_each(path, &paths)
		if (real && !text_equal(real, task->home) && !text_empty(path_below(path, real)))
			*vector_push(&all) = (struct pair){ path_below(path, real), path };
	vector_for_each(link, &all)
		strings_add(&places, link->key);
	strings_sort(&places);
	strings_for_each(place, &places) {
		bool is_covered = false;

		vector_for_each(link, &links)
			is_covered |= path_below(place, link->key) != NULL;
		if (!is_covered)
			*vector_push(&links) = (struct pair){ place, pairs_get(&all, place) };
	}
	return links;
}

static int choose_place(struct task *task, const char *name)
{
	task->home = TASK_HOME;
	if (text_empty(name))
		return 0;
	task->kept_home = home_directory(name);
	if (!task->kept_home)
		return fail_within("--home");
	task->home = caller_home();
	if (text_equal(task->home, "/") || text_equal(task->home, task->workspace) ||
	    strings_contain(&task->readable, task->home) || strings_contain(&task->writable, task->home))
		return fail(
			"--home: the task cannot have both that home and yours at %s; show it less, or add --home ''",
			task->home);
	return 0;
}

int home_plan(struct task *task, const char *name)
{
	if (choose_place(task, name) < 0)
		return -1;
	task->home_links = links_of(task);
	return 0;
}

bool home_has_content(const struct task *task)
{
	return !task->rootfs && (task->copies.count || task->home_links.count);
}

/* Whether a bind within the home lies at or above PATH. */
static bool is_in_bind(const struct task *task, const strings *binds, const char *path)
{
	strings_for_each(bind, binds)
		if (path_below(bind, task->home) && !text_empty(path_below(path, bind)))
			return true;
	return false;
}

static int make_places(const struct task *task, const char *files)
{
	strings binds = shown_paths(task);

	/* The sandbox's certificate reaches Chromium by a mount on this file, which it makes in no host
	 * directory. */
	if (task->kept_home && lstat(pool_printf("%s/.pki", files), &(struct stat){}) < 0 &&
	    home_make_place(task, files, "/.pki/nssdb/pkcs11.txt", S_IFREG, NULL) < 0)
		return -1;
	strings_add(&binds, task->workspace);
	vector_for_each(link, &task->home_links)
		if (!is_in_bind(task, &binds, pool_printf("%s%s", task->home, link->key)) &&
		    home_make_place(task, files, link->key, S_IFLNK, link->value) < 0)
			return -1;
	strings_for_each(path, &binds) {
		const char *place = path_below(path, task->home);
		struct stat status;

		if (task->kept_home && !text_empty(place) && !is_in_bind(task, &binds, path) &&
		    stat(path, &status) == 0 &&
		    home_make_place(task, files, place, S_ISDIR(status.st_mode) ? S_IFDIR : S_IFREG, NULL) <
		            0)
			return -1;
	}
	return 0;
}

int home_prepare(const struct task *task, const char *root)
{
	const char *files;

	if (task->kept_home) {
		files = pool_printf("%s/" KEPT_HOME_FILES, task->kept_home);
		if (home_claim(task) < 0 || make_places(task, files) < 0 || home_share_login(task) < 0)
			return fail_within("--home");
		return 0;
	}
	if (!home_has_content(task))
		return 0;
	files = pool_printf("%s" TASK_HOME, root);
	if (directory_make(files, 0755) < 0 || chmod(pool_printf("%s/..", files), 0755) < 0)
		return fail_errno("create %s", files);
	return home_copy_into(task, files) < 0 ? -1 : make_places(task, files);
}
