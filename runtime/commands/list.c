/* `list`: prints the containers of a state root. */
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/pool.h"
#include "base/text.h"
#include "runtime/commands/commands.h"
#include "runtime/state/container.h"

static const char *format;
static bool quiet;

static const struct cli_option options[] = {
	{ "format", 'f', "FORMAT", "table or json", .text = &format },
	{ "quiet", 'q', NULL, "print only the ids", .flag = &quiet },
	{},
};

static const char *owner_of(const struct container *container)
{
	struct stat status = {};
	const struct passwd *user =
		fstat(container->directory, &status) == 0 ? getpwuid(status.st_uid) : NULL;

	return user ? pool_strdup(user->pw_name) : pool_printf("#%u", status.st_uid);
}

static void add_container(const struct globals *globals, const char *id, struct json *list)
{
	struct container container = { .directory = -1, .pidfd = -1 };

	if (container_open(globals, id, CONTAINER_READ, &container) == 0)
		json_add_string(json_add_copy(list, NULL, container_describe(&container)), "owner",
		                owner_of(&container));
	else if (error_code() != ENOENT)
		log_warning("%s", error_text());
	container_close(&container);
}

/* Without a task, the table is runc's. */
static void print_table(const struct json *list)
{
	strings cells = text_split("ID PID STATUS BUNDLE CREATED OWNER", " "), columns;

	json_for_each(entry, list)
		if (json_get(entry, "workspace"))
			cells = text_split("ID PID STATUS BUNDLE CREATED OWNER COMMAND WORKSPACE", " ");
	columns = strings_copy(&cells);
	json_for_each(entry, list) {
		strings_for_each(column, &columns) {
			const struct json *cell = json_get(entry, text_lower(column));

			strings_add(&cells, cell ? cell->text : "-");
		}
	}
	cli_print_table(&cells, columns.count);
}

static int list_containers(const struct globals *globals, const strings *operands)
{
	struct json *list = json_add_array(NULL, NULL);
	strings ids;
	bool as_json;

	if (cli_wants_json(format, &as_json) < 0)
		return -1;
	if (container_ids(globals, &ids) < 0)
		return -1;
	strings_for_each(id, &ids)
		add_container(globals, id, list);

	if (quiet) {
		json_for_each(entry, list)
			puts(json_get_string(entry, "id"));
	} else if (as_json) {
		fputs(list->count ? json_format(list, JSON_COMPACT) : "null\n", stdout);
	} else {
		print_table(list);
	}
	return 0;
}

const struct command list_command = {
	.name = "list",
	.summary = "List the containers",
	.example = "list --format json",
	.options = options,
	.run = list_containers,
};
