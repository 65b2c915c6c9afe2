/* The caller's own directories, and the one that a task is started in. */
#include "runtime/task/places.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"

const char *caller_home(void)
{
	const char *home = getenv("HOME");

	return home && *home == '/' ? path_clean(home) : NULL;
}

/* After su or setpriv, the variables may still name another user's home. */
static bool is_closed_by_another(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0)
		return status.st_uid != geteuid() && access(path, X_OK) < 0 && errno == EACCES;
	return errno == EACCES && strrchr(path, '/') != path &&
	       is_closed_by_another(path_clean(pool_printf("%s/..", path)));
}

static const char *place(const char *variable, const char *usual)
{
	const char *base = getenv(variable), *path;

	if (!base || *base != '/')
		base = caller_home() ? pool_printf("%s/%s", caller_home(), usual) : NULL;
	path = base ? path_clean(pool_printf("%s/agent-runc", base)) : NULL;
	return path && !is_closed_by_another(path) ? path : NULL;
}

const char *config_place(void)
{
	return place("XDG_CONFIG_HOME", ".config");
}

const char *data_place(void)
{
	return place("XDG_DATA_HOME", ".local/share");
}

const char *path_real(const char *path)
{
	char real[PATH_MAX];

	return path && realpath(path, real) ? pool_strdup(real) : NULL;
}

bool path_avoids(const char *path, const char *directory)
{
	bool avoids = *path == '/';

	for (const char *rest = path; avoids && *rest;) {
		rest = strchrnul(rest + 1, '/');
		avoids = !path_below(path_real(pool_copy(path, rest - path)) ?: directory, directory);
	}
	return avoids;
}

bool path_is_too_much(const char *directory)
{
	strings trees = text_split("/home /root /etc /usr /var /run /boot /opt /srv /mnt /media /tmp", " ");
	const char *home = path_real(getenv("HOME"));

	if (home)
		strings_add(&trees, home);
	strings_for_each(tree, &trees)
		if (path_below(tree, directory))
			return true;
	return path_below(directory, "/etc") || path_below(directory, "/run");
}

/* git is not asked: its answer depends on a config that a task may have written. */
const char *repository_top(const char *directory)
{
	for (const char *top = directory; !path_is_too_much(top); top = path_clean(pool_printf("%s/..", top)))
		if (lstat(pool_printf("%s/.git", top), &(struct stat){}) == 0)
			return top;
	return directory;
}

int plain_name_check(const char *name)
{
	if (!*name || strchr(".-", *name) || name[strspn(name, PLAIN_NAME_CHARACTERS)] ||
	    strlen(name) > PLAIN_NAME_MAX)
		return fail(
			"\"%.200s\" is not a name; write up to %d letters and digits, with . _ or - between them",
			name, PLAIN_NAME_MAX);
	return 0;
}
