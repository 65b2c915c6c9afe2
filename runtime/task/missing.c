/* Compares the programs and the repository that a command would find outside with those that the task sees.
 */
#include "runtime/task/missing.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/pool.h"
#include "base/text.h"
#include "runtime/container/run.h"
#include "runtime/task/places.h"
#include "runtime/task/program.h"

#define SCRIPT_SIZE_MAX (64 << 10)
#define NAMES_MAX 1000

static void add_words(strings *names, const char *text)
{
	strings words = text_split(text, WHITE_SPACE ";&|()`'\"={}@,");

	strings_for_each(word, &words)
		if (names->count < NAMES_MAX && !strchr(word, '/') && !strings_contain(names, word))
			strings_add(names, word);
}

/* A task may have left a FIFO there. */
static const char *text_of(const struct task *task, const char *name)
{
	const char *path = *name == '/' ? name : pool_printf("%s/%s", task->directory, name);
	struct stat status;
	struct bytes content;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size > SCRIPT_SIZE_MAX ||
	    file_read(AT_FDCWD, path, SCRIPT_SIZE_MAX, &content) < 0)
		return "";
	return content.data;
}

/* What may be a program's name: the command's words, and those of the script that it runs. */
static strings names_in_command(const struct task *task)
{
	static const struct pair scripts[] = { { "make", "Makefile" },
		                               { "npm", "package.json" },
		                               { "pnpm", "package.json" },
		                               { "yarn", "package.json" } };
	const char *command = task->command.items[0], *program = caller_program(command);
	const char *text = text_of(task, program ?: command);
	strings names = {};

	strings_for_each(word, &task->command)
		add_words(&names, word);
	/* Of an installed script, only the interpreter: the rest is mostly not for a shell. */
	if (text_after(text, "#!"))
		add_words(&names, program ? pool_copy(text, strcspn(text, "\n")) : text);
	if (text_ends_with(command, "sh") && task->command.count > 1)
		add_words(&names, text_of(task, task->command.items[1]));
	array_for_each(script, scripts)
		if (strings_contain(&names, script->key))
			add_words(&names, text_of(task, script->value));
	return names;
}

static bool uses_own_path(const struct task *task)
{
	return task->rootfs || environment_get(&task->variables, "PATH");
}

void task_warn_of_namesakes(const struct task *task)
{
	strings names = uses_own_path(task) ? (strings){} : names_in_command(task);

	strings_for_each(name, &names) {
		const char *outside = caller_program(name);
		const char *inside = outside ? task_program(task, name) : NULL;

		if (inside && !text_equal(path_real(inside), path_real(outside)))
			log_warning("%s is %s in the task, not %s; to run yours, add --program %s", name,
			            inside, outside, text_quote_for_pasting(name));
	}
}

static void print_programs(const struct task *task, const strings *names)
{
	strings flags = {};

	strings_for_each(name, names)
		if (caller_program(name) && !task_program(task, name))
			strings_add(&flags, pool_printf("--program %s", text_quote_for_pasting(name)));
	if (flags.count)
		fprintf(stderr, "agent-runc: programs of yours were not in the task; to show them: %s\n",
		        strings_join(&flags, " "));
}

static void print_repository(const struct task *task)
{
	const char *top = repository_top(task->workspace), *git = pool_printf("%s/.git", top);
	const char *link = text_after(text_of(task, git), "gitdir: ");

	if (link)
		link = path_real(pool_printf("%s/%s", *link == '/' ? "" : top, text_trim(link)));
	if (!task_is_shown(task, git))
		fprintf(stderr,
		        "agent-runc: the repository is above the workspace; for git, add --use dev or --workspace %s\n",
		        text_quote_for_pasting(top));
	else if (link && !task_is_shown(task, link))
		fputs("agent-runc: the repository of this worktree is outside it; for git, add --use dev\n",
		      stderr);
}

/* Init does that as it ends, unless it is killed. */
static void print_skipped_files(const struct task *task)
{
	const char *list = pool_printf("%s/.git/agent-runc-masked", repository_top(task->workspace));

	if (access(list, F_OK) == 0)
		fprintf(stderr,
		        "agent-runc: git still skips hidden files; the next task here ends that, or: git update-index --no-skip-worktree --stdin <%s\n",
		        text_quote_for_pasting(list));
}

void task_print_missing(const struct task *task, int status)
{
	strings names = names_in_command(task);

	if (status != 0 && !uses_own_path(task))
		print_programs(task, &names);
	if (status != 0 || strings_contain(&names, "git"))
		print_repository(task);
	if (status == STATUS_TIMED_OUT || status == 128 + SIGKILL)
		print_skipped_files(task);
}
