/* `apply`: brings the changes of a review into its workspace. */
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "runtime/apply/commit.h"
#include "runtime/apply/patch.h"
#include "runtime/commands/commands.h"
#include "runtime/task/task.h"

static const char *workspace;
static bool patch, dry_run, force;

static const struct cli_option options[] = {
	{ "patch", 'p', NULL, "only print the changes, as a unified diff", .flag = &patch },
	{ "dry-run", 'n', NULL, "only list the changes", .flag = &dry_run },
	{ "force", 'f', NULL, "also replace files that have changed on the host", .flag = &force },
	{ "workspace", 0, "DIR", "where to apply it (default: the current directory)", .text = &workspace },
	{},
};

static bool is_same_file(const char *a, const char *b)
{
	struct stat status;

	return stat(a, &status) == 0 && file_may_be(b, &status);
}

/* The top of the repository that holds DIRECTORY, or NULL. A home is no project, even with a .git. */
static const char *repository_above(const char *directory)
{
	while (access(pool_printf("%s/.git", directory), F_OK) < 0) {
		if (text_equal(directory, "/"))
			return NULL;
		directory = path_clean(pool_printf("%s/..", directory));
	}
	return is_same_file(directory, getenv("HOME") ?: "/") ? NULL : directory;
}

/* The user chooses the workspace. What the archive says can only stop a mistake. */
static int open_workspace(const char *file, const char *here, struct plan *plan)
{
	const char *recorded = plan->reader->envelope.workspace, *top = repository_above(here);
	const char *chosen = workspace ?: here;

	if (!workspace && recorded && !is_same_file(recorded, here)) {
		if (!top || !is_same_file(recorded, top))
			return fail("%s is a review of %s; go there, or name the directory with --workspace",
			            file, recorded);
		chosen = top;
	}
	plan->workspace = open(chosen, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (plan->workspace < 0)
		return fail_errno("%s", chosen);
	if (!patch && !dry_run && flock(plan->workspace, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return fail("another apply is at work in %s; wait for it", chosen);
	return (plan->location = fd_path(plan->workspace)) ? 0 : -1;
}

/* Paths start at the current directory or, if that is outside the workspace, at its top. */
static const char *origin_of_paths(const struct plan *plan, const char *here)
{
	return path_below(here, plan->location) ? here : plan->location;
}

static int add_path(struct plan *plan, const char *here, const char *path)
{
	const char *whole = *path == '/' ? path : pool_printf("%s/%s", origin_of_paths(plan, here), path);
	const char *below = path_below(path_clean(whole), plan->location);

	if (!*path || !below)
		return fail("\"%s\" is not in the workspace %s", path, plan->location);
	strings_add(&plan->paths, below + (*below == '/'));
	return 0;
}

/* As it would be named on this command line. */
static const char *operand_for(const struct plan *plan, const char *here, const struct step *step)
{
	const char *whole = path_clean(pool_printf("%s/%s", plan->location, step->path));
	const char *below = path_below(whole, origin_of_paths(plan, here));

	return text_quote_for_pasting(text_empty(below) ? whole : below + 1);
}

static char letter_of(const struct step *step)
{
	if (!step->wanted.status.st_mode)
		return 'D';
	return step->host.status.st_mode ? 'C' : 'A';
}

/* Returns the number of changes. */
static size_t list_changes(const struct plan *plan)
{
	size_t count = 0;

	pointers_for_each(struct step, step, &plan->steps) {
		if (!step->taken || !step->differs)
			continue;
		count++;
		if (dry_run)
			printf("%c %s\n", letter_of(step), text_escape(step->path));
	}
	return count;
}

/* Returns the number of conflicts. */
static size_t warn(const struct plan *plan, const char *here)
{
	size_t conflicts = 0, left_out = 0;

	fflush(stdout);
	pointers_for_each(struct step, step, &plan->steps) {
		if (step->left_out && !step->parent->left_out) {
			fprintf(stderr, "agent-runc: left out (%s): %s\n", step->danger,
			        operand_for(plan, here, step));
			left_out++;
		}
		if (step_conflict(step)) {
			fprintf(stderr, "agent-runc: conflict (%s): %s\n", step_conflict(step),
			        operand_for(plan, here, step));
			conflicts++;
		}
	}
	if (left_out)
		fputs("agent-runc: to see or apply what is left out, name its path after the archive\n",
		      stderr);
	return conflicts;
}

static int carry_out(const struct plan *plan, const char *here)
{
	size_t count = list_changes(plan), conflicts;

	if (patch && patch_print(plan) < 0)
		return -1;
	conflicts = warn(plan, here);
	if (conflicts && !force && !patch)
		return fail(
			"nothing %s applied, because of %zu conflict%s; name the other paths, or overwrite "
			"with --force",
			dry_run ? "would be" : "was", conflicts, conflicts == 1 ? "" : "s");
	if (patch || dry_run)
		return 0;
	if (plan_commit(plan) < 0)
		return -1;
	fprintf(stderr, "agent-runc: %zu change%s applied to %s%s\n", count, count == 1 ? "" : "s",
	        text_quote_for_pasting(plan->location),
	        count && !plan->reader->envelope.workspace ? "; this archive allows no check for conflicts"
	                                                   : "");
	return 0;
}

static int apply(const struct globals *globals, const strings *operands)
{
	const char *file = operands->items[0];
	struct reader *reader = pool_new(struct reader);
	struct plan plan = { reader };
	char here[PATH_MAX];

	if (patch && dry_run)
		return fail("--patch and --dry-run are two ways to look; leave one out");
	if (!getcwd(here, sizeof(here)))
		return fail_errno("find the current directory");
	if (reader_open_path(file, reader) < 0 || open_workspace(file, here, &plan) < 0)
		return -1;
	for (size_t i = 1; i < operands->count; i++)
		if (add_path(&plan, here, operands->items[i]) < 0)
			return -1;
	if (!patch && !dry_run && staging_remove(plan.workspace) < 0)
		return -1;
	return plan_make(&plan) < 0 ? -1 : carry_out(&plan, here);
}

const struct command apply_command = {
	.name = "apply",
	.operands = "FILE [PATH...]",
	.summary = "Bring the changes that task --review saved into the workspace",
	.example = "apply ../changes.tar src",
	.options = options,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = apply,
};
