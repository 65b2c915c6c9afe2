/*
 * The protected files that exist are noted AT_PLAN, and made read-only AT_MOUNTED. A mount cannot stop a new
 * one from being made without standing in for it, so those are swept up AT_DELETE.
 */
#include "hooks/protect/protect.h"

#include <linux/capability.h>
#include <sys/random.h>

#include "base/log.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/layers/ephemeral.h"
#include "hooks/mounts/host_mount.h"
#include "hooks/protect/hold.h"
#include "hooks/protect/search.h"
#include "hooks/protect/survey.h"
#include "hooks/protect/sweep.h"
#include "spec/detect/path_glob.h"

struct protect_plan {
	struct protection protection;
	strings whole_mounts;
};

bool protect_is_on(const struct policy *policy)
{
	return policy && (policy->protect.on || policy->protect.paths.count);
}

static int check_process(struct hook_context *context)
{
	if (protect_is_on(context->policy) && process_may_gain(context->launch->process, CAP_SYS_ADMIN))
		return fail(
			POLICY_PREFIX
			"protect: a process with CAP_SYS_ADMIN could make the files writable again; drop the capability");
	return 0;
}

static bool reaches_host(const struct policy *policy, const struct host_mount *bind)
{
	if (!bind->mount || !bind->mount->bind || !bind->writable)
		return false;
	strings_for_each(entry, &policy->ephemeral.paths)
		if (!bind->submount && text_equal(ephemeral_path_entry(path_unaliased(entry)),
		                                  ephemeral_path_entry(path_unaliased(bind->destination))))
			return false;
	return true;
}

/* By its last names only: a workspace may lie in .claude/worktrees. */
static bool is_protected_itself(const struct tree *tree, bool is_directory)
{
	strings names = text_split(pool_printf("-/-%s", tree->source), "/");
	const char *name = names.items[names.count - 1], *parent = names.items[names.count - 2];
	enum protected_kind kind = protected_kind(parent, name, text_ends_with(parent, ".git"));

	strings_for_each(pattern, &tree->more)
		if (path_glob_covers(pattern, tree->destination))
			return true;
	return is_directory ? kind == PROTECTED_WHOLE || kind == PROTECTED_GIT_HOOKS : kind != PROTECTED_NONE;
}

static strings cleaned(const strings *patterns)
{
	strings clean = {};

	strings_for_each(pattern, patterns)
		strings_add(&clean, path_clean(pattern));
	return clean;
}

static int add_bind(struct protect_plan *plan, const struct policy *policy, const struct host_mount *bind)
{
	struct tree tree = { bind->source, bind->destination, .fd = -1 };
	bool is_directory = S_ISDIR(bind->status.st_mode);
	unsigned tag;

	tree.more = cleaned(&policy->protect.paths);
	tree.except = cleaned(&policy->protect.except);
	if (getrandom(&tag, sizeof(tag), 0) != sizeof(tag))
		return fail_errno("choose a name");
	tree.copy_suffix = pool_printf(".agent-runc-%08x", tag);
	if (tree_matches(&tree, &tree.except, ""))
		return 0;
	if (is_protected_itself(&tree, is_directory))
		strings_add(&plan->whole_mounts, bind->destination);
	else if (is_directory && tree_survey(&tree) < 0)
		return -1;
	else if (is_directory)
		*vector_push(&plan->protection.trees) = tree;
	return 0;
}

static int plan_protection(struct hook_context *context)
{
	struct protect_plan *plan;
	const host_mounts *binds;

	if (!protect_is_on(context->policy))
		return 0;
	if (check_process(context) < 0 || host_mounts_get(context, &binds) < 0)
		return -1;
	plan = context->creation->protect = pool_new(struct protect_plan);
	plan->protection.start = file_time_now();
	plan->protection.archives = pool_printf("%s/protected", context->creation->audit_directory);
	plan->protection.trust_record = context->trust_record;
	vector_for_each(bind, binds)
		if (reaches_host(context->policy, bind) && add_bind(plan, context->policy, bind) < 0)
			return fail_within(POLICY_PREFIX "protect");
	return 0;
}

static int record_files(struct hook_context *context)
{
	struct protect_plan *plan = context->creation->protect;

	if (plan && protection_write(context->state_fd, &plan->protection) < 0)
		return fail_advising("add their directory to " POLICY_PREFIX "protect.except");
	return 0;
}

static int hold_files(struct hook_context *context)
{
	const struct protect_plan *plan = context->creation->protect;

	return plan ? protection_hold(context, &plan->protection, &plan->whole_mounts) : 0;
}

/* A container that cannot be deleted would help nobody. */
static int sweep_files(struct hook_context *context)
{
	struct protection protection;

	if (context->state_fd < 0)
		return 0;
	if (protection_read(context->state_fd, &protection) == 0)
		protection_sweep(context, &protection);
	else if (error_code() != ENOENT)
		log_error("protected files may be left: %s", error_text());
	return 0;
}

const struct builtin_hook protect_hook = { {
	[AT_PLAN] = plan_protection,
	[AT_SPAWNED] = record_files,
	[AT_MOUNTED] = hold_files,
	[AT_EXEC] = check_process,
	[AT_DELETE] = sweep_files,
} };
