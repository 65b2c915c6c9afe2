/* Cleans and compares paths. */
#include "base/path.h"

#include "base/pool.h"
#include "base/text.h"

char *path_clean(const char *path)
{
	strings components = text_split(path, "/");
	char *clean = pool_alloc(strlen(path) + 2), *end = clean;

	strings_for_each(component, &components) {
		if (text_equal(component, "..")) {
			end = strrchr(clean, '/') ?: clean;
			*end = '\0';
		} else if (!text_equal(component, ".")) {
			end = stpcpy(stpcpy(end, "/"), component);
		}
	}
	if (end == clean)
		stpcpy(clean, "/");
	return clean;
}

const char *path_below(const char *path, const char *directory)
{
	const char *rest = text_after(path, directory);

	if (rest && *rest && text_equal(directory, "/"))
		return path;
	return rest && (!*rest || *rest == '/') ? rest : NULL;
}

bool path_lies_in_any(const char *path, const strings *directories)
{
	strings_for_each(directory, directories)
		if (path_below(path, directory))
			return true;
	return false;
}
