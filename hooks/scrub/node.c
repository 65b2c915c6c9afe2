/*
 * Opens and lists a container's files for a search, and reports what is found.
 *
 * The files are a task's earlier work or a stranger's repository, so nothing here trusts them. An entry is
 * opened once, with O_PATH, and only a regular file is ever read. Links are followed inside the container's
 * root, but a link from a workspace to the image's /usr does not get /usr hidden. The work is bounded, and
 * past the bounds `create` fails.
 */
#include "hooks/scrub/node.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"

#define GAPS_MAX 256
#define FINDINGS_MAX 4096
#define ENTRIES_MAX 1000000
#define DEPTH_MAX 128

const char *path_join(const char *directory, const char *name)
{
	return pool_printf("%s/%s", text_equal(directory, "/") ? "" : directory, name);
}

bool entry_is_directory(int directory, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return fstatat(directory, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(status.st_mode);
}

void search_note_gap(struct search *search, const char *path, const char *reason)
{
	if (search->gaps.count < GAPS_MAX)
		*vector_push(&search->gaps) = (struct removal){ GAP_UNSEARCHED, path, reason };
}

static bool is_absent(int code)
{
	return code == ENOENT || code == ENOTDIR || code == ELOOP;
}

static struct stand_in holder_of(const struct search *search, const char *path)
{
	struct stand_in holder = { "/", search->root };

	vector_for_each(stand_in, &search->stand_ins)
		if (path_below(path, stand_in->destination))
			holder = *stand_in;
	return holder;
}

static const char *container_path(const struct stand_in *holder, int fd)
{
	const char *inside = fd_path_in_root(holder->fd, fd);

	/* A task that shares the directory may have moved the file out of it meanwhile. */
	if (inside && !*inside)
		inside = fd_path(fd);
	return inside ? path_clean(path_join(holder->destination, inside)) : NULL;
}

/* Whether the task could open up what keeps us from PATH, as after an earlier task's `chmod 0`. */
static bool task_owns_barrier(const struct search *search, int holder, const char *path)
{
	char *parent = pool_strdup(path);
	struct stat status;

	for (char *slash; (slash = strrchr(parent, '/'));) {
		cleanup_close int fd = -1;

		*slash = '\0';
		fd = *parent ? open_resolving(holder, parent, O_PATH, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS)
		             : fcntl(holder, F_DUPFD_CLOEXEC, 0);
		if (fd >= 0)
			return fstat(fd, &status) == 0 && status.st_uid == search->user->uid &&
			       !(status.st_mode & S_IXUSR) && !node_is_read_only(&(struct node){ fd });
	}
	return false;
}

int node_open(const struct search *search, const char *path, struct node *node)
{
	const struct stand_in holder = holder_of(search, path);
	const char *rest = path_below(path, holder.destination) ?: path;

	if (holder.fd < 0)
		return 0;
	node->path = path;
	node->way = node->way ?: path;
	node->read_only = holder.read_only;
	node->fd = *rest ? open_resolving(holder.fd, rest, O_PATH, RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS)
	                 : fcntl(holder.fd, F_DUPFD_CLOEXEC, 0);
	if (node->fd < 0 && errno == ELOOP) {
		node->through_link = true;
		node->fd = open_resolving(holder.fd, rest, O_PATH, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
	}
	if (node->fd < 0 && errno == EACCES)
		return task_owns_barrier(search, holder.fd, rest)
		               ? fail_code(EACCES,
		                           "search %s for credentials, behind a directory that lacks u+x",
		                           path)
		               : 0;
	if (node->fd < 0 || fstat(node->fd, &node->status) < 0)
		return is_absent(errno) ? 0 : fail_errno("examine %s", path);
	if (node->through_link)
		node->path = container_path(&holder, node->fd);
	return node->path ? 1 : -1;
}

bool node_open_link_target(const struct search *search, const char *path, struct node *node)
{
	const struct stand_in holder = holder_of(search, path);

	node->fd = holder.fd < 0 ? -1
	                         : open_resolving(holder.fd, path_below(path, holder.destination) ?: path,
	                                          O_PATH, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
	return node->fd >= 0 && fstat(node->fd, &node->status) == 0;
}

int node_open_child(const struct search *search, const struct node *directory, const char *name,
                    struct node *node)
{
	node->depth = directory->depth + 1;
	node->way = path_join(directory->way, name);
	return node_open(search, path_join(directory->path, name), node);
}

bool node_is_read_only(const struct node *node)
{
	struct statfs status;

	return node->read_only || (fstatfs(node->fd, &status) == 0 && (status.f_flags & ST_RDONLY));
}

static bool lies_inside(const char *path, const char *directory)
{
	return !text_empty(path_below(path, directory));
}

bool node_admits_task(const struct search *search, const struct node *node)
{
	const struct stat *status = &node->status;
	bool in_group = status->st_gid == search->user->gid;

	vector_for_each(gid, &search->user->additional_gids)
		in_group = in_group || status->st_gid == *gid;
	return status->st_uid == search->user->uid || (status->st_mode & S_IXOTH) ||
	       (in_group && (status->st_mode & S_IXGRP));
}

int node_for_each_entry(struct search *search, const struct node *directory, visitor *visit,
                        const void *argument)
{
	cleanup_close int fd = openat(directory->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	cleanup_closedir DIR *stream = fd < 0 ? NULL : fdopendir(fd);

	if (!stream && errno == EACCES && !node_admits_task(search, directory))
		return 0;
	if (!stream) {
		error_set(errno, "search %s for credentials", directory->path);
		return fail_advising("make it readable, or add it to " POLICY_PREFIX "scrub.keep");
	}
	take_fd(&fd);
	for (struct dirent *entry; errno = 0, (entry = readdir(stream));) {
		if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
			continue;
		if (++search->entries_seen > ENTRIES_MAX || directory->depth > DEPTH_MAX)
			return fail(
				"%s: more than %d entries or %d levels to search for credentials; narrow " POLICY_PREFIX
				"scrub.paths, or add the directory to scrub.keep",
				text_escape(pool_printf("%.200s", directory->path)), ENTRIES_MAX, DEPTH_MAX);
		if (visit(search, directory, entry, argument) < 0)
			return -1;
	}
	return errno ? fail_errno("read %s", directory->path) : 0;
}

static int report_entry(struct search *search, const struct node *directory, const struct dirent *entry,
                        const void *reason)
{
	cleanup_node struct node node = { .fd = -1 };
	int opened = node_open_child(search, directory, entry->d_name, &node);

	if (opened <= 0)
		return opened;
	return node.through_link ? 0 : node_report(search, &node, reason);
}

int node_report(struct search *search, const struct node *node, const char *reason)
{
	struct finding finding = { node->fd, node->path,       node->way,
		                   reason,   node->substitute, S_ISDIR(node->status.st_mode) };

	if (scrub_keeps_path(search->policy, node->path) || path_lies_in_any(node->path, &search->reported))
		return 0;
	if (finding.is_directory && scrub_keeps_below(search->policy, node->path))
		return node_for_each_entry(search, node, report_entry, reason);
	if (search->reported.count == FINDINGS_MAX)
		return fail("%s: more than %d paths to hide; name their directory in " POLICY_PREFIX
		            "scrub.paths or scrub.keep",
		            node->path, FINDINGS_MAX);
	strings_add(&search->reported, node->path);
	return search->found(&finding, search->data);
}

bool node_link_is_credible(const struct search *search, const struct node *target, const char *top)
{
	bool inside = lies_inside(target->path, top);

	strings_for_each(bind, &search->binds)
		inside = inside || lies_inside(target->path, bind);
	return inside && !path_below(top, target->path) && fd_is_kernel_file(target->fd) <= 0;
}

bool node_is_store(const struct search *search, const struct node *node, enum credential_file_kind kind)
{
	return (kind == STORE_ALWAYS || (kind == STORE_SOCKET && S_ISSOCK(node->status.st_mode))) &&
	       !strings_contain(&search->empty_mounts, node->path);
}
