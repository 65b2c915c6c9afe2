/* Saves a review to the user's file or, failing that, elsewhere, and says where it is. */
#include "runtime/task/review.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/message.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/layers/layer_mount.h"
#include "hooks/layers/tar.h"
#include "runtime/apply/resume.h"

/* The exit statuses of the child that saves. */
enum {
	SAVED,
	NOT_SAVED,
	MISPLACED
};

int review_prepare(const struct task *task, const char *tag, struct review *ret)
{
	*ret = (struct review){
		.tag = tag,
		.spare_path = pool_printf("%s/agent-runc-review-%s.tar", getenv("TMPDIR") ?: "/var/tmp", tag),
		.layers = { -1, -1, task->workspace },
		.guard = -1,
	};
	if (archive_file_prepare(task->review, tag, 0666, &ret->file) < 0)
		return fail_within("--review");
	ret->layers.lower = open(task->workspace, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (ret->layers.lower < 0)
		return fail_errno("open %s", task->workspace);
	if (baseline_take(task->workspace, &ret->baseline) < 0)
		return -1;
	if (task->resume &&
	    resume_prepare(task->resume, ret->layers.lower, task->workspace, &ret->baseline) < 0)
		return fail_within("--resume");
	ret->filler = (struct layer_filler){ task->workspace, resume_fill_layer, ret->baseline.resumed };
	return 0;
}

int review_hold(struct review *review, const struct container *container)
{
	review->layers.store = layer_mount_open(container->directory, &review->layers.user_namespace);
	return review->layers.store < 0 ? fail_within("--review") : 0;
}

/* The workspace may have been renamed. */
static const char *workspace_now(const struct held_layers *layers)
{
	struct stat status;

	if (fstat(layers->lower, &status) < 0 || !status.st_nlink)
		return layers->only;
	return fd_path(layers->lower) ?: layers->only;
}

/* `apply` goes to no other directory than the current one, unless it is told to. */
static const char *apply_operands(const char *path, const char *workspace)
{
	const char *file = text_quote_for_pasting(*path == '-' ? pool_printf("./%s", path) : path);
	char here[PATH_MAX];

	if (text_equal(getcwd(here, sizeof(here)), workspace))
		return file;
	return pool_printf("--workspace %s %s", text_quote_for_pasting(workspace), file);
}

/* As `apply` counts them: not a directory that is listed only for what changed in it. */
static size_t count_changes(const struct changes *changes)
{
	size_t count = changes->list.count;

	for (size_t i = 1; i < changes->list.count; i++) {
		const struct change *before = &changes->list.items[i - 1];

		count -= before->kind == CHANGE_CHANGED && !before->opaque &&
		         path_below(changes->list.items[i].path, before->path);
	}
	return count;
}

static void announce(const struct review *review, const struct changes *changes, const char *path,
                     size_t left_out)
{
	const char *verb = text_equal(path, review->spare_path) ? "kept elsewhere" : "saved";
	const char *program = text_quote_for_pasting(program_invocation_name);
	const char *operands = apply_operands(path, workspace_now(&review->layers));
	size_t count = count_changes(changes) - left_out;

	if (!changes->list.count) {
		fprintf(stderr, "agent-runc: the workspace has no changes, so %s is an empty archive\n",
		        text_quote_for_pasting(path));
		return;
	}
	fprintf(stderr,
	        "agent-runc: %zu change%s %s%s; to look: %s apply --patch %s; to apply: %s apply %s\n", count,
	        count == 1 ? "" : "s", verb, left_out ? pool_printf(", %zu left out", left_out) : "", program,
	        operands, program, operands);
}

static int write_to(const struct archive_file *file, const struct review *review,
                    const struct changes *changes, const struct envelope *envelope)
{
	cleanup_close int fd = archive_file_begin(file);
	int left_out = fd < 0 ? -1 : tar_write(fd, changes, review->layers.only, envelope);
	const char *former = NULL, *path = left_out < 0 ? NULL : archive_file_commit(file, fd, &former);

	if (former)
		fprintf(stderr, "agent-runc: the earlier %s is kept as %s\n",
		        text_quote_for_pasting(file->path), text_quote_for_pasting(former));
	if (!path) {
		archive_file_discard(file);
		return fail_within("%s", file->path);
	}
	announce(review, changes, path, left_out);
	return 0;
}

static int save(const struct review *review)
{
	struct archive_file spare;
	struct changes changes;
	struct envelope envelope = { workspace_now(&review->layers) };

	if (changes_read(&review->layers, &changes) < 0)
		return NOT_SAVED;
	envelope.bases = baseline_bases(&review->baseline, &review->layers, &changes);
	if (write_to(&review->file, review, &changes, &envelope) == 0)
		return SAVED;
	log_error("--review: %s", error_text());
	if (archive_file_prepare(review->spare_path, review->tag, 0600, &spare) < 0 ||
	    write_to(&spare, review, &changes, &envelope) < 0)
		return NOT_SAVED;
	return MISPLACED;
}

/* Reading may take a process into the container's user namespace for good. */
static int save_in_child(const struct review *review)
{
	pid_t child = fork();
	sigset_t all;
	int status;

	if (child == 0) {
		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, NULL);
		status = save(review);
		if (status == NOT_SAVED)
			log_error("--review: %s", error_text());
		else if (review->guard >= 0)
			message_send_fd(review->guard, MESSAGE_DONE, -1);
		_exit(status);
	}
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || !WIFEXITED(status))
		return NOT_SAVED;
	return WEXITSTATUS(status);
}

int review_save(struct review *review, const struct container *container)
{
	const struct held_layers *layers = &review->layers;
	int outcome = layers->store < 0 ? SAVED : save_in_child(review);

	review->misplaced = outcome == MISPLACED;
	if (outcome != NOT_SAVED)
		return 0;
	archive_file_discard(&review->file);
	if (layer_mount_restore(container->directory, container->globals->program, layers->store,
	                        layers->user_namespace) < 0)
		return fail(
			"the changes are lost: they could not be written, and container %s no longer has them",
			container->id);
	return fail(
		"the changes are in no archive yet; get them with `agent-runc --root %s diff --tar FILE %s`, "
		"then delete that container",
		text_quote_for_pasting(container->globals->root), container->id);
}

/* Nothing tells us that a rename was refused. */
void review_print_limits(const struct review *review)
{
	if (!changes_allow_renames(&review->layers))
		fputs("agent-runc: if the error was \"Invalid cross-device link\" (EXDEV): under --review only root can "
		      "rename a directory of the workspace; use mv, which copies it\n",
		      stderr);
}
