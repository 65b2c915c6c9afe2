/* Finds a recipe, and runs its probe. */
#include "runtime/task/files/recipe.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/spawn.h"
#include "base/text.h"
#include "runtime/task/places.h"
#include "spec/oci/process.h"

#define SUFFIX ".json"
#define PROBE_SECONDS 20

static strings directories_of(const char *program)
{
	const char *beside = pool_copy(program, strrchr(program, '/') - program);
	const char *shipped[] = { pool_printf("%s/../share/agent-runc/recipes", beside),
		                  pool_printf("%s/recipes", beside), PKGDATADIR "/recipes" };
	strings directories = {};

	if (config_place())
		strings_add(&directories, pool_printf("%s/recipes", config_place()));
	array_for_each(directory, shipped)
		if (path_real(*directory)) {
			strings_add(&directories, path_real(*directory));
			break;
		}
	return directories;
}

static int fail_unknown(const strings *directories, const char *name)
{
	strings known = {}, files;

	strings_for_each(directory, directories)
		if (directory_list(AT_FDCWD, directory, &files) == 0)
			strings_for_each(file, &files)
				if (text_ends_with(file, SUFFIX))
					strings_add(&known, pool_copy(file, strlen(file) - strlen(SUFFIX)));
	if (!known.count)
		return fail("there is no recipe \"%s\", nor any other; install agent-runc again", name);
	strings_sort(&known);
	return fail("there is no recipe \"%s\"; did you mean \"%s\"? These exist: %s", name,
	            text_nearest(name, &known), strings_join(&known, " "));
}

int recipe_find(const char *program, const char *name, strings *ret)
{
	strings directories = directories_of(program);

	*ret = (strings){};
	if (plain_name_check(name) < 0)
		return -1;
	strings_for_each(directory, &directories) {
		const char *path = pool_printf("%s/%s" SUFFIX, directory, name);

		if (lstat(path, &(struct stat){}) == 0 || errno != ENOENT)
			strings_add(ret, path);
	}
	return ret->count ? 0 : fail_unknown(&directories, name);
}

/* With .venv/bin or node_modules/.bin on PATH, a probe would run on the host what a task has left there. */
static const char *path_outside(const char *workspace)
{
	strings entries = text_split(getenv("PATH") ?: "", ":"), kept = {};

	strings_for_each(entry, &entries)
		if (path_avoids(entry, workspace))
			strings_add(&kept, entry);
	return kept.count ? strings_join(&kept, ":") : DEFAULT_PATH;
}

/* A line may hold a secret, so no error repeats it. */
static int read_line(const struct task_grammar *grammar, const char *source, const char *line, settings *list)
{
	const char *flag = pool_copy(line, strcspn(line, "=")), *value = text_after(line + strlen(flag), "=");
	cli_options options = task_file_options(grammar->options);

	if (value && text_equal(flag, "variable") && *value != '=' && strchr(value, '='))
		return putenv((char *)value) ? fail_errno("set a variable") : 0;
	pointers_for_each(const struct cli_option, option, &options)
		if (value && text_equal(flag, option->name) && !text_equal(flag, "use") &&
		    !text_equal(flag, "workspace")) {
			*vector_push(list) = (struct setting){ option, value, source };
			return 0;
		}
	return fail("it printed a line that sets no flag; print FLAG=VALUE or variable=NAME=VALUE");
}

int recipe_probe(const struct task_grammar *grammar, const struct task_file *recipe, const char *workspace,
                 const char *directory, settings *list)
{
	const char *script = path_clean(pool_printf("%s/../%s", recipe->path, recipe->probe.items[0]));
	const char *home = path_real(caller_home());
	strings environment = {}, lines;
	struct bytes output;
	struct spawn spawn = { script,
		               recipe->probe,
		               &environment,
		               .directory = home && !path_below(home, workspace) ? home : "/",
		               .timeout_seconds = PROBE_SECONDS,
		               .output = &output };

	for (char **variable = environ; *variable; variable++)
		strings_add(&environment, *variable);
	environment_set(&environment, "AGENT_RUNC_WORKSPACE", workspace);
	environment_set(&environment, "AGENT_RUNC_DIRECTORY", directory);
	environment_set(&environment, "AGENT_RUNC_PATH", getenv("PATH"));
	environment_set(&environment, "PATH", path_outside(workspace));
	environment_set(&environment, "PWD", spawn.directory);
	if (spawn_and_wait(&spawn) < 0)
		return fail_within("%s: probe", recipe->path);
	lines = text_split(output.data, "\n");
	strings_for_each(line, &lines)
		if (read_line(grammar, script, line, list) < 0)
			return fail_within("%s: probe %s", recipe->path, script);
	return 0;
}
