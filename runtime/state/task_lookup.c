/* Searches a state root for the tasks that work in the current directory. */
#include "runtime/state/task_lookup.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/pool.h"
#include "runtime/state/container.h"

struct candidates {
	const char *id;
	size_t depth; /* the length of their workspace's path */
	strings labels;
};

bool workspace_is_here(const char *workspace)
{
	char here[PATH_MAX];

	return workspace && getcwd(here, sizeof(here)) && path_below(here, workspace);
}

static void consider(const struct container *container, struct candidates *found)
{
	const char *workspace = container->hooks.task.workspace;

	if (!workspace_is_here(workspace) || strlen(workspace) < found->depth ||
	    container_status(container) == STATUS_STOPPED)
		return;
	if (strlen(workspace) > found->depth)
		*found = (struct candidates){ container->id, strlen(workspace) };
	strings_add(&found->labels,
	            pool_printf("%s (%s)", container->id, container->hooks.task.command ?: ""));
}

int task_find_here(const struct globals *globals, const char **ret_id)
{
	struct candidates found = {};
	strings ids;

	if (container_ids(globals, &ids) < 0)
		return -1;
	strings_for_each(id, &ids) {
		struct container container = { .directory = -1, .pidfd = -1 };

		if (container_open(globals, id, CONTAINER_READ, &container) == 0)
			consider(&container, &found);
		container_close(&container);
	}
	if (found.labels.count > 1)
		return fail("%zu tasks run in this directory; name one: %s", found.labels.count,
		            strings_join(&found.labels, ", "));
	*ret_id = found.id;
	return 0;
}
