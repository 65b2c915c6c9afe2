/* Lowers linux.resources to the policy's limits. */
#include "hooks/limits/limits.h"

#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "spec/policy/keys.h"

#define DEFAULT_CPU_PERIOD 100000
#define CPU_QUOTA_MIN 1000
#define DEFAULT_CPU_SHARES 1024
#define OOM_SCORE_MAX 1000
#define GVISOR_THREADS 256
#define GVISOR_THREADS_PER_PROCESS 4

/* What a pause container spends is spent by the Pod's gateway. */
struct limits limits_of(const struct hook_context *context)
{
	const struct limits *limits = &context->policy->limits;

	if (is_pause_container(context))
		return (struct limits){ .memory = limits->memory, .millicpus = limits->millicpus };
	return *limits;
}

static bool limits_memory(const struct resources *resources)
{
	return resources->memory.limit.value > 0 || pairs_get(&resources->unified, "memory.max");
}

bool limits_cpu_or_memory(const struct resources *resources)
{
	return limits_memory(resources) || resources->cpu.quota.value > 0 ||
	       !text_empty(resources->cpu.cpus) || pairs_get(&resources->unified, "cpu.max");
}

/* At the limit the kernel kills the largest process. If that were the gateway, the whole task would end. */
static void spare_gateway(const struct hook_context *context, struct process *process)
{
	if (!process->oom_score_adj.set &&
	    (limits_of(context).memory || limits_memory(&context->config->resources)))
		process->oom_score_adj = (struct optional_signed){ true, OOM_SCORE_MAX };
}

/* True if it had to be lowered. Values below FLOOR mean no limit. */
static bool cap(struct optional_signed *value, int64_t floor, uint64_t limit)
{
	if (value->set && value->value >= floor && (uint64_t)value->value <= limit)
		return false;
	*value = (struct optional_signed){ true, (int64_t)limit };
	return true;
}

/* The limit counts swap too, which would otherwise double it. */
static bool cap_memory(struct memory_resources *memory, uint64_t limit, bool everything)
{
	bool lowered = (everything || memory->limit.set) && cap(&memory->limit, 1, limit);

	return ((everything || memory->swap.set) && cap(&memory->swap, 1, limit)) || lowered;
}

/* A quota means nothing without its period, so the two are always written together. */
static bool cap_cpu(struct cpu_resources *cpu, const struct cpu_resources *original, uint64_t millicpus)
{
	uint64_t original_period = original->period.value ?: DEFAULT_CPU_PERIOD;

	cpu->period = (struct optional_unsigned){ true, cpu->period.value ?: original_period };
	if (!cpu->quota.set && original->quota.value > 0)
		cpu->quota = (struct optional_signed){ true, original->quota.value * cpu->period.value /
			                                             original_period };
	if (cpu->burst.set)
		cpu->burst.value = 0;
	return cap(&cpu->quota, 1, MAX(millicpus * cpu->period.value / 1000, CPU_QUOTA_MIN));
}

static int check_unified(const struct resources *resources, const struct limits *limits)
{
	const struct {
		const char *file, *key;
		bool limited;
	} files[] = {
		{ "memory.max", "memory", limits->memory },
		{ "memory.swap.max", "memory", limits->memory },
		{ "cpu.max", "cpus", limits->millicpus },
		{ "cpu.max.burst", "cpus", limits->millicpus },
		{ "pids.max", "pids", true },
	};

	array_for_each(entry, files) {
		const char *value = pairs_get(&resources->unified, entry->file);

		if (value && entry->limited && !text_equal(value, "0"))
			return fail("linux.resources.unified: %s would override " POLICY_PREFIX
			            "limits.%s; use the "
			            "ordinary property of linux.resources",
			            entry->file, entry->key);
	}
	return 0;
}

/*
 * gVisor has threads of its own, and several for each of the guest's processes, and it ends if it is refused
 * one. So the guest's kernel keeps the limit, and the cgroup's is only a backstop.
 */
static void widen_for_gvisor(const struct hook_context *context, struct optional_signed *pids)
{
	if (context->has_guest && pids->set)
		pids->value = GVISOR_THREADS + GVISOR_THREADS_PER_PROCESS * pids->value;
}

static void limit_guest_processes(const struct hook_context *context, struct process *process)
{
	struct optional_signed pids = context->config->resources.pids.limit;
	struct resource_limit *limit = NULL;

	cap(&pids, 1, limits_of(context).pids ?: key_fallback("limits.pids"));
	vector_for_each(given, &process->rlimits)
		if (given->resource == RLIMIT_NPROC)
			limit = given;
	if (!limit)
		*(limit = vector_push(&process->rlimits)) = (struct resource_limit){ RLIMIT_NPROC, -1, -1 };
	limit->soft = MIN(limit->soft, (uint64_t)pids.value);
	limit->hard = MIN(limit->hard, (uint64_t)pids.value);
}

static int limit_process(struct hook_context *context)
{
	struct process *process = context->launch->process;

	spare_gateway(context, process);
	if (context->has_guest)
		limit_guest_processes(context, process);
	return 0;
}

/* A task gets what the kernel would give a single tmpfs. */
static uint64_t shared_tmpfs_size(const struct hook_context *context)
{
	if (limits_of(context).tmpfs || !context->task.workspace)
		return limits_of(context).tmpfs;
	return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 2;
}

static int lower_config(struct hook_context *context)
{
	struct resources *resources = &context->config->resources;
	const struct limits limits = limits_of(context);

	if (limits.memory)
		cap_memory(&resources->memory, limits.memory, true);
	if (limits.millicpus)
		cap_cpu(&resources->cpu, &resources->cpu, limits.millicpus);
	resources->memory.limits_sockets = true;
	/* Kubernetes gives it the least share of the CPU, which would starve the gateway. */
	if (is_pause_container(context) && resources->cpu.shares.set)
		resources->cpu.shares.value = DEFAULT_CPU_SHARES;
	limit_process(context);
	context->creation->shared_tmpfs_size = shared_tmpfs_size(context);
	resources->pids.where_possible =
		!limits.pids && (!resources->pids.limit.set || resources->pids.limit.value < 0);
	cap(&resources->pids.limit, 0, limits.pids ?: key_fallback("limits.pids"));
	widen_for_gvisor(context, &resources->pids.limit);
	return check_unified(resources, &limits);
}

static void warn_if_held(bool lowered, const char *key)
{
	if (lowered)
		log_warning(POLICY_PREFIX "limits.%s holds, and is used instead of the higher value", key);
}

static int lower_update(struct hook_context *context)
{
	struct resources *update = context->update;
	const struct limits limits = limits_of(context);

	update->memory.limits_sockets = !context->config->resources.memory.kernel_tcp.set;
	if (limits.memory)
		warn_if_held(cap_memory(&update->memory, limits.memory, false), "memory");
	if (limits.millicpus && (update->cpu.quota.set || update->cpu.period.set || update->cpu.burst.set))
		warn_if_held(cap_cpu(&update->cpu, &context->config->resources.cpu, limits.millicpus),
		             "cpus");
	if (update->pids.limit.set)
		warn_if_held(cap(&update->pids.limit, 0, limits.pids ?: key_fallback("limits.pids")), "pids");
	widen_for_gvisor(context, &update->pids.limit);
	return check_unified(update, &limits);
}

const struct builtin_hook limits_hook = { {
	[AT_PLAN] = lower_config,
	[AT_EXEC] = limit_process,
	[AT_UPDATE] = lower_update,
} };
