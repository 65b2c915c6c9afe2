/* Matches a path against a pattern, component by component. */
#include "spec/detect/path_glob.h"

#include <fnmatch.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"

static const char *const *components(const char *path)
{
	const char *clean = path_clean(path);
	strings list = text_split(path_below(clean, "/var/run") ? clean + strlen("/var") : clean, "/");

	return (const char *const *)strings_argv(&list);
}

/* IF_PATH_ENDS is the answer when the path runs out before the pattern does. */
static bool match(const char *const *pattern, const char *const *path, bool if_path_ends)
{
	const char *const *resume_pattern = NULL, *const *resume_path = NULL;

	while (*pattern) {
		if (text_equal(*pattern, GLOB_ANY_DEPTH)) {
			resume_pattern = ++pattern;
			resume_path = path;
		} else if (!*path) {
			return if_path_ends;
		} else if (fnmatch(*pattern, *path, 0) == 0) {
			pattern++;
			path++;
		} else if (resume_pattern) {
			pattern = resume_pattern;
			path = ++resume_path;
		} else {
			return false;
		}
	}
	return true;
}

const char *path_glob_escape(const char *text)
{
	char *pattern = pool_alloc(2 * strlen(text) + 1), *end = pattern;

	for (; *text; *end++ = *text++)
		if (strchr(GLOB_CHARACTERS, *text))
			*end++ = '\\';
	return pattern;
}

const char *path_glob_literal(const char *component)
{
	char *name = pool_alloc(strlen(component) + 1), *end = name;

	for (; *component; component++) {
		if (strchr("*?[", *component))
			return NULL;
		component += *component == '\\' && component[1];
		*end++ = *component;
	}
	return name;
}

bool path_glob_covers(const char *pattern, const char *path)
{
	return match(components(pattern), components(path), false);
}

bool path_glob_reaches_below(const char *pattern, const char *directory)
{
	return match(components(pattern), components(directory), true);
}
