/* The phases of a hook's context, and the questions about it that several hooks ask. */
#include "hooks/hook.h"

#include <fcntl.h>

#include "base/pool.h"
#include "base/text.h"

void hook_begin_launch(struct hook_context *context, struct process *process)
{
	context->launch = pool_new(struct hook_launch);
	*context->launch = (struct hook_launch){ process, .network_fd = -1 };
}

struct hook_creation *hook_begin_creation(struct hook_context *context, struct config *config)
{
	/* Without a process there is still an init, which holds the namespaces and can never be started. */
	hook_begin_launch(context, config->process ?: pool_new(struct process));
	if (!config->process)
		context->launch->process->cwd = "/";
	context->config = config;
	context->creation = pool_new(struct hook_creation);
	context->creation->root_fd = -1;
	return context->creation;
}

const char *pause_container_id(const struct hook_context *context)
{
	return pairs_get(&context->config->annotations, "io.kubernetes.cri.sandbox-id");
}

/* An image's annotation cannot fake this, since ids are random. */
bool is_pause_container(const struct hook_context *context)
{
	return text_equal(pause_container_id(context), context->id);
}

int joined_sandbox_open(const struct hook_context *context)
{
	const char *path = pool_printf("%s/%s", context->state_root, context->creation->joined_id);
	int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return directory < 0 ? fail_errno("open %s", path) : directory;
}

int hook_open_namespace(const struct hook_context *context, const char *kind)
{
	int fd = open(pool_printf("/proc/%d/ns/%s", context->pid, kind), O_RDONLY | O_CLOEXEC);

	return fd < 0 ? fail_errno("open the container's %s namespace", kind) : fd;
}
