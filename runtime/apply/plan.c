/* Compares a review's tree with the workspace. A deleted directory becomes a step for each file in it. */
#include "runtime/apply/plan.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "spec/detect/protected_files.h"

static bool is_directory(const struct file_state *state)
{
	return S_ISDIR(state->status.st_mode);
}

/* After a name, which may be another link, ".." could lead anywhere. */
static bool leads_out(const struct plan *plan, const struct step *step)
{
	const char *target = step->entry->target;
	const char *rest = *target == '/' ? path_below(target, plan->location) : target;
	const struct step *above = *target == '/' ? NULL : step->parent;
	strings names = text_split(rest ?: "..", "/");

	strings_for_each(name, &names) {
		if (text_equal(name, "..") && !(above && above->parent))
			return true;
		if (!text_equal(name, "."))
			above = above && text_equal(name, "..") ? above->parent : NULL;
	}
	return false;
}

static bool is_protected(const struct step *step)
{
	enum protected_kind kind = protected_kind(step->parent->name, step->name, step->parent->repository);

	/* The objects and references in .git are the task's work. */
	if (kind == PROTECTED_GIT_LINK)
		return !is_directory(&step->wanted) ||
		       (step->host.status.st_mode && !is_directory(&step->host));
	/* A link could stand in for a directory that holds such files. */
	if (S_ISLNK(step->wanted.status.st_mode) &&
	    (kind == PROTECTED_WAY || protected_path(workspace_join(step->path, "config"))))
		return true;
	return (kind != PROTECTED_NONE && kind != PROTECTED_WAY) || protected_path(step->path);
}

static const char *danger_of(const struct plan *plan, const struct step *step)
{
	mode_t mode = step->wanted.status.st_mode;

	if (plan->trusting || step->parent->danger)
		return step->parent->danger;
	if (is_protected(step))
		return "protected";
	if (S_ISREG(mode) && mode & (S_ISUID | S_ISGID))
		return "setuid or setgid";
	return S_ISLNK(mode) && leads_out(plan, step) ? "a link out of the workspace" : NULL;
}

/* A directory is in an archive for its content's sake too. Its mode then stays as the user has it. */
static void settle_mode(struct step *step)
{
	mode_t host = step->host.status.st_mode;
	bool unchanged = step->base && (text_equal(step->base, step->wanted.fingerprint) ||
	                                text_equal(step->base, FINGERPRINT_ABSENT));

	/* An `apply` that was killed may have left it open to its owner. */
	if (step->entry->implied || (unchanged && host != (step->wanted.status.st_mode | S_IRWXU)))
		step->wanted = step->host;
}

static int examine(const struct plan *plan, struct step *step)
{
	const struct step *parent = step->parent;
	const char *head = workspace_join(step->path, "HEAD");
	cleanup_close int host_head = -1;

	step->host = step->wanted = (struct file_state){ .fingerprint = FINGERPRINT_ABSENT };
	if (is_directory(&parent->host) && fingerprint_take(plan->workspace, step->path, &step->host) < 0)
		return -1;
	if (step->entry)
		step->wanted = step->entry->state;
	if (step->entry && step->entry->implied && step->host.status.st_mode && !is_directory(&step->host))
		return fail("the archive has entries below it, and it is not a directory");
	step->base = reader_base(plan->reader, step->path);
	if (step->entry && is_directory(&step->host) && is_directory(&step->wanted))
		settle_mode(step);
	step->differs = !text_equal(step->host.fingerprint, step->wanted.fingerprint) ||
	                (S_ISREG(step->wanted.status.st_mode) && !fingerprint_reads(&step->wanted.status));
	step->emptied =
		parent->emptied || !step->entry || step->entry->opaque || !is_directory(&step->wanted);
	step->repository = is_directory(&step->wanted) &&
	                   (reader_find(plan->reader, head) ||
	                    (host_head = workspace_open(plan->workspace, head, O_PATH)) >= 0);
	step->danger = danger_of(plan, step);
	step->named = strings_contain(&plan->paths, step->path) || (parent->danger && parent->named);
	step->selected = parent->selected || step->named;
	return 0;
}

/* Once the steps below it are decided. */
static void decide(struct step *step)
{
	struct step *parent = step->parent;
	bool allowed = step->selected && (!step->danger || step->named);
	bool blocked = step->keeps_content && !is_directory(&step->wanted);
	/* All the names of a file are made together, or they would not stay one file. */
	bool has_work = step->differs || (step->entry && step->entry->original);

	if (blocked && allowed && step->wanted.status.st_mode) {
		step->danger = "in the place of a directory that is not emptied";
		step->left_out = true;
	}
	/* It stays, and only what is in it changes. */
	if (blocked) {
		step->wanted = step->host;
		step->differs = has_work = false;
	}
	step->taken |= allowed && has_work;
	step->left_out |= step->selected && !allowed && step->differs && !step->taken;
	parent->taken |= step->taken;
	parent->left_out |= step->left_out && parent->danger;
	parent->keeps_content |= step->host.status.st_mode && (blocked || !step->taken);
}

static int visit_content(struct plan *plan, struct step *step);

static int visit(struct plan *plan, struct step *parent, const char *name, const struct tar_entry *entry)
{
	struct step *step = *vector_push(&plan->steps) = pool_new(struct step);

	*step = (struct step){ workspace_join(parent->path, name), name, parent, entry };
	if (examine(plan, step) < 0)
		return fail_within("%.300s", step->path);
	if (visit_content(plan, step) < 0)
		return -1;
	decide(step);
	return 0;
}

static int visit_content(struct plan *plan, struct step *step)
{
	strings names = {};

	if (step->emptied && is_directory(&step->host)) {
		cleanup_close int fd = workspace_open(plan->workspace, step->path, O_PATH | O_DIRECTORY);

		if (fd < 0 || directory_list(fd, ".", &names) < 0)
			return fail_errno("%.300s: list it", step->path);
		strings_sort(&names);
	}
	strings_for_each(name, &names)
		if (!reader_find(plan->reader, workspace_join(step->path, name)) &&
		    visit(plan, step, name, NULL) < 0)
			return -1;
	for (size_t i = 0; step->entry && i < step->entry->children.count; i++) {
		const struct tar_entry *child = step->entry->children.items[i];

		if (visit(plan, step, child->name, child) < 0)
			return -1;
	}
	return 0;
}

static int check_paths(const struct plan *plan)
{
	strings known = {};

	pointers_for_each(struct step, step, &plan->steps)
		strings_add(&known, step->path);
	strings_sort(&known);
	/* A base alone is that of a file whose directory an earlier `apply` has deleted. */
	strings_for_each(path, &plan->paths)
		if (!sorted_strings_contain(&known, path) && !pairs_get(&plan->reader->envelope.bases, path))
			return fail("the review does not change %s; --dry-run lists its paths", path);
	return 0;
}

int plan_make(struct plan *plan)
{
	struct step *top = *vector_push(&plan->steps) = pool_new(struct step);

	*top = (struct step){ "", "", .entry = plan->reader->top };
	top->selected = !plan->paths.count || strings_contain(&plan->paths, "");
	if (fingerprint_take(plan->workspace, "", &top->host) < 0)
		return fail_within("%s", plan->location);
	top->wanted = top->host;
	return visit_content(plan, top) < 0 ? -1 : check_paths(plan);
}

const char *step_conflict(const struct step *step)
{
	const char *base = step->base, *host = step->host.fingerprint;
	bool was_directory = base && strtoul(base, NULL, 8) >> 12 == S_IFDIR >> 12;

	if (!step->taken || !base || text_equal(host, base) || text_equal(host, step->wanted.fingerprint))
		return NULL;
	/* The steps below it see to its content. */
	if (is_directory(&step->host) && (was_directory || is_directory(&step->wanted)))
		return NULL;
	if (text_equal(base, FINGERPRINT_UNKNOWN))
		return "changed on the host while the task ran";
	if (step->host.status.st_mode)
		return text_equal(base, FINGERPRINT_ABSENT) ? "added on the host" : "changed on the host";
	/* A change between directory and file takes two calls, and `apply` may have been killed between them.
	 */
	return was_directory == is_directory(&step->wanted) ? "deleted on the host" : NULL;
}
