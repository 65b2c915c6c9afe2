/* Tells paths from lists, globs and variables, by what is on the host. */
#include "runtime/task/path_flag.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "spec/detect/path_glob.h"
#include "spec/policy/list.h"
#include "spec/policy/values.h"

static const char *from(const char *directory, const char *path)
{
	return path_clean(*path == '/' ? path : pool_printf("%s/%s", directory, path));
}

bool path_flag_exists(const struct task *task, const char *path)
{
	return *path && lstat(from(task->workspace, path), &(struct stat){}) == 0;
}

/* The length of the workspace, --read or --write that holds PATH, or 0. */
static size_t shown_length(const struct task *task, const char *path)
{
	strings shown = {};

	strings_add(&shown, task->workspace);
	strings_for_each(directory, &task->readable)
		strings_add(&shown, directory);
	strings_for_each(directory, &task->writable)
		strings_add(&shown, directory);
	strings_for_each(directory, &shown)
		if (path_below(path, directory))
			return strlen(path) - strlen(path_below(path, directory));
	return 0;
}

/* Follows the links that lead to what the task is shown, and none inside it, which a task may have made. */
static const char *as_seen_inside(const struct task *task, const char *path)
{
	char real[PATH_MAX];

	for (const char *rest = path; *rest;) {
		rest = strchrnul(rest + 1, '/');
		if (!realpath(pool_copy(path, rest - path), real))
			break;
		if (shown_length(task, real))
			return path_clean(pool_printf("%s%s", real, rest));
	}
	return path;
}

/* A pattern in which the first LENGTH bytes of PATH are literal. */
static const char *escaped(const char *path, size_t length)
{
	return pool_printf("%s%s", path_glob_escape(pool_copy(path, length)), path + length);
}

/* The length of the leading components of PATH that exist. */
static size_t existing_length(const char *path)
{
	size_t length = strlen(path);

	while (length && lstat(pool_copy(path, length), &(struct stat){}) < 0)
		length = (const char *)memrchr(path, '/', length) - path;
	return length;
}

/* Nobody writes a glob with one character in its brackets, or for names of one character, as in app/[id]. */
static bool looks_like_glob(const char *path)
{
	for (const char *open = path; (open = strchr(open, '[')); open++) {
		const char *close = strchr(open, ']');

		if (close && close - open > 2 && !(strchr("/[", open[-1]) && strchr("/]", close[1])))
			return true;
	}
	return strpbrk(path, "*?\\");
}

static bool matches_on_host(const char *pattern)
{
	glob_t found;
	bool matches = glob(pattern, GLOB_NOSORT, NULL, &found) != GLOB_NOMATCH;

	globfree(&found);
	return matches || strstr(pattern, "**");
}

/* What exists under its name is itself, and only the rest is a glob. */
static void add_patterns(const struct task *task, const char *path, bool hides, strings *entries)
{
	size_t length = existing_length(path), shown = shown_length(task, path);

	strings_add(entries, escaped(path, length));
	/* Otherwise a task could make a file called *.key, and the next would see all the others. */
	if (hides && length > shown && looks_like_glob(pool_copy(path + shown, length - shown)) &&
	    matches_on_host(escaped(pool_copy(path, length), shown)))
		strings_add(entries, escaped(path, shown));
}

/* What precedes the "@" may be a secret that was pasted by mistake, which no error may repeat. */
static bool names_secret_file(const struct task *task, const char *name)
{
	return *name == '/' || text_after(name, "./") || text_after(name, "../") ||
	       (!getenv(name) && !environment_get(&task->variables, name) && path_flag_exists(task, name) &&
	        strpbrk(name, "./-" LIST_SEPARATORS));
}

/* As in "a.key b.key" where both exist, and in "*.key,*.pem". */
static bool lists_paths(const struct task *task, const char *value, const strings *pieces)
{
	strings_for_each(piece, pieces)
		if (!path_flag_exists(task, piece) && (!strchr(piece, '*') || strpbrk(value, WHITE_SPACE)))
			return false;
	return true;
}

static bool is_one_path(const struct task *task, const struct value_type *type, const char *value)
{
	const char *slash = strrchr(value, '/');
	strings pieces = text_split(value, type->separators);

	if (path_flag_exists(task, value))
		return pieces.count != 1 || !text_equal(pieces.items[0], value);
	if (pieces.count < 2 || lists_paths(task, value, &pieces))
		return false;
	if (slash && !strpbrk(slash, type->separators) &&
	    path_flag_exists(task, pool_copy(value, slash - value)))
		return true;
	/* A later piece that is neither absolute nor a variable's name is the rest of a path. */
	for (size_t i = 1; i < pieces.count; i++)
		if (*pieces.items[i] != '/' &&
		    (type == &paths_type || (slash && strpbrk(pieces.items[i], "./"))))
			return true;
	return false;
}

strings path_flag_split(const struct task *task, const struct value_type *type, const char *value)
{
	const char *at = strrchr(value, '@');
	strings items = {};

	if (type == &bindings_type) {
		bool is_relative =
			at && *value != '/' && names_secret_file(task, pool_copy(value, at - value));

		list_add_item(type, is_relative ? pool_printf("%s/%s", task->workspace, value) : value,
		              &items);
	} else if (is_one_path(task, type, value)) {
		strings_add(&items, from(task->workspace, value));
	} else {
		items = text_split(value, type->separators);
	}
	return items;
}

void path_flag_add(const struct task *task, const struct value_type *type, const char *item, strings *entries)
{
	const char *end = strrchr(item, *type->path_end);
	const char *name = end ? pool_copy(item, end - item) : "";
	const char *path = as_seen_inside(task, from(task->workspace, name));

	if (type == &bindings_type)
		strings_add(entries, names_secret_file(task, name) ? pool_printf("%s%s", path, end) : item);
	else if (type == &paths_type || strpbrk(item, "./"))
		add_patterns(task, path, type == &paths_type, entries);
	else
		strings_add(entries, item);
}
