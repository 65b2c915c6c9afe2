/*
 * Nothing is removed before the archive is on disk. If it cannot be written, as when the task has filled the
 * disk, each file is renamed where it lies, to a name that nothing runs.
 */
#include "hooks/protect/sweep.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/audit/record.h"
#include "hooks/layers/fingerprint.h"
#include "hooks/layers/tar.h"
#include "hooks/protect/judge.h"
#include "hooks/protect/notice.h"
#include "hooks/protect/search.h"

#define SET_ASIDE ".held"

static int create_archive(const char *directory, const char *id, const char **ret_path)
{
	if (directory_make(directory, 0700) < 0)
		return -1;
	for (unsigned number = 0;; number++) {
		int fd;

		*ret_path = pool_printf("%s/%.200s%s%.0u.tar", directory, id, number ? "." : "", number);
		fd = open(*ret_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (fd >= 0 || errno != EEXIST)
			return fd < 0 ? fail_errno("create %s", *ret_path) : fd;
	}
}

/* How `apply` will know the file that the step leaves. */
static void add_base(pairs *bases, const struct step *step)
{
	cleanup_close int fd = memory_file("base", step->text, strlen(step->text));
	struct stat status = { .st_mode = S_IFREG | (step->mode & ACCESSPERMS),
		               .st_size = strlen(step->text) };
	const char *base = fd < 0 ? NULL : fingerprint_make(&status, fd, "");

	if (base)
		*vector_push(bases) = (struct pair){ step->path, base };
}

/* Returns its path, or NULL. */
static const char *write_archive(struct tree *tree, const steps *list, const char *directory, const char *id)
{
	const char *path = NULL;
	cleanup_close int fd = create_archive(directory, id, &path);
	struct envelope envelope = { tree->source };
	struct changes changes = {};

	if (fd < 0)
		return NULL;
	vector_for_each(step, list) {
		/* A config's copy was made read-only. */
		mode_t needed = step->stays ? S_IRUSR | S_IWUSR : S_IRUSR;
		cleanup_close int readable = step->archived ? tree_unlock(tree, step->archived, needed) : -1;

		if (readable >= 0 && step->text)
			add_base(&envelope.bases, step);
		if (readable >= 0)
			*vector_push(&changes.list) =
				(struct change){ step->text ? CHANGE_CHANGED : CHANGE_ADDED,
				                 tree_path(tree->source, step->path), tree->fd,
				                 step->archived };
	}
	if (tar_write(fd, &changes, tree->source, &envelope) >= 0) {
		if (fsync(fd) == 0)
			return path;
		error_set(errno, "write %s", path);
	}
	unlink(path);
	return NULL;
}

/* A config is written in place, since another task may have a mount on it. */
static int write_text(int directory, const char *name, const struct step *step)
{
	cleanup_close int fd = openat(
		directory, name,
		O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | (step->stays ? 0 : O_CREAT | O_EXCL), 0600);
	struct stat owner;

	if (fd < 0 || fd_write_all(fd, step->text, strlen(step->text)) < 0 ||
	    ftruncate(fd, strlen(step->text)) < 0)
		return -1;
	if (step->stays)
		return 0;
	if (fstat(directory, &owner) < 0 || (geteuid() == 0 && fchown(fd, owner.st_uid, owner.st_gid) < 0))
		return -1;
	return fchmod(fd, step->mode & ACCESSPERMS);
}

/* Another name of the same file would stay setuid. */
static void clear_setuid(struct tree *tree, const char *path)
{
	cleanup_close int fd = tree_unlock(tree, path, 0);
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    status.st_mode & (S_ISUID | S_ISGID))
		chmod(fd_proc_path(fd), status.st_mode & ACCESSPERMS);
}

static int set_aside(int directory, const char *name)
{
	for (unsigned number = 0;; number++)
		if (renameat2(directory, name, directory,
		              pool_printf("%.200s" SET_ASIDE "%.0u", name, number), RENAME_NOREPLACE) == 0)
			return 0;
		else if (errno != EEXIST)
			return -1;
}

/* A directory stays if it holds something that does. */
static int take_step(struct tree *tree, const struct step *step, bool is_archived)
{
	const char *slash = strrchr(step->path, '/'), *name = slash ? slash + 1 : step->path;
	cleanup_close int directory =
		tree_unlock(tree, slash ? pool_copy(step->path, slash - step->path) : "", S_IRWXU);

	if (directory < 0)
		return errno == ENOENT ? 0 : -1;
	if (step->stays)
		return write_text(directory, name, step);
	clear_setuid(tree, step->path);
	if (step->archived && !is_archived) {
		if (step->is_named && set_aside(directory, name) < 0)
			return -1;
	} else if (unlinkat(directory, name, 0) < 0 &&
	           (errno != EISDIR || unlinkat(directory, name, AT_REMOVEDIR) < 0)) {
		return errno == ENOENT || errno == ENOTEMPTY ? 0 : -1;
	}
	return step->text ? write_text(directory, name, step) : 0;
}

#define ALWAYS_RECORDED 16

static void tell(const struct hook_context *context, const struct tree *tree, const strings *names,
                 const char *archive)
{
	struct audit_record record = { context->audit_fd, context->id };
	size_t written = 0;
	const char *fate = archive ? pool_printf("moved to %s", archive) : "renamed to end in " SET_ASIDE;

	record_settings_read(context->state_fd, &record.settings);
	strings_for_each(name, names) {
		struct json *entry = audit_record_entry(&record, "protect");

		json_add_string(entry, "name", tree_path(tree->destination, name));
		json_add_string(entry, "reason", fate);
		/* A task that fills its record must not hide that it planted files. */
		if (record.fd >= 0 && written++ < ALWAYS_RECORDED)
			audit_record_write(&record, entry);
		else if (record.fd >= 0)
			audit_record_write_capped(&record, entry);
	}
	log_warning("the host would run these by itself, so they were %s %s: %s",
	            archive ? "taken out of" : "renamed to end in " SET_ASIDE ", in",
	            text_escape(tree->source), notice_list(names));
	if (archive)
		log_warning("to bring one back: agent-runc apply %s PATH", text_escape(text_quote(archive)));
}

static void sweep_tree(const struct hook_context *context, const struct protection *protection,
                       struct tree *tree)
{
	steps list = tree_judge(tree, protection);
	const char *archive = NULL;
	strings names = {};

	vector_for_each(step, &list)
		if (step->archived && step->is_named)
			strings_add(&names, step->path);
	if (names.count && !(archive = write_archive(tree, &list, protection->archives, context->id)))
		log_warning("archive the protected files: %s", text_escape(error_text()));
	for (size_t i = list.count; i-- > 0;)
		if (take_step(tree, &list.items[i], archive) < 0)
			log_error("%s is left as the task made it: %s; check it before you work there",
			          text_escape(tree_path(tree->source, list.items[i].path)), strerror(errno));
	if (names.count)
		tell(context, tree, &names, archive);
}

void protection_sweep(const struct hook_context *context, struct protection *protection)
{
	vector_for_each(tree, &protection->trees)
		if (tree_open(tree) < 0 || tree_search(tree, protection->start) < 0)
			log_error("protected files may be left: %s", text_escape(error_text()));
	vector_for_each(tree, &protection->trees)
		if (tree->fd >= 0)
			sweep_tree(context, protection, tree);
	vector_for_each(tree, &protection->trees)
		tree_close(tree);
}
