/* Follows a pattern through a container's files, listing a directory only for a wildcard. */
#include "hooks/scrub/pattern.h"

#include <fnmatch.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "spec/detect/path_glob.h"

static int match_below(struct search *search, const struct node *directory, const char *name,
                       const char *const *pattern);

static int match_entry(struct search *search, const struct node *directory, const struct dirent *entry,
                       const void *argument)
{
	const char *const *pattern = argument;

	if (!text_equal(*pattern, GLOB_ANY_DEPTH)) {
		/* Whoever writes "[id]" may well mean a directory of that name. */
		if (fnmatch(*pattern, entry->d_name, 0) != 0 && !text_equal(*pattern, entry->d_name))
			return 0;
		pattern++;
	} else if (!entry_is_directory(directory->fd, entry)) {
		/* "**" follows no link. */
		return 0;
	}
	return match_below(search, directory, entry->d_name, pattern);
}

/* NAME in DIRECTORY, or DIRECTORY itself if NAME is NULL, has matched all components before PATTERN. */
static int match_below(struct search *search, const struct node *directory, const char *name,
                       const char *const *pattern)
{
	const char *path = name ? path_join(directory->path, name) : directory->path;
	cleanup_node struct node node = { .fd = -1,
		                          .depth = directory->depth + !!name,
		                          .way = name ? path_join(directory->way, name) : directory->way };
	int opened;

	for (const char *literal; *pattern && (literal = path_glob_literal(*pattern)); pattern++) {
		path = path_join(path, literal);
		node.way = path_join(node.way, literal);
	}
	/* What is kept, or is under a mask, was not misspelt for all we can tell. */
	if (scrub_keeps_path(search->policy, path) || path_lies_in_any(path, &search->reported)) {
		search->pattern_matched |= !*pattern || !node.depth;
		return 0;
	}
	opened = node_open(search, path, &node);
	if (opened <= 0)
		return opened;
	if (!*pattern && text_equal(node.path, "/"))
		return node.depth ? 0 : fail("%s is the container's root, which cannot be hidden", path);
	search->pattern_matched |= !*pattern;
	if (!*pattern)
		return node_report(search, &node, "scrub.paths");
	if (!S_ISDIR(node.status.st_mode))
		return 0;
	if (text_equal(*pattern, GLOB_ANY_DEPTH)) {
		if (match_below(search, &node, NULL, pattern + 1) < 0)
			return -1;
		if (fd_is_kernel_file(node.fd) > 0 || path_lies_in_any(node.path, &search->reported))
			return 0;
	}
	return node_for_each_entry(search, &node, match_entry, pattern);
}

int search_pattern(struct search *search, const char *pattern)
{
	static const struct node root = { .path = "/", .way = "/" };
	strings components = text_split(path_clean(pattern), "/");

	search->pattern_matched = false;
	if (match_below(search, &root, NULL, (const char *const *)strings_argv(&components)) < 0)
		return -1;
	if (!search->pattern_matched)
		*vector_push(&search->gaps) =
			(struct removal){ GAP_UNMATCHED, path_glob_literal(pattern) ?: pattern,
			                  "this entry of scrub.paths matches nothing" };
	return 0;
}
