/* Finds a program as the caller's shell would, and the least that a task must see to run it. */
#include "runtime/task/program.h"

#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/spawn.h"
#include "base/text.h"
#include "runtime/task/places.h"
#include "spec/detect/credential_files.h"

#define LINKS_MAX 40
#define INTERPRETERS_MAX 4

/* An earlier task may have made the links and scripts there, so they must not choose what is shown. */
static bool is_writable(const struct task *task, const char *path)
{
	return path_below(path, task->workspace) || path_lies_in_any(path, &task->writable);
}

bool task_is_shown(const struct task *task, const char *path)
{
	strings system = task_system_paths();

	return is_writable(task, path) || path_lies_in_any(path, &task->readable) ||
	       path_lies_in_any(path, &system);
}

/* All that PATH has under NAME, in its order. */
static strings find_all(const char *name)
{
	strings found = {};

	if (!strchr(name, '/'))
		return programs_named(name, getenv("PATH") ?: "");
	if (*name == '/' && !program_obstacle(name))
		strings_add(&found, name);
	return found;
}

const char *caller_program(const char *name)
{
	strings found = find_all(name);

	return found.count ? found.items[0] : NULL;
}

static const char *parent_of(const char *path)
{
	return path_clean(pool_printf("%s/..", path));
}

/* As realpath, but notes the links on the way, and stops on entering what tasks can write. */
static const char *follow(const struct task *task, const char *path, pairs *links)
{
	const char *real = "/";

	while (*(path += strspn(path, "/")) && !is_writable(task, real)) {
		size_t length = strcspn(path, "/");
		const char *next = path_clean(pool_printf("%s/%.*s", real, (int)length, path));
		char target[PATH_MAX] = "";

		path += length;
		if (links->count == LINKS_MAX || readlink(next, target, sizeof(target) - 1) < 0) {
			real = next;
			continue;
		}
		*vector_push(links) = (struct pair){ next, pool_strdup(target) };
		path = pool_printf("%s%s", target, path);
		if (*target == '/')
			real = "/";
	}
	return real;
}

/* The skeleton has the host's links from /bin and /lib into /usr. */
static bool has_link(const struct task *task, const struct pair *link)
{
	vector_for_each(present, &task->links)
		if (path_below(present->key, link->key))
			return true;
	return task_is_shown(task, link->key) || task_is_system_top(link->key);
}

const char *task_program(const struct task *task, const char *name)
{
	strings found = find_all(name);

	strings_for_each(path, &found) {
		pairs links = {};
		bool is_there = task_is_shown(task, follow(task, path, &links));

		vector_for_each(link, &links)
			is_there = is_there && has_link(task, link);
		if (is_there)
			return path;
	}
	return NULL;
}

static bool holds_any(const char *directory, const char *names)
{
	strings list = text_split(names, " ");

	strings_for_each(name, &list)
		if (access(pool_printf("%s/%s", directory, name), F_OK) == 0)
			return true;
	return false;
}

/* Such a directory is nobody's package, whatever it looks like. */
static bool is_too_wide(const char *directory)
{
	const struct passwd *user = getpwuid(geteuid());

	return path_is_too_much(directory) ||
	       (user && path_below(path_real(user->pw_dir) ?: "", directory)) ||
	       text_equal(parent_of(directory), "/home") || credential_store_lies_below(directory);
}

/* The script that pnpm and others put beside their packages, which runs node. */
static bool is_node_launcher(const char *file)
{
	return holds_any(parent_of(file), "node_modules package.json global/5");
}

/* The directory that FILE was installed with, or FILE itself. */
static const char *package_of(const char *file)
{
	const char *modules = strstr(file, "/node_modules/"), *cellar = strstr(file, "/Cellar/");
	const char *directory = parent_of(file), *prefix = parent_of(directory);

	/* Homebrew's libraries, and most managers' dependencies, lie beside the package. */
	if (cellar)
		return path_clean(pool_copy(file, cellar - file));
	if (modules)
		return pool_printf("%.*s/node_modules", (int)(modules - file), file);
	if (text_ends_with(directory, "/shims") ||
	    (text_ends_with(directory, "/bin") &&
	     holds_any(prefix, "lib libexec pkg/tool tools/image package.json codex-package.json")))
		return prefix;
	return is_node_launcher(file) ? directory : file;
}

/* The words after "#!". */
static strings interpreter_line(const char *file)
{
	cleanup_close int fd = open(file, O_RDONLY | O_CLOEXEC);
	char line[256] = "";

	if (fd < 0 || read(fd, line, sizeof(line) - 1) < 0 || !text_after(line, "#!"))
		return (strings){};
	return text_split(pool_copy(line + 2, strcspn(line + 2, "\n")), WHITE_SPACE);
}

static void add_readable(struct task *task, const char *path)
{
	if (!task_is_shown(task, path))
		strings_add(&task->readable, path);
}

/* Adds the programs that FILE needs in its turn to NEEDED. */
static void add_interpreters(struct task *task, const char *file, strings *needed)
{
	strings words = interpreter_line(file);
	const char *libraries = pool_printf("%s/lib", parent_of(parent_of(file)));

	strings_for_each(word, &words) {
		if (*word == '-' || strchr(word, '='))
			continue;
		strings_add(needed, word);
		/* pip install --user */
		if (strstr(word, "python") && text_ends_with(libraries, "/.local/lib") &&
		    text_equal(path_real(libraries), libraries))
			add_readable(task, libraries);
		if (!text_ends_with(word, "/env"))
			break;
	}
	if (words.count && is_node_launcher(file))
		strings_add(needed, "node");
}

static int show_program(struct task *task, const char *path, unsigned depth)
{
	pairs links = {};
	strings needed = {};
	const char *file = follow(task, path, &links), *package = package_of(file);

	if (credential_store_contains(file))
		return fail("%s lies in a credential store; install it elsewhere", file);
	if (!task_is_shown(task, file))
		add_readable(task, is_too_wide(package) ? file : package);
	vector_for_each(link, &links) {
		const char *environment = parent_of(parent_of(link->key));

		/* A virtual environment's python is a link, and finds its packages from there. */
		if (holds_any(environment, "pyvenv.cfg") && !is_too_wide(environment))
			add_readable(task, environment);
		if (!task_is_shown(task, link->key) && !task_is_system_top(link->key))
			*vector_push(&task->links) = *link;
	}
	if (!is_writable(task, file) && depth < INTERPRETERS_MAX)
		add_interpreters(task, file, &needed);
	strings_for_each(name, &needed)
		if ((path = caller_program(name)) && show_program(task, path, depth + 1) < 0)
			return -1;
	return 0;
}

int task_show_programs(struct task *task, const strings *names)
{
	if (names->count && task->rootfs)
		return fail("--program: the host's programs do not run in another root; drop it or --rootfs");
	strings_for_each(name, names) {
		const char *path = caller_program(name);

		if (!path)
			return fail(
				"--program: %s is not on your PATH; install it, or give its absolute path",
				name);
		if (show_program(task, path, 0) < 0)
			return fail_within("--program %s", name);
	}
	return 0;
}
