/* Judges every name at a top. What cannot be read there, or is too large to, counts as a secret. */
#include "hooks/scrub/search.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/mounts/host_mount.h"

#define FILE_SIZE_MAX (1 << 20)
#define FILES_READ_MAX 256
#define STORE_DEPTH_MAX 4
/* Every host with Docker has it, closed to listing. No socket lies there. */
#define CONTAINERD_PLUGINS "/opt/containerd"

/* Why the regular file must be hidden, or NULL. */
static const char *judge_content(const struct node *node, enum credential_file_kind kind)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	cleanup_close int fd = fd_reopen(node->fd, O_RDONLY | O_NONBLOCK);
	struct bytes content;

	if (fd < 0 || fd_read_all(fd, FILE_SIZE_MAX, &content) < 0)
		return error_code() == EFBIG ? "is too large to check" : "cannot be checked";
	return credential_file_holds_secret(kind, &content) ? "holds a secret" : NULL;
}

static int judge(struct search *search, const struct node *node, enum credential_file_kind kind)
{
	const char *reason;

	if (node_is_store(search, node, kind))
		return node_report(search, node, "credential store");
	if (kind < STORE_TOKEN || !S_ISREG(node->status.st_mode) ||
	    scrub_keeps_path(search->policy, node->path))
		return 0;
	if (kind == STORE_TOKEN && node->status.st_size > FILE_SIZE_MAX) {
		search_note_gap(search, node->path, "it is too large");
		return 0;
	}
	/* Nobody chose to keep so many, so they must not fail the task. */
	if (kind == STORE_TOKEN || kind == STORE_AGENT) {
		if (++search->agent_files_read > FILES_READ_MAX)
			return node_report(search, node, "is one of too many to check");
	} else if (++search->files_read > FILES_READ_MAX) {
		return fail(
			"%s: more than %d files may hold secrets; move them into a subdirectory, or add them "
			"to " POLICY_PREFIX "scrub.keep",
			node->path, FILES_READ_MAX);
	}
	reason = judge_content(node, kind);
	if (reason && kind == STORE_REPOSITORY && path_lies_in_any(node->path, &search->binds) &&
	    !node_is_read_only(node))
		return fail(
			"%s %s, and hiding it would break git; take the credential out of it (git remote "
			"set-url, git config --unset), bind the directory read-only, or add the file to " POLICY_PREFIX
			"scrub.keep",
			node->path, reason);
	return reason ? node_report(search, node, reason) : 0;
}

/* As each of the 150 links in /etc/ssl/certs does. Any other link is then examined in full. */
static bool leads_to_file_without_key(struct search *search, const struct node *directory, const char *name)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	cleanup_node struct node target = { .fd = -1 };

	return ++search->links_read <= FILES_READ_MAX &&
	       node_open_link_target(search, path_join(directory->path, name), &target) &&
	       S_ISREG(target.status.st_mode) && fd_is_kernel_file(target.fd) == 0 &&
	       !judge_content(&target, STORE_KEY);
}

/* A directory under search. Stores are known by either name, since a link or a bind may change it. */
struct names {
	const char *top; /* where the search began */
	const char *inside, *outside;
	bool within_store; /* either is the start of a store's path, as .config is */
};

/* Allocates nothing that lasts, since most entries are of no interest. */
static enum credential_file_kind classify(const struct names *names, const char *name, bool *ret_descend)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	const char *inside = path_join(names->inside, name), *outside = path_join(names->outside, name);
	enum credential_file_kind kind = credential_file_kind(inside);

	*ret_descend = credential_store_lies_below(inside);
	if (text_equal(inside, outside))
		return kind;
	*ret_descend = *ret_descend || credential_store_lies_below(outside);
	return kind ?: credential_file_kind(outside);
}

static int search_entry(struct search *search, const struct node *directory, const struct dirent *entry,
                        const void *argument);

/* One that the task could enter, although we cannot list it, is hidden whole. */
static int search_below(struct search *search, const struct node *node, const struct names *names)
{
	if (node->depth >= STORE_DEPTH_MAX || text_equal(names->outside, CONTAINERD_PLUGINS))
		return 0;
	if (faccessat(node->fd, ".", R_OK, AT_EACCESS) < 0 && errno == EACCES &&
	    node_admits_task(search, node))
		return node_report(search, node, "cannot be checked");
	return node_for_each_entry(search, node, search_entry, names);
}

static int search_entry(struct search *search, const struct node *directory, const struct dirent *entry,
                        const void *argument)
{
	cleanup_node struct node node = { .fd = -1 };
	struct names names = *(const struct names *)argument;
	enum credential_file_kind kind = STORE_NONE;
	bool descend = false;
	int opened;

	if (!directory->depth && entry_is_directory(directory->fd, entry))
		*vector_push(&search->subdirectories) =
			(struct pair){ names.inside, pool_strdup(entry->d_name) };
	if (names.within_store || credential_store_starts_with(entry->d_name))
		kind = classify(&names, entry->d_name, &descend);
	if (kind == STORE_NONE && !descend)
		return 0;
	if (kind == STORE_KEY && entry->d_type == DT_LNK &&
	    leads_to_file_without_key(search, directory, entry->d_name))
		return 0;
	names.within_store = true;
	names.inside = path_join(names.inside, entry->d_name);
	names.outside = path_join(names.outside, entry->d_name);
	if (scrub_keeps_path(search->policy, names.inside))
		return 0;
	opened = node_open_child(search, directory, entry->d_name, &node);
	if (opened <= 0)
		return opened;
	if (node.through_link && !node_link_is_credible(search, &node, names.top))
		return 0;
	if (descend && kind != STORE_ALWAYS && S_ISDIR(node.status.st_mode))
		return search_below(search, &node, &names);
	return judge(search, &node, kind);
}

int search_top(struct search *search, const char *path, const char *source)
{
	cleanup_node struct node node = { .fd = -1 };
	struct names names = { .inside = path, .outside = source ?: path };
	int opened = scrub_keeps_path(search->policy, path) ? 0 : node_open(search, path, &node);

	if (opened <= 0)
		return opened;
	if (!S_ISDIR(node.status.st_mode))
		return judge(search, &node,
		             credential_file_kind(names.outside) ?: credential_file_kind(names.inside));
	names.top = node.path;
	names.within_store =
		credential_store_lies_below(names.inside) || credential_store_lies_below(names.outside);
	return fd_is_kernel_file(node.fd) > 0 ? 0 : node_for_each_entry(search, &node, search_entry, &names);
}

int search_file(struct search *search, const char *path, const struct stat *original, const char *reason)
{
	cleanup_node struct node node = { .fd = -1 };
	int opened = scrub_keeps_path(search->policy, path) ? 0 : node_open(search, path, &node);

	if (opened <= 0)
		return opened;
	if (!S_ISREG(node.status.st_mode) && !S_ISSOCK(node.status.st_mode))
		return 0;
	if (original ? !shows_host_file(node.fd, original) : !path_lies_in_any(node.path, &search->binds))
		return 0;
	return node_report(search, &node, reason);
}
