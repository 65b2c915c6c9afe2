/*
 * Reads a secret from a mounted file, and shows the task a placeholder in its place.
 *
 * The parent reads the file, since the value must be known before any state is written. It looks only
 * beneath the source of the container's own mount, but with more rights than the task has. So init then
 * opens the same file as the task's user, and `create` fails if that is refused.
 */
#include "hooks/secrets/secret_file.h"

#include <fcntl.h>
#include <linux/capability.h>

#include "base/cleanup.h"
#include "base/mount.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/mounts/host_mount.h"
#include "hooks/mounts/sandbox_tmpfs.h"
#include "hooks/scrub/mounts.h"
#include "hooks/secrets/file_content.h"
#include "spec/policy/scrub.h"

/* A link may lead to a place that the container has covered with something else. */
static int check_visible(const struct secret_file *file, const struct config *config,
                         const struct mount *mount)
{
	const char *source = fd_path(file->source), *shown;

	if (!source)
		return -1;
	shown = path_unaliased(
		pool_printf("%s/%s", mount->destination, path_below(file->real_path, source) ?: ""));
	strings_for_each(masked, &config->masked_paths)
		if (path_below(shown, path_unaliased(masked)))
			return fail("linux.maskedPaths hides the file; bind one that the container may read");
	if (mount_holding(config, shown) != mount)
		return fail("the link leads under another mount; name the file itself");
	return 0;
}

/* The paths below MOUNT at which the container sees something else. */
static strings covered_paths(const struct config *config, const struct mount *mount)
{
	strings paths = strings_copy(&config->masked_paths);
	bool is_later = false;

	mounts_for_each(other, config) {
		if (is_later && !other->remount)
			strings_add(&paths, other->destination);
		is_later |= other == mount;
	}
	return paths;
}

int secret_file_read(const struct hook_context *context, const char *path, struct secret_file *ret)
{
	const struct config *config = context->config;
	const struct mount *mount = mount_holding(config, path);
	cleanup_close int source = -1, fd = -1;
	struct secret_file file = {};

	if (!mount || !mount->bind)
		return 0;
	file.mount_destination = path_clean(mount->destination);
	if (!config_has_namespace(config, NAMESPACE_USER))
		file.uids = mount->uid_mappings;
	file.inside = path_below(path_unaliased(path), path_unaliased(mount->destination));
	file.path = path_clean(pool_printf("%s%s", file.mount_destination, file.inside));
	file.is_recursive = mount->recursive;
	file.covered = covered_paths(config, mount);
	file.source = source = open(mount->source, O_PATH | O_CLOEXEC);
	fd = source < 0 ? -1 : open_in_source(source, file.inside, mount->recursive);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return 0;
	if (fd < 0 && errno == EXDEV)
		return fail("the path leads out of the mount at %s; name the file itself",
		            mount->destination);
	if (fd < 0 || fstat(fd, &file.status) < 0)
		return fail_errno("open the file");
	if (!(file.real_path = fd_path(fd)) || check_visible(&file, config, mount) < 0 ||
	    file_content_read(fd, &file.status, path, &context->policy->secrets, &file.content) < 0)
		return -1;
	take_fd(&source);
	*ret = file;
	return 1;
}

static int insert_tmpfs_after(struct config *config, const struct mount *covered)
{
	const strings options = text_split("nosuid nodev noexec mode=755 size=64k", " ");
	struct mount **place, *tmpfs;

	if (config_add_mount(config, (struct mount){ covered->destination, "tmpfs", "tmpfs", options }) < 0)
		return -1;
	place = &config->mounts.items[config->mounts.count - 1];
	tmpfs = *place;
	tmpfs->index = covered->index;
	for (; place[-1] != covered; place--)
		*place = place[-1];
	*place = tmpfs;
	return 0;
}

int secret_file_unmount(struct secret_file *file, struct config *config, const struct policy *policy)
{
	struct mount *mount = mount_holding(config, file->path);
	int omitted;

	if (!*file->inside) {
		/* Something has to make the mount point. */
		*mount = (struct mount){ mount->destination, "/dev/null", .bind = true,
			                 .index = mount->index };
		return 0;
	}
	/* Another secret in the same directory may have brought the tmpfs already. */
	omitted = mount->bind ? scrub_omits_mount(policy, mount, &(strings){}) : 1;
	if (omitted < 0)
		return -1;
	file->stands_alone = omitted;
	if (file->stands_alone)
		return mount->bind ? insert_tmpfs_after(config, mount) : 0;
	if (scrub_keeps_path(policy, file->mount_destination) &&
	    faccessat(file->source, "..data", F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return fail(
			"the volume is kept, so its next update would show the real value; take %s out of "
			"scrub.keep, and mount its other files with subPath",
			file->mount_destination);
	return 0;
}

int secret_file_find_other_paths(struct secret_file *file, const struct hook_context *context)
{
	struct path_ancestry ancestry;
	const host_mounts *list;

	if (host_mounts_get(context, &list) < 0 || path_ancestry_of(file->real_path, &ancestry) < 0)
		return -1;
	vector_for_each(host_mount, list) {
		const char *shown = host_mount_shows(host_mount, &ancestry);

		if (shown && file->status.st_nlink > 1 && S_ISDIR(host_mount->status.st_mode))
			return fail(
				"the file has other hard links, which cannot be found; bind a copy of it");
		if (shown)
			strings_add(&file->other_paths, shown);
	}
	return 0;
}

/* The file is opened at the mount's source, where an owner has the uid that is on the disk. */
static uid_t uid_at_source(const struct secret_file *file, uid_t uid)
{
	vector_for_each(mapping, &file->uids)
		if (uid >= mapping->host_id && uid - mapping->host_id < mapping->size)
			return uid - mapping->host_id + mapping->container_id;
	return uid;
}

struct file_rights secret_file_rights(const struct secret_file *file, const struct process *process)
{
	struct file_rights rights = { uid_at_source(file, process->user.uid), process->user.gid };

	rights.capabilities =
		process_effective_set(process) & (1 << CAP_DAC_OVERRIDE | 1 << CAP_DAC_READ_SEARCH);
	vector_for_each(group, &process->user.additional_gids)
		*vector_push(&rights.groups) = *group;
	return rights;
}

int secret_file_check(const struct secret_file *file, const struct process *process)
{
	const struct file_rights rights = secret_file_rights(file, process);

	if (file_rights_check(&rights, -1, file->source, file->inside, &file->status) == 0)
		return 0;
	if (error_code() == ESTALE)
		return fail("the file was replaced while the container was being created; try again");
	error_set(error_code(), "read the file as user %u", process->user.uid);
	return fail_advising("make it readable for the container's user");
}

const char *secret_file_cover_name(size_t number)
{
	return pool_printf("placeholder-%zu", number);
}

int secret_file_show(const struct secret_file *file, size_t number, const struct hook_context *context)
{
	const char *name = secret_file_cover_name(number), *text = file_content_text(&file->content);
	int tmpfs = sandbox_tmpfs_open(context);
	cleanup_close int target = -1;

	if (tmpfs < 0 || sandbox_tmpfs_write(tmpfs, name, text, strlen(text)) < 0)
		return -1;
	strings_for_each(path, &file->other_paths) {
		cleanup_close int other = rootpath_open(context->creation->root_fd, path, O_PATH);

		if (shows_host_file(other, &file->status) && sandbox_tmpfs_cover(tmpfs, name, other) < 0)
			return fail_within("%s", path);
	}
	if ((target = rootpath_make(context->creation->root_fd, file->path, ROOTPATH_FILE)) < 0)
		return -1;
	return sandbox_tmpfs_cover(tmpfs, name, target);
}

int secret_file_make_read_only(const struct secret_file *file, const struct hook_context *context)
{
	cleanup_close int tmpfs = -1;

	if (!file->stands_alone)
		return 0;
	tmpfs = rootpath_open(context->creation->root_fd, file->mount_destination, O_PATH);
	return tmpfs < 0 ? -1
	                 : mount_change(tmpfs, false, (struct mount_attr){ .attr_set = MOUNT_ATTR_RDONLY });
}
