/* Opens the directories and judges the files that search_nested chooses. */
#include "hooks/scrub/nested_entry.h"

#include <fcntl.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"

#define NESTED_FILE_SIZE_MAX (64 << 10)

int search_open_directory(struct search *search, const char *path, DIR **ret, struct stat *ret_status)
{
	cleanup_node struct node node = { .fd = -1 };
	cleanup_close int fd = -1;
	int opened = scrub_keeps_path(search->policy, path) ? 0 : node_open(search, path, &node);

	if (opened < 0 && is_machine_fault(error_code()))
		return -1;
	if (opened == 0 || (opened > 0 && (!S_ISDIR(node.status.st_mode) || fd_is_kernel_file(node.fd) > 0)))
		return 0;
	if (opened > 0 && (fd = openat(node.fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0 &&
	    (*ret = fdopendir(fd))) {
		take_fd(&fd);
		*ret_status = node.status;
		return 1;
	}
	if (is_machine_fault(errno))
		return fail_errno("search %s for credentials", path);
	/* An earlier task may have shut it, for this one to open. */
	if (opened > 0 && errno == EACCES && node.status.st_uid == search->user->uid)
		return node_report(search, &node, "cannot be checked");
	if ((opened < 0 || node_admits_task(search, &node)) && !path_lies_in_any(path, &search->reported))
		search_note_gap(search, path, "it cannot be listed");
	return 0;
}

static ssize_t judge_nested_content(struct search *search, struct node *node, enum credential_file_kind kind)
{
	cleanup_close int fd = fd_reopen(node->fd, O_RDONLY | O_NONBLOCK);
	struct pool_block *mark = pool_mark();
	struct bytes content;
	bool holds_secret;

	if (fd < 0 || fd_read_all(fd, NESTED_FILE_SIZE_MAX, &content) < 0) {
		if (is_machine_fault(error_code()))
			return fail_within("%s", node->path);
		/* No key is so large, whereas a bundle of certificates is. */
		if (error_code() != EFBIG || kind > STORE_KEY)
			search_note_gap(search, node->path,
			                error_code() == EFBIG ? "it is too large" : "it cannot be read");
		return error_code() == EFBIG ? NESTED_FILE_SIZE_MAX / 8 : 0;
	}
	holds_secret = credential_file_holds_secret(kind, &content);
	/* Without its config git would stop, in a submodule's parent too. */
	if (holds_secret && kind == STORE_REPOSITORY)
		node->substitute = git_config_without_secrets(&content);
	else
		pool_release(&mark);
	return holds_secret && node_report(search, node, "holds a secret") < 0 ? -1 : (ssize_t)content.size;
}

ssize_t search_nested_file(struct search *search, const char *path, const char *top,
                           enum credential_file_kind kind)
{
	cleanup_node struct node node = { .fd = -1 };
	int opened = scrub_keeps_path(search->policy, path) ? 0 : node_open(search, path, &node);

	if (opened < 0 && !is_machine_fault(error_code())) {
		search_note_gap(search, path, "it cannot be read");
		return 0;
	}
	if (opened <= 0 || (node.through_link && !node_link_is_credible(search, &node, top)))
		return opened < 0 ? -1 : 0;
	if (kind < STORE_TOKEN)
		return node_is_store(search, &node, kind) ? node_report(search, &node, "credential store")
		                                          : 0;
	return S_ISREG(node.status.st_mode) ? judge_nested_content(search, &node, kind) : 0;
}
