/* Reads --secret-from, and keeps what the task can write to out of the command's way. */
#include "runtime/task/secrets/command.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/pool.h"
#include "base/spawn.h"
#include "base/text.h"
#include "hooks/secrets/placeholder.h"
#include "runtime/task/places.h"
#include "spec/oci/process.h"
#include "spec/policy/binding.h"

/* Forty letters and digits pass for most tokens, and for an AWS key. */
#define USUAL_SHAPE "0123456789abcdefghijklmnoABCDEFGHIJKLMNO"

static bool task_cannot_change(const struct task *task, const char *path)
{
	bool is_safe = path_avoids(path, task->workspace) &&
	               (!task->kept_home || path_avoids(path, task->kept_home));

	strings_for_each(directory, &task->writable)
		is_safe = is_safe && path_avoids(path, directory);
	return is_safe;
}

static pairs safe_search_paths(const struct task *task)
{
	strings names =
		text_split("PATH LD_LIBRARY_PATH PYTHONPATH NODE_PATH PERL5LIB RUBYLIB CLASSPATH", " ");
	pairs variables = {};

	strings_for_each(name, &names) {
		strings entries = text_split(getenv(name) ?: "", ":"), kept = {};

		strings_for_each(entry, &entries)
			if (task_cannot_change(task, entry))
				strings_add(&kept, entry);
		if (!kept.count && text_equal(name, "PATH"))
			strings_add(&kept, DEFAULT_PATH);
		*vector_push(&variables) =
			(struct pair){ name, kept.count ? strings_join(&kept, ":") : NULL };
	}
	return variables;
}

/* The file that the shell would run for WORD, or NULL. */
static const char *program_for(const struct secret_command *command, const char *word)
{
	strings found;

	if (text_after(word, "~/") && caller_home())
		return pool_printf("%s%s", caller_home(), word + 1);
	if (strchr(word, '/'))
		return *word == '/' ? word : pool_printf("%s/%s", command->directory, word);
	found = programs_named(word, pairs_get(&command->search_paths, "PATH"));
	return *strings_argv(&found);
}

/* The first word, and the script that a shell is given. What a command goes on to run cannot be told. */
static int check_program(const struct task *task, const struct secret_command *command)
{
	strings words = text_split(command->text, WHITE_SPACE "\"';|&<>()");

	strings_for_each(word, &words) {
		const char *program = program_for(command, word);

		if (!program || !path_real(program))
			break;
		if (!task_cannot_change(task, program))
			return fail(
				"the task could change %s, which would then run on the host; move it out of the "
				"workspace, and of what --write shows",
				program);
		if (!text_ends_with(program, "/sh") && !text_ends_with(program, "/bash"))
			break;
	}
	return 0;
}

static int parse_entry(const struct task *task, const char *entry, struct secret_command *ret)
{
	size_t length = strcspn(entry, "=");

	ret->names = text_split(pool_copy(entry, length), ", ");
	ret->text = text_trim(text_after(entry + length, "=") ?: "");
	if (!ret->names.count || !*ret->text)
		return fail("write NAME=COMMAND, as in 'GH_TOKEN=gh auth token'");
	strings_for_each(name, &ret->names) {
		if (*name == '/')
			return fail("%s is a file, which is its own source; name a variable", name);
		if (!strings_contain(&task->secret_names, name) &&
		    !strings_contain(&task->implied_names, name))
			return fail("%.40s has no host; add --secret %.40s@HOST", name, name);
	}
	return 0;
}

/* A variable that is set gives the placeholder its shape. The gateway lets no request use its value. */
static int add_variable(struct task *task, const char *name)
{
	const char *model = environment_get(&task->variables, name) ?: getenv(name);

	if (!model || secret_check_value(text_trim(model)) < 0)
		model = placeholder_make(USUAL_SHAPE);
	if (!model)
		return -1;
	if (model != environment_get(&task->variables, name))
		strings_add(&task->variables, pool_printf("%s=%s", name, model));
	return 0;
}

/* 1 if a later entry, whose names are TAKEN, overrules it. */
static int take_names(const struct secret_command *command, strings *taken)
{
	size_t known = 0;

	strings_for_each(name, &command->names) {
		known += strings_contain(taken, name);
		strings_add(taken, name);
	}
	if (known && known < command->names.count)
		return fail("%s: one of these names is given twice", strings_join(&command->names, ","));
	return known > 0;
}

static int plan(struct task *task, const char *entry, strings *taken, secret_commands *commands)
{
	const char *home = path_real(caller_home());
	struct secret_command command = { .directory = home && task_cannot_change(task, home) ? home : "/",
		                          .search_paths = safe_search_paths(task) };
	int overruled = parse_entry(task, entry, &command) < 0 ? -1 : take_names(&command, taken);

	if (overruled)
		return overruled;
	strings_for_each(name, &command.names)
		if (add_variable(task, name) < 0)
			return -1;
	*vector_push(commands) = command;
	return check_program(task, &command);
}

int secret_commands_plan(struct task *task, const strings *entries, secret_commands *ret)
{
	strings taken = {};

	*ret = (secret_commands){};
	for (size_t i = entries->count; i-- > 0;)
		if (plan(task, entries->items[i], &taken, ret) < 0)
			return fail_within("--secret-from");
	return 0;
}
