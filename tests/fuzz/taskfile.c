/* The input is the text of a task file, which is read as a recipe and as a project's file. */
#include "base/path.h"
#include "base/text.h"
#include "runtime/commands/task.h"
#include "runtime/task/files/edit.h"
#include "runtime/task/files/task_file.h"
#include "tests/fuzz/fuzz.h"

static const pairs no_presets;
static const struct task_grammar grammar = { task_command_options, &no_presets };

/* The table of flags is made on first use, and must outlive each input's memory. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	task_file_options(task_command_options);
	return 0;
}

static void check_recipe(const struct task_file *file)
{
	require(!file->probe.count || !strchr(file->probe.items[0], '/'));
	strings_for_each(path, &file->copy) {
		const char *place = path_clean(pool_printf("/home/user%s", path + strlen("~")));

		require(!text_empty(path_below(place, "/home/user")));
	}
	/* `trust` shows these, and the user must see what they agree to. */
	vector_for_each(setting, &file->settings) {
		const char *flag = setting_as_flag(setting);

		require(setting->node->line && text_equal(text_escape(flag), flag));
	}
}

/* The result is trusted unseen. */
static void check_edit(const struct bytes *text, const struct task_file *before)
{
	const char *kept = text->data;
	struct task_file after;
	struct bytes changed;
	size_t matched = 0, added = 0;

	if (task_file_add(text, "allow", "new.test:443", &changed) < 0)
		return;
	require(task_file_parse(&grammar, TASK_FILE_PROJECT, "file", &changed, &after) == 0);
	vector_for_each(setting, &after.settings) {
		const struct setting *old =
			matched < before->settings.count ? &before->settings.items[matched] : NULL;

		if (old && old->option == setting->option && text_equal(old->value, setting->value))
			matched++;
		else
			require(!added++ && text_equal(setting_as_flag(setting), "--allow new.test:443"));
	}
	for (const char *c = changed.data; *c; c++)
		kept += *c == *kept;
	require(matched == before->settings.count && !*kept);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	struct bytes text = { pool_copy(data, size), size };
	struct task_file recipe, project;
	bool is_recipe = task_file_parse(&grammar, TASK_FILE_RECIPE, "file", &text, &recipe) == 0;

	if (is_recipe)
		check_recipe(&recipe);
	else
		require(text_after(error_text(), "file: "));
	if (task_file_parse(&grammar, TASK_FILE_PROJECT, "file", &text, &project) == 0) {
		require(is_recipe && project.settings.count == recipe.settings.count);
		require(!project.command.count && !project.copy.count && !project.probe.count);
		check_edit(&text, &project);
	}
	return 0;
}
