/* From the text of a task file to settings, by the tables of flags. */
#include "runtime/task/files/task_file.h"

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "runtime/task/places.h"
#include "runtime/task/task.h"
#include "spec/policy/keys.h"
#include "spec/policy/settings.h"
#include "spec/policy/values.h"

#define RECIPE_KEYS "command copy login probe"

static bool is_among(const char *word, const char *words)
{
	strings list = text_split(words, " ");

	return strings_contain(&list, word);
}

static const struct key *key_of(const struct cli_option *option)
{
	keys_for_each(key)
		if (text_equal(key->flag, option->name))
			return key;
	return NULL;
}

cli_options task_file_options(const struct cli_option *options)
{
	cli_options all = cli_list_options(options), kept = {};

	pointers_for_each(const struct cli_option, option, &all)
		if (!text_equal(option->name, "dry-run"))
			*vector_push(&kept) = option;
	return kept;
}

bool option_is_list(const struct cli_option *option)
{
	const struct key *key = key_of(option);

	return option->value_name && (key ? key->type->separators != NULL : option->list != NULL);
}

bool option_takes_numbers(const struct cli_option *option)
{
	const struct key *key = key_of(option);

	return key ? key->type->takes_numbers || key->type->measure : text_equal(option->value_name, "N");
}

bool option_is_path(const struct cli_option *option)
{
	return option->value_name && !key_of(option) && is_among(option->value_name, "PATH DIR FILE");
}

int setting_blame(const struct setting *setting)
{
	if (setting->node)
		json_blame(setting->node);
	return fail_within("%s", setting->source);
}

const char *setting_as_flag(const struct setting *setting)
{
	const char *flag = setting->option->name, *value = setting->value;

	if (!setting->option->value_name)
		return pool_printf(text_equal(value, "true") ? "--%s" : "--%s=%s", flag, value);
	return pool_printf("--%s %s", flag, text_quote_for_pasting(value));
}

/* What needs neither the workspace nor the disk is checked here, where its line is known. */
static int check_value(const struct task_grammar *grammar, const struct cli_option *option, const char *value)
{
	const struct key *key = key_of(option);

	if (!*value && (option_is_list(option) || option_is_path(option)))
		return fail("it is empty; write a %s, or remove it", option->value_name);
	if (text_equal(option->name, "env") &&
	    (*value == '=' || strcspn(value, WHITE_SPACE) < strcspn(value, "=")))
		return fail("not a variable; write NAME or NAME=value");
	if (text_equal(option->name, "home") && *value)
		return plain_name_check(value);
	if (key && key->type == &bindings_type && strchr(value, '@') &&
	    strcspn(value, "/.-") < strcspn(value, "@"))
		value = pool_printf("/file%s", strrchr(value, '@'));
	else if (!key || (key->type->path_end && key->type != &bindings_type))
		return 0;
	return policy_from_setting(key->name, value, grammar->presets, &(struct policy){});
}

static int read_value(const struct task_grammar *grammar, const struct cli_option *option,
                      const struct json *node, bool optional, struct task_file *file)
{
	bool is_number = node->type == JSON_NUMBER && option->value_name && option_takes_numbers(option);
	const char *value;

	if (!is_number && decode_expect(node, option->value_name ? JSON_STRING : JSON_BOOLEAN) < 0)
		return -1;
	value = text_trim(node->text);
	/* Spaces at the end of a variable's value are part of it. */
	if (text_equal(option->name, "env") && strchr(value, '='))
		value = node->text + strspn(node->text, WHITE_SPACE);
	if (check_value(grammar, option, value) < 0) {
		json_blame(node);
		return -1;
	}
	*vector_push(&file->settings) = (struct setting){ option, value, file->path, node, optional };
	return 0;
}

static int fail_unknown(const cli_options *options, const struct json *member)
{
	strings names = text_split(RECIPE_KEYS " optional", " ");

	pointers_for_each(const struct cli_option, option, options)
		strings_add(&names, option->name);
	keys_for_each(key)
		if (key->flag && text_equal(text_after(member->key, POLICY_PREFIX) ?: member->key, key->name))
			return fail_at(member, "a task file names flags; write \"%s\"", key->flag);
	return fail_at(member, "no such key; did you mean \"%s\"?",
	               text_nearest(pool_printf("%.128s", member->key), &names));
}

static int read_flag(const struct task_grammar *grammar, const struct json *member, bool optional,
                     struct task_file *file)
{
	cli_options options = task_file_options(grammar->options);

	pointers_for_each(const struct cli_option, option, &options) {
		if (!text_equal(option->name, member->key))
			continue;
		if (member->type != JSON_ARRAY || !option_is_list(option))
			return read_value(grammar, option, member, optional, file);
		json_for_each(item, member)
			if (read_value(grammar, option, item, optional, file) < 0)
				return -1;
		return 0;
	}
	return fail_unknown(&options, member);
}

static int read_optional(const struct task_grammar *grammar, const struct json *object,
                         struct task_file *file)
{
	if (decode_expect(object, JSON_OBJECT) < 0)
		return -1;
	json_for_each(member, object) {
		if (!is_among(member->key, OPTIONAL_FLAGS))
			return fail_at(member, "it cannot be optional; write one of: " OPTIONAL_FLAGS);
		if (read_flag(grammar, member, true, file) < 0)
			return -1;
	}
	return 0;
}

/* The two differ if the path climbs out, even to come back, as ~/../~/a does. */
static bool is_below_home(const char *path)
{
	return text_after(path, "~/") &&
	       text_equal(path_clean(path), pool_printf("/~%s", path_clean(path + strlen("~"))));
}

static int read_copy(const struct json *array, strings *ret)
{
	if (decode_strings(array, NULL, ret) < 0)
		return -1;
	json_for_each(item, array)
		if (!is_below_home(item->text))
			return fail_at(item, "not below the home; write a path such as ~/.inputrc");
	return 0;
}

static int read_login(const struct json *object, login_files *ret)
{
	if (decode_expect(object, JSON_OBJECT) < 0)
		return -1;
	json_for_each(member, object) {
		struct login_file *file = vector_push(ret);

		if (!is_below_home(member->key))
			return fail_at(member, "not below the home; write a path such as ~/.codex/auth.json");
		file->place = path_clean(member->key + strlen("~"));
		if (decode_strings(member, NULL, &file->members) < 0)
			return -1;
		json_for_each(item, member)
			if (!item->text[strspn(item->text, ".")])
				return fail_at(item,
				               "it names no member; write one such as tokens.access_token");
	}
	return 0;
}

static int read_probe(const struct json *member, strings *ret)
{
	if (decode_expect(member, JSON_STRING) < 0)
		return -1;
	*ret = text_split(member->text, WHITE_SPACE);
	if (!ret->count || plain_name_check(ret->items[0]) < 0)
		return fail_at(member, "name a script that lies beside the recipe, without a directory");
	return 0;
}

static int read_member(const struct task_grammar *grammar, enum task_file_kind kind,
                       const struct json *member, struct task_file *file)
{
	if (text_equal(member->key, "$schema"))
		return decode_expect(member, JSON_STRING);
	if (kind != TASK_FILE_RECIPE && is_among(member->key, RECIPE_KEYS))
		return fail_at(member, "only a recipe may have it; move it to one, and name that in \"use\"");
	if (kind == TASK_FILE_PROJECT && text_equal(member->key, "workspace"))
		return fail_at(member, "the workspace is where this file is; remove it");
	if (text_equal(member->key, "command"))
		return decode_strings(member, NULL, &file->command);
	if (text_equal(member->key, "copy"))
		return read_copy(member, &file->copy);
	if (text_equal(member->key, "login"))
		return read_login(member, &file->login);
	if (text_equal(member->key, "probe"))
		return read_probe(member, &file->probe);
	if (text_equal(member->key, "optional"))
		return read_optional(grammar, member, file);
	return read_flag(grammar, member, false, file);
}

int task_file_parse(const struct task_grammar *grammar, enum task_file_kind kind, const char *path,
                    const struct bytes *text, struct task_file *ret)
{
	struct task_file file = { path };
	struct json *document;

	if (json_parse_commented(text, &document) < 0 || decode_expect(document, JSON_OBJECT) < 0)
		return fail_within("%s", path);
	json_for_each(member, document)
		if (read_member(grammar, kind, member, &file) < 0)
			return fail_within("%s", path);
	*ret = file;
	return 0;
}
