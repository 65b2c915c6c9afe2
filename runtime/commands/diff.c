/* `diff`: lists or saves the changes in a container's throwaway layers. */
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/layers/layer_mount.h"
#include "hooks/layers/tar.h"
#include "runtime/commands/commands.h"
#include "runtime/state/container.h"

static const char *format, *tar;

static const struct cli_option options[] = {
	{ "format", 'f', "FORMAT", "table or json", .text = &format },
	{ "tar", 0, "FILE", "write the changes to FILE as an OCI layer; - is stdout", .text = &tar },
	{},
};

static void print_json(const struct changes *changes)
{
	static const struct constant groups[] = { { "changed", CHANGE_CHANGED },
		                                  { "added", CHANGE_ADDED },
		                                  { "deleted", CHANGE_DELETED } };
	struct json *document = json_add_object(NULL, NULL);

	array_for_each(group, groups) {
		struct json *paths = json_add_array(document, group->name);

		vector_for_each(change, &changes->list)
			if (change->kind == group->value)
				json_add_string(paths, NULL, text_escape(change->path));
	}
	fputs(json_format(document, JSON_INDENTED), stdout);
}

static int open_output(void)
{
	int fd;

	if (!text_equal(tar, "-"))
		fd = open(tar, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	else if (isatty(STDOUT_FILENO))
		return fail("--tar: stdout is a terminal; redirect it, or name a file");
	else
		fd = dup(STDOUT_FILENO);
	return fd < 0 ? fail_errno("--tar: %s", tar) : fd;
}

static int diff(const struct globals *globals, const strings *operands)
{
	cleanup_close int output = -1;
	struct container container;
	struct held_layers layers = {};
	struct changes changes;
	bool as_json;

	if (tar && format)
		return fail("--tar writes an archive, which has no --format; leave one out");
	if (cli_wants_json(format, &as_json) < 0 ||
	    container_open(globals, operands->items[0], CONTAINER_READ, &container) < 0)
		return -1;
	layers.store = layer_mount_open(container.directory, &layers.user_namespace);
	if (layers.store < 0 || changes_read(&layers, &changes) < 0)
		return fail_within("container %s", container.id);
	if (tar)
		return (output = open_output()) < 0 || tar_write(output, &changes, "/", NULL) < 0 ? -1 : 0;
	if (as_json)
		print_json(&changes);
	else
		vector_for_each(change, &changes.list)
			printf("%c %s\n", change->kind, text_escape(change->path));
	return 0;
}

const struct command diff_command = {
	.name = "diff",
	.operands = "ID",
	.summary = "List what a task added, changed and deleted in its throwaway layers, or save it",
	.example = "diff --tar changes.tar job",
	.options = options,
	.min_operands = 1,
	.max_operands = 1,
	.lookup = LOOKUP_CONTAINER,
	.run = diff,
};
