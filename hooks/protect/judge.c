/*
 * A protected file stays if it is as it was, or as the user has just trusted it, or is one of git's and
 * harmless. One that was replaced gets its former text back: whoever replaced it lifted the mount, so the
 * task may have written to it since.
 */
#include "hooks/protect/judge.h"

#include <fcntl.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/protect/search.h"
#include "hooks/protect/survey.h"
#include "spec/detect/git_config.h"

/* The judge compares each line with each. */
#define CONFIG_LINES_MAX 10000

/* Where NAME, written in the file at PATH, leads on the host; "" if nowhere, or through a link. */
static const char *resolve(const struct tree *tree, const char *path, const char *name)
{
	const char *directory = path_clean(pool_printf("%s/%s/..", tree->source, path));
	const char *whole = *name == '/' ? name : tree_path(directory, name);
	char real[PATH_MAX];

	return realpath(whole, real) && text_equal(real, path_clean(whole)) ? pool_strdup(real) : "";
}

/* A .git or commondir that names a repository which is swept too, as those of worktrees and submodules do. */
static bool is_harmless_pointer(struct tree *tree, const struct protection *protection,
                                const struct protected_file *file)
{
	const char *text = tree_read_text(tree, file->path, PATH_MAX) ?: "";
	const char *name = file->kind == PROTECTED_GIT_LINK ? text_after(text, "gitdir: ") : text, *target;

	if (!name || !text_equal(strchr(name, '\n'), "\n") || strchr(name, '\r') ||
	    (file->kind == PROTECTED_GIT_COMMONDIR && !text_equal(name, "../..\n")))
		return false;
	target = resolve(tree, file->path, pool_copy(name, strlen(name) - 1));
	vector_for_each(each, &protection->trees)
		if (strings_contain(&each->repositories, target))
			return true;
	return false;
}

/* A submodule's config names its work tree, which must be one that names the submodule. */
static bool is_own_work_tree(struct tree *tree, const char *path, const char *value)
{
	const char *rest = path_below(resolve(tree, path, value), tree->source), *link, *name;

	if (strpbrk(value, "\"\\#;") || !rest || !*rest || protected_path(rest) || strstr(rest, "/.git/"))
		return false;
	link = tree_path(rest + 1, ".git");
	name = text_after(tree_read_text(tree, link, PATH_MAX) ?: "", "gitdir: ");
	return name && text_equal(resolve(tree, link, text_trim(name)), resolve(tree, path, "."));
}

/* False if the file cannot be judged. */
static bool read_config(struct tree *tree, const char *path, const git_config *before, git_config *ret)
{
	const char *text = tree_read_text(tree, path, CONFIG_SIZE_MAX);
	git_config config = git_config_parse(text ?: "");

	if (!text || config.count > CONFIG_LINES_MAX)
		return false;
	vector_for_each(line, &config)
		if (text_equal(line->key, "core.worktree"))
			line->harmless = is_own_work_tree(tree, path, line->value);
	git_config_compare(&config, before);
	*ret = config;
	return true;
}

/* The config at PATH is one that the task may have written itself. */
static struct step judge_config(struct tree *tree, const struct protected_file *file,
                                const struct protected_file *former, struct step step)
{
	git_config before = git_config_parse(step.text ?: ""), now;

	if (!read_config(tree, file->path, &before, &now))
		return step;
	if (git_config_is_harmless(&now))
		return (struct step){};
	step.text = git_config_merge(&now, &before, &before);
	step.mode = former ? former->mode : file->mode;
	return step;
}

/* Older trust does not count, or a task could bring back a file that the user has removed. */
static bool is_newly_trusted(struct tree *tree, const struct protection *protection,
                             const struct protected_file *file)
{
	const char *copy;
	struct stat status;
	struct bytes text;

	if (!protection->trust_record || file->mode & (S_ISUID | S_ISGID) || file->has_other_names)
		return false;
	copy = pool_printf("%s%s", protection->trust_record, tree_path(tree->source, file->path));
	return stat(copy, &status) == 0 && file_changed_since(&status, protection->start) &&
	       file_read(AT_FDCWD, copy, CONFIG_SIZE_MAX, &text) == 0 &&
	       text_equal(text.data, tree_read_text(tree, file->path, CONFIG_SIZE_MAX));
}

/* Its path is NULL if there is nothing to do. */
static struct step judge(struct tree *tree, const struct protection *protection,
                         const struct protected_file *file)
{
	const struct protected_file *before = tree_before(tree, file->path);
	struct step step = { file->path, file->path, .text = before ? before->text : NULL,
		             .mode = before ? before->mode : 0 };

	if (S_ISDIR(file->mode))
		return file->kind == PROTECTED_GIT_HOOKS ||
		                       (before && text_equal(before->identity, file->identity))
		               ? (struct step){}
		               : step;
	if (before && (text_equal(before->version, file->version) ||
	               (before->text && before->mode == file->mode &&
	                text_equal(before->text, tree_read_text(tree, file->path, CONFIG_SIZE_MAX)))))
		return (struct step){};
	if (is_newly_trusted(tree, protection, file))
		return (struct step){};
	if (file->kind == PROTECTED_GIT_CONFIG)
		return judge_config(tree, file, before, step);
	if ((file->kind == PROTECTED_GIT_LINK || file->kind == PROTECTED_GIT_COMMONDIR) &&
	    is_harmless_pointer(tree, protection, file))
		return (struct step){};
	return step;
}

/* Carries the harmless changes in a config's copy over to the config, unless that is being replaced. */
static void judge_copy(struct tree *tree, const struct protected_file *file, steps *list)
{
	const char *copy = pool_printf("%s%s", file->path, tree->copy_suffix);
	const char *text = tree_read_text(tree, copy, CONFIG_SIZE_MAX);
	struct step step = { file->path, .is_named = true, .stays = true, .mode = file->mode },
		    removal = { copy };
	git_config before = git_config_parse(file->text), after, now;
	bool is_replaced = false;

	vector_for_each(earlier, list)
		is_replaced |= text_equal(earlier->path, file->path);
	if (text && !text_equal(text, file->text)) {
		if (is_replaced || !read_config(tree, copy, &before, &after) ||
		    !read_config(tree, file->path, &before, &now)) {
			removal = (struct step){ copy, copy, true };
		} else {
			step.archived = git_config_is_harmless(&after) ? NULL : copy;
			step.text = git_config_merge(&now, &before, &after);
			*vector_push(list) = step;
		}
	}
	*vector_push(list) = removal;
	*vector_push(list) = (struct step){ pool_printf("%s.lock", copy) };
}

steps tree_judge(struct tree *tree, const struct protection *protection)
{
	strings roots = {};
	steps list = {};

	vector_for_each(file, &tree->found)
		if (!file->root && S_ISDIR(file->mode) && judge(tree, protection, file).path)
			strings_add(&roots, file->path);
	strings_sort(&roots);
	vector_for_each(file, &tree->found) {
		struct step step = judge(tree, protection, file);

		step.is_named = !file->root || !sorted_strings_contain(&roots, file->root);
		if (step.path)
			*vector_push(&list) = step;
	}
	vector_for_each(file, &tree->before)
		if (file->copied && file->text)
			judge_copy(tree, file, &list);
	return list;
}
