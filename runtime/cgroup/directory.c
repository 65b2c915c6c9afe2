/* Reads, writes and walks directories of cgroupfs. */
#include "runtime/cgroup/directory.h"

#include <fcntl.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/pool.h"
#include "base/text.h"

#define CONTROL_FILE_MAX (1 << 20)

const struct cgroup_directory *cgroup_find_v1(const struct cgroup *cgroup, const char *controller)
{
	vector_for_each(directory, &cgroup->directories) {
		strings controllers = text_split(directory->controllers, ",");

		if (strings_contain(&controllers, controller))
			return directory;
	}
	return NULL;
}

const struct cgroup_directory *cgroup_find_v2(const struct cgroup *cgroup)
{
	vector_for_each(directory, &cgroup->directories)
		if (cgroup_is_v2(directory))
			return directory;
	return NULL;
}

int cgroup_require(const struct cgroup *cgroup)
{
	if (!cgroup->directories.count && cgroup->owner)
		return fail("container not running, and another has taken its cgroup");
	if (!cgroup->directories.count)
		return fail("the container has no cgroup, as its user may not create one; "
		            "run it as root or in a delegated cgroup v2 subtree" DOCTOR_ADVICE);
	return 0;
}

int cgroup_clean_path(const char *path, const char **ret)
{
	strings names = text_split(path, "/");
	const char *clean = "";

	if (strlen(path) >= PATH_MAX)
		return fail("the path is longer than %d bytes", PATH_MAX - 1);
	strings_for_each(name, &names) {
		if (text_equal(name, ".."))
			return fail("\"%s\" contains \"..\"; name the cgroup without it", path);
		if (!text_equal(name, "."))
			clean = pool_printf("%s/%s", clean, name);
	}
	*ret = clean;
	return 0;
}

const char *cgroup_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? pool_copy(path, slash - path) : "";
}

bool cgroup_is_out_of_reach(const char *path, int mode)
{
	return faccessat(AT_FDCWD, path, mode, AT_EACCESS) < 0 && !is_machine_fault(errno);
}

int cgroup_read(const char *path, const char *file, const char **ret)
{
	struct bytes content;

	if (file_read(AT_FDCWD, pool_printf("%s/%s", path, file), CONTROL_FILE_MAX, &content) < 0)
		return -1;
	*ret = text_trim(content.data);
	return 0;
}

int cgroup_write(const char *path, const char *file, const char *text)
{
	return file_write(AT_FDCWD, pool_printf("%s/%s", path, file), text);
}

bool cgroup_has_event(const char *path, const char *line)
{
	const char *events;

	return cgroup_read(path, "cgroup.events", &events) == 0 && strstr(events, line);
}

/* Whether the current error says that a cgroup or its file is not there, or was just removed. */
static bool cgroup_error_is_absence(void)
{
	return error_code() == ENOENT || error_code() == ENODEV;
}

/* By descriptor, since a container that owns its cgroup can nest deeper than a path can name. */
static int walk(struct cgroup_visit visit, int (*visitor)(const struct cgroup_visit *visit))
{
	cleanup_close int fd = openat(visit.parent_fd, visit.name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	cleanup_closedir DIR *stream = fd < 0 ? NULL : fdopendir(fd);

	if (!stream)
		return errno == ENOENT || errno == ENOTDIR ? 0 : fail_errno("open %s", visit.name);
	visit.fd = take_fd(&fd);
	for (struct dirent *entry; errno = 0, (entry = readdir(stream));) {
		if (entry->d_type != DT_DIR || text_equal(entry->d_name, ".") ||
		    text_equal(entry->d_name, ".."))
			continue;
		if (walk((struct cgroup_visit){ visit.fd, -1, entry->d_name, visit.context }, visitor) < 0)
			return -1;
	}
	if (errno)
		return fail_errno("read %s", visit.name);
	return visitor(&visit) < 0 && !cgroup_error_is_absence() ? -1 : 0;
}

int cgroup_walk(const char *path, int (*visitor)(const struct cgroup_visit *visit), void *context)
{
	return walk((struct cgroup_visit){ AT_FDCWD, -1, path, context }, visitor);
}

static int remove_one(const struct cgroup_visit *visit)
{
	if (unlinkat(visit->parent_fd, visit->name, AT_REMOVEDIR) < 0)
		return fail_errno("remove the cgroup %s", visit->name);
	return 0;
}

int cgroup_remove_tree(const char *path)
{
	return cgroup_walk(path, remove_one, NULL);
}
