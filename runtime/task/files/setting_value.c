/* Resolves the paths in task files, and drops the settings that do not apply. */
#include "runtime/task/files/setting_value.h"

#include <stdlib.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "runtime/task/places.h"
#include "spec/policy/settings.h"
#include "spec/policy/verdict.h"

const char *home_expanded(const char *value)
{
	bool expands = caller_home() && (text_after(value, "~/") || text_equal(value, "~"));

	return expands ? pool_printf("%s%s", caller_home(), value + 1) : value;
}

static bool is_flag(const struct setting *setting, const char *name)
{
	return text_equal(setting->option->name, name);
}

static const char *from(const char *workspace, const char *path)
{
	return *path == '/' ? path : pool_printf("%s/%s", workspace, path);
}

/* Whether a flag names or allows HOST. So may a preset of the host file, which is not known here. */
static bool is_wanted(const char *host, const settings *all)
{
	struct policy policy;

	vector_for_each(other, all) {
		if (!is_flag(other, "deny") && other->value && strcasestr(other->value, host))
			return true;
		if (is_flag(other, "allow") &&
		    (policy_from_setting("egress.allow", other->value, &(pairs){}, &policy) < 0 ||
		     policy_judge(&policy, &(struct target){ host, NULL, ANY_PORT }).allowed))
			return true;
	}
	return false;
}

static bool gives_value(const struct setting *setting, const char *name)
{
	strings names = text_split(pool_copy(setting->value, strcspn(setting->value, "=")), ", ");

	return (is_flag(setting, "env") || is_flag(setting, "secret-from")) && strchr(setting->value, '=') &&
	       strings_contain(&names, name);
}

static bool is_present(const struct setting *setting, const settings *all, const char *workspace)
{
	const char *value = setting->value, *at = strrchr(value, '@');
	const char *name = is_flag(setting, "secret") && at ? pool_copy(value, at - value) : value;

	if (is_flag(setting, "deny"))
		return !is_wanted(value, all);
	if (is_flag(setting, "env"))
		return strchr(value, '=') || getenv(value);
	if (strpbrk(name, "/."))
		return path_real(from(workspace, name)) != NULL;
	vector_for_each(other, all)
		if (gives_value(other, name))
			return true;
	return !text_empty(getenv(name));
}

static bool is_overruled(const struct setting *setting, const settings *all)
{
	/* Or nothing could narrow the '*' of `agent`. */
	if (!option_is_list(setting->option) ||
	    (is_flag(setting, "ask") && text_equal(setting->source, AGENT_SOURCE)))
		for (const struct setting *later = setting + 1; later < all->items + all->count; later++)
			if (later->option == setting->option)
				return true;
	return false;
}

/* The user trusted the text of a path, and a task may since have put a link on its way. */
static int check_links(const char *path, const strings *writable)
{
	for (const char *rest = path; *rest;) {
		const char *parent = path_real(rest == path ? "/" : pool_copy(path, rest - path)), *step;
		struct stat status;

		rest = strchrnul(rest + 1, '/');
		step = pool_copy(path, rest - path);
		if (!parent || lstat(step, &status) < 0 || !S_ISLNK(status.st_mode))
			continue;
		if (path_lies_in_any(parent, writable))
			return fail(
				"%s is a link that a task could have made; name the path that it leads to",
				step);
	}
	return 0;
}

static int check_path(const struct setting *setting, const strings *writable)
{
	const char *at = strrchr(setting->value, '@');

	if (is_flag(setting, "secret") && *setting->value == '/' && at)
		return check_links(pool_copy(setting->value, at - setting->value), writable);
	if (!option_is_path(setting->option) || is_flag(setting, "workspace"))
		return 0;
	if (option_is_list(setting->option) && !path_real(setting->value)) {
		error_set(errno, "%s", setting->value);
		return fail_advising("correct it, or move it to \"optional\"");
	}
	return check_links(setting->value, writable);
}

int settings_resolve(const settings *all, const char *workspace, settings *ret)
{
	strings writable = {};

	*ret = (settings){};
	strings_add(&writable, workspace);
	vector_for_each(given, all) {
		struct setting setting = *given;

		if (!setting.typed)
			setting.value = home_expanded(setting.value);
		if (!setting.typed && option_is_path(setting.option) && !is_flag(&setting, "workspace"))
			setting.value = from(workspace, setting.value);
		if (is_overruled(given, all) || (setting.optional && !is_present(&setting, all, workspace)))
			continue;
		if (is_flag(&setting, "write") && path_real(setting.value))
			strings_add(&writable, path_real(setting.value));
		*vector_push(ret) = setting;
	}
	vector_for_each(setting, ret)
		if (setting->node && check_path(setting, &writable) < 0)
			return setting_blame(setting);
	return 0;
}
