/*
 * A protected file may name others: by being a link, or as git's core.hooksPath does. Those are protected
 * too.
 *
 * A mount keeps a directory from being removed, so what came with a package is not held. It is judged at the
 * end, as is all that is past the limit on mounts.
 */
#include "hooks/protect/survey.h"

#include <fcntl.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/protect/search.h"
#include "spec/detect/git_config.h"
#include "spec/detect/path_glob.h"
#include "spec/policy/policy.h"

#define HELD_MAX 500
#define TEXT_SIZE_MAX (64 << 10)
#define TEXTS_SIZE_MAX (2 << 20)

/* PATH is on the host, and need not exist. */
static void protect_too(struct tree *tree, const char *path)
{
	const char *rest = path_below(path, tree->source);
	struct protected_file file = { .kind = PROTECTED_WHOLE };
	cleanup_close int fd = -1;

	if (text_empty(rest) || protected_path(rest) || tree_matches(tree, &tree->more, rest + 1) ||
	    tree_matches(tree, &tree->except, rest + 1))
		return;
	file.path = rest + 1;
	strings_add(&tree->more, path_glob_escape(tree_path(tree->destination, file.path)));
	fd = tree_unlock(tree, file.path, 0);
	if (fd < 0 || file_examine(fd, "", &file) < 0)
		return;
	*vector_push(&tree->found) = file;
	/* What it misses counts as new at the end. */
	if (S_ISDIR(file.mode))
		tree_search_within(tree, file.path);
}

static void protect_named(struct tree *tree, const char *directory, const char *name)
{
	const char *path = *name == '/' ? name : tree_path(directory, name);
	char real[PATH_MAX];

	if (text_after(name, "~/") && getenv("HOME"))
		path = tree_path(getenv("HOME"), name + 2);
	if (realpath(path, real))
		protect_too(tree, pool_strdup(real));
	protect_too(tree, path_clean(path));
}

/* An included file is relative to the config, and a program to the work tree. */
static void follow_config(struct tree *tree, const char *directory, const char *text)
{
	const char *work_tree = text_ends_with(directory, "/.git") ? tree_path(directory, "..") : directory;
	git_config config = git_config_parse(text);

	vector_for_each(line, &config)
		if (text_equal(line->key, "core.worktree"))
			work_tree = *line->value == '/' ? line->value : tree_path(directory, line->value);
	vector_for_each(line, &config) {
		strings unquoted = text_split(line->value ?: "", "\"");
		const char *value = strings_join(&unquoted, "");

		if (text_equal(line->key, "include.path") || text_equal(line->key, "includeif.*.path"))
			protect_named(tree, directory, value);
		else if (text_equal(line->key, "core.hookspath") ||
		         (text_equal(line->key, "core.fsmonitor") && strchr(value, '/')))
			protect_named(tree, work_tree, value);
	}
}

static void follow(struct tree *tree, struct protected_file file)
{
	const char *path = tree_path(tree->source, file.path), *directory = path_clean(tree_path(path, ".."));
	char target[PATH_MAX] = "";

	if (S_ISLNK(file.mode) && file.kind != PROTECTED_WAY && file.kind != PROTECTED_GIT_LINK &&
	    readlink(path, target, sizeof(target) - 1) > 0)
		protect_named(tree, directory, target);
	if (file.kind == PROTECTED_GIT_CONFIG && file.text)
		follow_config(tree, directory, file.text);
}

static bool came_with_package(const char *path)
{
	const char *rooted = pool_printf("/%s", path);

	return strstr(rooted, "/node_modules/") || strstr(rooted, "/site-packages/");
}

/* A file that has another name can be written by that. */
static void choose_held(struct tree *tree)
{
	strings linked = {}, sealed = {};
	size_t held = 0;

	vector_for_each(file, &tree->found)
		if (file->has_other_names)
			strings_add(&linked, file->root ?: file->path);
	strings_sort(&linked);
	vector_for_each(file, &tree->found) {
		file->held =
			!tree->top_only && !file->root && !came_with_package(file->path) && held++ < HELD_MAX;
		file->sealed = file->held && !sorted_strings_contain(&linked, file->path);
		file->copied = file->held && file->in_git && file->kind == PROTECTED_GIT_CONFIG && file->text;
		if (file->sealed)
			strings_add(&sealed, file->path);
		if (!file->root || !strings_contain(&sealed, file->root))
			*vector_push(&tree->before) = *file;
	}
	tree_sort_before(tree);
	tree->found.count = 0;
	tree->repositories = (strings){};
}

int tree_survey(struct tree *tree)
{
	size_t kept = 0;
	int result = tree_open(tree) < 0 ? -1 : tree_search(tree, 0);

	for (size_t i = 0; result == 0 && i < tree->found.count; i++) {
		struct protected_file *file = &tree->found.items[i];

		if (file->kind == PROTECTED_GIT_CONFIG)
			file->text = tree_read_text(tree, file->path, CONFIG_SIZE_MAX);
		else if (S_ISREG(file->mode) && file->mode & S_IRUSR &&
		         (!file->root || file->has_other_names) && kept < TEXTS_SIZE_MAX)
			file->text = tree_read_text(tree, file->path, TEXT_SIZE_MAX);
		kept += strlen(file->text ?: "");
		follow(tree, *file);
	}
	choose_held(tree);
	tree_close(tree);
	return result;
}
