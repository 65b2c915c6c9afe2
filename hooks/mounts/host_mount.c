/* Lists the host's mounts that a container will see, and finds where they show a given path. */
#include "hooks/mounts/host_mount.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/mounttable.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"

/* The host's mounts, read only as far as a question needs. */
struct mount_reader {
	struct bytes text;
	mount_table table;
};

strings mount_sources(const struct mount *mount)
{
	static const char *const layer_options[] = { "lowerdir=", "lowerdir+=", "datadir+=", "upperdir=" };
	strings sources = {};

	if (mount->bind && mount->source) {
		strings_add(&sources, mount->source);
	} else if (text_equal(mount->type, "overlay")) {
		strings_for_each(option, &mount->fs_options)
			array_for_each(key, layer_options) {
				strings layers = text_split(text_after(option, *key) ?: "", ":");

				strings_for_each(layer, &layers)
					strings_add(&sources, layer);
			}
	}
	return sources;
}

const char *path_unaliased(const char *path)
{
	const char *clean = path_clean(path);

	return path_below(clean, "/var/run") ? clean + strlen("/var") : clean;
}

struct mount *mount_holding(const struct config *config, const char *path)
{
	struct mount *last = NULL;

	path = path_unaliased(path);
	mounts_for_each(mount, config)
		if (!mount->remount && path_below(path, path_unaliased(mount->destination)))
			last = mount;
	return last;
}

const char *mount_label(const struct mount *mount)
{
	return mount ? pool_printf("mounts[%zu] (%s)", mount->index, mount->destination) : "root.path";
}

/* 1 if the mount was added, 0 if there is nothing to see. FORCED_WRITABLE overrides a read-only source. */
static int add_host_mount(host_mounts *list, struct host_mount host_mount, bool forced_writable)
{
	cleanup_close int fd = open(host_mount.source, O_PATH | O_CLOEXEC);
	struct statfs file_system;

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
		return 0;
	if (fd < 0 || fstat(fd, &host_mount.status) < 0 || fstatfs(fd, &file_system) < 0)
		return host_mount.submount && errno == EACCES ? 0
		                                              : fail_errno("examine %s", host_mount.source);
	host_mount.source = fd_path(fd);
	if (!host_mount.source)
		return -1;
	host_mount.destination = path_clean(host_mount.destination);
	host_mount.file_system = file_system.f_type;
	host_mount.writable = host_mount.writable && (forced_writable || !(file_system.f_flags & ST_RDONLY));
	*vector_push(list) = host_mount;
	return 1;
}

/* Most binds have no mounts below them, and a text search says so without the cost of loading libmount. */
static int read_mounts_below(struct mount_reader *host, const char *directory)
{
	bool is_escaped = strpbrk(directory, " \t\n\\");

	if (host->table.count)
		return 0;
	if (mount_table_read_text(&host->text) < 0)
		return -1;
	if (is_escaped || text_equal(directory, "/") ||
	    strstr(host->text.data, pool_printf(" %s/", directory)))
		return mount_table_read(&host->table);
	return 0;
}

static int add_submounts(host_mounts *list, struct host_mount top, struct mount_reader *host)
{
	struct mount_attributes attributes = {};

	if (top.mount)
		attributes = top.mount->recursive_attributes;
	if (read_mounts_below(host, top.source) < 0)
		return -1;
	vector_for_each(entry, &host->table) {
		const char *rest = path_below(entry->target, top.source);
		struct host_mount host_mount = { top.mount, .submount = true, .source = entry->target };

		if (text_empty(rest))
			continue;
		host_mount.destination = pool_printf("%s%s", top.destination, rest);
		host_mount.writable = !(attributes.set & MOUNT_ATTR_RDONLY);
		if (add_host_mount(list, host_mount, attributes.clear & MOUNT_ATTR_RDONLY) < 0)
			return -1;
	}
	return 0;
}

static int add_tree(host_mounts *list, struct host_mount top, struct mount_reader *host)
{
	const struct mount *mount = top.mount;
	uint64_t cleared = mount ? mount->attributes.clear | mount->recursive_attributes.clear : 0;
	int added = add_host_mount(list, top, cleared & MOUNT_ATTR_RDONLY);

	if (added <= 0)
		return added;
	top = list->items[list->count - 1];
	if (!S_ISDIR(top.status.st_mode) || (mount && !mount->recursive))
		return 0;
	return add_submounts(list, top, host);
}

/* A kept home holds only what tasks wrote, and the host runs nothing from it. */
static bool is_kept_home(const struct hook_context *context, const char *source)
{
	return context->kept_home &&
	       text_equal(source, pool_printf("%s/" KEPT_HOME_FILES, context->kept_home));
}

static int survey(const struct hook_context *context, host_mounts *list)
{
	struct config *config = context->config;
	struct host_mount root = { .source = config->root.path,
		                   .destination = "/",
		                   .writable = !config->root.read_only };
	struct mount_reader host = {};

	if (add_tree(list, root, &host) < 0)
		return fail_within("%s", mount_label(NULL));
	mounts_for_each(mount, config) {
		strings sources = mount_sources(mount);

		strings_for_each(source, &sources) {
			struct host_mount host_mount = { mount, .source = source,
				                         .destination = mount->destination,
				                         .writable = !mount_is_read_only(mount) };

			if (!is_kept_home(context, source) && add_tree(list, host_mount, &host) < 0)
				return fail_within("%s", mount_label(mount));
		}
	}
	return 0;
}

int host_mounts_get(const struct hook_context *context, const host_mounts **ret)
{
	if (!context->creation->host_mounts) {
		host_mounts *list = pool_new(host_mounts);

		if (survey(context, list) < 0)
			return -1;
		context->creation->host_mounts = list;
	}
	*ret = context->creation->host_mounts;
	return 0;
}

/* realpath, for a path whose last components may be missing. */
static const char *resolve(const char *path)
{
	cleanup_close int fd = open(path, O_PATH | O_CLOEXEC);
	const char *slash = strrchr(path, '/'), *parent;

	if (fd >= 0)
		return fd_path(fd);
	if (errno != ENOENT || !slash) {
		error_set(errno, "examine %s", path);
		return NULL;
	}
	parent = resolve(slash == path ? "/" : pool_copy(path, slash - path));
	return parent ? path_clean(pool_printf("%s%s", parent, slash)) : NULL;
}

int path_ancestry_of(const char *path, struct path_ancestry *ret)
{
	struct path_ancestry ancestry = { resolve(path) };

	if (!ancestry.path)
		return -1;
	for (const char *rest = strchr(ancestry.path, '\0'); rest;
	     rest = memrchr(ancestry.path, '/', rest - ancestry.path)) {
		const char *directory =
			rest == ancestry.path ? "/" : pool_copy(ancestry.path, rest - ancestry.path);
		struct statx status;

		if (statx(AT_FDCWD, directory, 0, STATX_INO, &status) < 0) {
			if (errno == ENOENT)
				continue;
			return fail_errno("examine %s", directory);
		}
		*vector_push(&ancestry.ancestors) =
			(struct ancestor){ makedev(status.stx_dev_major, status.stx_dev_minor),
			                   status.stx_ino, rest };
		if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
			break;
	}
	*ret = ancestry;
	return 0;
}

const char *host_mount_shows(const struct host_mount *host_mount, const struct path_ancestry *ancestry)
{
	vector_for_each(ancestor, &ancestry->ancestors)
		if (ancestor->device == host_mount->status.st_dev &&
		    ancestor->inode == host_mount->status.st_ino)
			return path_clean(pool_printf("%s%s", host_mount->destination, ancestor->rest));
	return NULL;
}

/* An overlay changes a file's device and inode, but not its size and time. */
bool shows_host_file(int fd, const struct stat *original)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == original->st_size &&
	       status.st_mtim.tv_sec == original->st_mtim.tv_sec &&
	       status.st_mtim.tv_nsec == original->st_mtim.tv_nsec;
}
