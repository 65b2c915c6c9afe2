/* Reads the sources in their order, and replays what they say as flags. */
#include "runtime/task/files/sources.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/policy/host_file.h"
#include "runtime/process/console.h"
#include "runtime/task/files/project.h"
#include "runtime/task/files/recipe.h"
#include "runtime/task/files/setting_value.h"
#include "runtime/task/home/store.h"
#include "runtime/task/places.h"

#define USE_DEPTH_MAX 16

struct sources {
	const struct globals *globals;
	struct task_grammar grammar;
	settings defaults, typed; /* those of `agent`, and the command line's */
	task_files files; /* each after those that it uses */
	strings open; /* the recipes that are being read */
	const char *workspace, *directory; /* real paths */
};

static int load_grammar(const struct globals *globals, const struct cli_option *options,
                        struct task_grammar *ret)
{
	struct host_file *host = pool_new(struct host_file);

	*ret = (struct task_grammar){ options, &host->presets };
	return host_file_load(globals->host_file, globals->rootless, host);
}

static int read_file(struct sources *sources, enum task_file_kind kind, const char *path, strings *command);

/* A recipe of the user's that uses its own name gets the shipped one. None is read twice. */
static int use_recipe(struct sources *sources, const char *name, strings *command)
{
	strings paths;

	if (sources->open.count >= USE_DEPTH_MAX)
		return fail("recipes use each other more than %d deep; flatten them", USE_DEPTH_MAX);
	if (recipe_find(sources->globals->program, name, &paths) < 0)
		return -1;
	strings_for_each(path, &paths) {
		vector_for_each(file, &sources->files)
			if (text_equal(file->path, path)) {
				*command = file->command.count ? file->command : *command;
				return 0;
			}
		if (!strings_contain(&sources->open, path))
			return read_file(sources, TASK_FILE_RECIPE, path, command);
	}
	return 0;
}

/* *COMMAND becomes the last that one of the recipes names. */
static int use_recipes(struct sources *sources, const settings *list, strings *command)
{
	vector_for_each(setting, list) {
		strings names = text_split(setting->value, LIST_SEPARATORS);

		if (!text_equal(setting->option->name, "use"))
			continue;
		if (!names.count)
			return fail("--use: the name is empty; name a recipe");
		strings_for_each(name, &names)
			if (use_recipe(sources, name, command) < 0)
				return setting->node ? setting_blame(setting) : -1;
	}
	return 0;
}

static int add_file(struct sources *sources, enum task_file_kind kind, const char *path,
                    const struct bytes *text, strings *command)
{
	struct task_file file;
	strings inherited = {};

	strings_add(&sources->open, path);
	if (task_file_parse(&sources->grammar, kind, path, text, &file) < 0 ||
	    use_recipes(sources, &file.settings, &inherited) < 0)
		return -1;
	sources->open.items[--sources->open.count] = NULL;
	if (!file.command.count)
		file.command = inherited;
	if (file.command.count)
		*command = file.command;
	*vector_push(&sources->files) = file;
	return 0;
}

static int read_file(struct sources *sources, enum task_file_kind kind, const char *path, strings *command)
{
	struct bytes text;

	if (file_read(AT_FDCWD, path, TASK_FILE_SIZE_MAX, &text) < 0)
		return -1;
	return add_file(sources, kind, path, &text, command);
}

static int read_user_file(struct sources *sources)
{
	const char *path = config_place() ? pool_printf("%s/task.json", config_place()) : NULL;

	if (!path || (lstat(path, &(struct stat){}) < 0 && (errno == ENOENT || errno == ENOTDIR)))
		return 0;
	return read_file(sources, TASK_FILE_USER, path, &(strings){});
}

static int read_project_file(struct sources *sources)
{
	const char *path = pool_printf("%s/" PROJECT_FILE, sources->workspace);
	cleanup_close __attribute__((unused)) int lock = access(path, F_OK) == 0 ? trust_lock(LOCK_SH) : -1;
	struct bytes text;
	enum trust trust;

	if (project_file_read(sources->workspace, &text) < 0) {
		if (is_machine_fault(error_code()))
			return -1;
		if (lstat(path, &(struct stat){}) == 0)
			log_warning("the project's task file is skipped: %s", error_text());
		return 0;
	}
	trust = trust_in(sources->workspace, &text);
	if (trust == TRUST_GIVEN)
		return add_file(sources, TASK_FILE_PROJECT, path, &text, &(strings){});
	log_warning("%s is skipped: %s; to review it: agent-runc trust %s", PROJECT_FILE,
	            trust == TRUST_OUTDATED ? "it has changed since you trusted it" : "it is not trusted",
	            text_quote_for_pasting(sources->workspace));
	return 0;
}

int project_file_expand(const struct globals *globals, const struct cli_option *options,
                        const char *workspace, const struct bytes *text, task_files *ret)
{
	struct sources sources = { globals };

	if (load_grammar(globals, options, &sources.grammar) < 0 ||
	    add_file(&sources, TASK_FILE_PROJECT, pool_printf("%s/" PROJECT_FILE, workspace), text,
	             &(strings){}) < 0)
		return -1;
	*ret = sources.files;
	return 0;
}

static const char *last_value(const settings *list, const char *flag, const char *earlier)
{
	vector_for_each(setting, list)
		if (text_equal(setting->option->name, flag))
			earlier = setting->node ? home_expanded(setting->value) : setting->value;
	return earlier;
}

/* Probes and the project's file need it, so it is settled before the other flags. */
static int find_workspace(struct sources *sources, const char *agent)
{
	const char *named = NULL, *here = path_real(".");

	vector_for_each(file, &sources->files)
		named = last_value(&file->settings, "workspace", named);
	named = last_value(&sources->typed, "workspace", named);
	sources->workspace = named ? path_real(named) : here;
	if (!sources->workspace)
		return fail_errno("--workspace: %s", named ?: ".");
	if (!named && path_is_too_much(here))
		return fail(
			"the task could read and change all of %s; start it in a project's directory, or insist with "
			"--workspace",
			here);
	if (agent && !named)
		sources->workspace = repository_top(here);
	sources->directory =
		agent && here && path_below(here, sources->workspace) ? here : sources->workspace;
	return 0;
}

static void add_default(struct sources *sources, const char *flag, const char *value)
{
	const struct cli_option *option = cli_find_option(sources->grammar.options, flag);

	*vector_push(&sources->defaults) = (struct setting){ option, value, AGENT_SOURCE };
}

static int use_agent(struct sources *sources, const char *agent, strings *command)
{
	add_default(sources, "use", "dev");
	add_default(sources, "use", agent);
	if (use_recipes(sources, &sources->defaults, &(strings){}) < 0 ||
	    use_recipe(sources, agent, command) < 0)
		return -1;
	if (!command->count)
		return fail("the recipe %s has no command; write: agent-runc task --use %s -- COMMAND", agent,
		            agent);
	return 0;
}

static void add_agent_defaults(struct sources *sources, const char *agent)
{
	if (!text_equal(sources->workspace, sources->directory))
		add_default(sources, "workspace", sources->workspace);
	add_default(sources, "home", home_name_for(agent, sources->workspace));
	add_default(sources, "protect", "true");
	if (console_can_ask_here())
		add_default(sources, "ask", "*");
}

static void append(settings *list, const settings *more)
{
	vector_for_each(setting, more)
		*vector_push(list) = *setting;
}

/* The tables are emptied, since what was typed is to come last. */
static void take_command_line(struct sources *sources)
{
	vector_for_each(given, cli_given()) {
		if (cli_find_option(sources->grammar.options, given->option->name) != given->option)
			continue;
		*vector_push(&sources->typed) =
			(struct setting){ given->option, given->value, "command line", .typed = true };
		if (given->option->list)
			*given->option->list = (strings){};
	}
}

static int gather(const struct sources *sources, settings *ret)
{
	settings all = {};

	append(&all, &sources->defaults);
	vector_for_each(file, &sources->files) {
		append(&all, &file->settings);
		if (file->probe.count &&
		    recipe_probe(&sources->grammar, file, sources->workspace, sources->directory, &all) < 0)
			return -1;
	}
	append(&all, &sources->typed);
	return settings_resolve(&all, sources->workspace, ret);
}

int task_from_sources(const struct globals *globals, const struct cli_option *options, const char *agent,
                      const strings *operands, struct task *ret, settings *ret_settings)
{
	struct sources sources = { globals };
	strings command = {};

	if (load_grammar(globals, options, &sources.grammar) < 0)
		return -1;
	take_command_line(&sources);
	if ((agent && use_agent(&sources, agent, &command) < 0) ||
	    use_recipes(&sources, &sources.typed, &(strings){}) < 0 || read_user_file(&sources) < 0 ||
	    find_workspace(&sources, agent) < 0 || read_project_file(&sources) < 0)
		return -1;
	if (agent)
		add_agent_defaults(&sources, agent);
	if (gather(&sources, ret_settings) < 0)
		return -1;
	vector_for_each(setting, ret_settings)
		if (cli_set(setting->option, setting->value) < 0)
			return setting_blame(setting);

	command = strings_copy(&command);
	strings_for_each(operand, operands)
		strings_add(&command, operand);
	if (task_from_options(globals, &command, ret) < 0)
		return -1;
	if (!text_equal(ret->workspace, sources.workspace))
		return fail("a recipe that " PROJECT_FILE
		            " uses names another workspace; remove that from it");
	ret->directory = sources.directory;
	ret->agent = agent;
	vector_for_each(file, &sources.files) {
		strings_for_each(path, &file->copy)
			strings_add(&ret->copies, path_clean(path + strlen("~")));
		vector_for_each(login, &file->login)
			*vector_push(&ret->login_files) = *login;
	}
	return 0;
}
