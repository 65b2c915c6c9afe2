/* Decides which variables a task does not get, and lists what was removed. */
#include "spec/policy/scrub.h"

#include <fnmatch.h>
#include <strings.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "spec/detect/path_glob.h"
#include "spec/detect/secret_name.h"
#include "spec/detect/token.h"

/* Well below the kernel's limit for one variable. */
#define SUMMARY_MAX (32 << 10)

/* clang-format off */
/* What `scrub.env=*` leaves. */
static const char *const essential_names[] = { "PATH", "HOME", "HOSTNAME", "TERM", "LANG", "LC_*", "TZ" };

/* In any letter case. The proxy that they name is out of the task's reach. */
static const char *const proxy_names[] = {
	"http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy", "socks_proxy", "grpc_proxy",
	"npm_config_proxy", "npm_config_http_proxy", "npm_config_https_proxy", "yarn_http_proxy",
	"yarn_https_proxy", "pip_proxy", "cargo_http_proxy",
};
/* clang-format on */

static bool is_essential(const char *name)
{
	array_for_each(pattern, essential_names)
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	return false;
}

static bool is_proxy(const char *name)
{
	array_for_each(proxy, proxy_names)
		if (strcasecmp(*proxy, name) == 0)
			return true;
	return false;
}

static bool policy_keeps(const struct policy *policy, const char *name)
{
	strings_for_each(pattern, &policy->scrub_keep)
		if (fnmatch(pattern, name, 0) == 0)
			return true;
	return false;
}

/* Letter case is ignored where that removes more, and heeded where it would keep more. */
static bool policy_removes(const struct policy *policy, const char *name)
{
	/* `task` sets these for its init, which takes them away. */
	if (text_equal(name, JOB_VARIABLE) || text_equal(name, PLACEHOLDER_FILES_VARIABLE))
		return false;
	strings_for_each(pattern, &policy->scrub_env)
		if (text_equal(pattern, "*") ? !is_essential(name)
		                             : fnmatch(pattern, name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

static const char *reason_to_remove(const struct policy *policy, const char *name, const char *value)
{
	if (name_meaning(name) != NAME_ORDINARY && !value_is_switch(value))
		return "credential name";
	if (policy_removes(policy, name))
		return "scrub.env";
	if (is_proxy(name))
		return "proxy";
	if (text_holds_private_key(value))
		return "private key";
	if (text_holds_token(value))
		return "token";
	return text_assigns_secret(value) ? "holds a secret" : NULL;
}

static void add_secret_files(strings *files, const char *search_path)
{
	strings paths = text_split(search_path, ":");

	strings_for_each(path, &paths)
		if (*path == '/')
			strings_add(files, path_clean(path));
}

static void scrub_variable(const struct policy *policy, const char *entry,
                           struct scrubbed_environment *result, removals *removed)
{
	const char *equals = strchrnul(entry, '='), *name = pool_copy(entry, equals - entry);
	const char *value = *equals ? equals + 1 : "", *cleaned, *reason;

	if (text_equal(name, SCRUBBED_VARIABLE))
		return;
	if (policy_keeps(policy, name)) {
		strings_add(&result->kept, entry);
		return;
	}
	cleaned = text_without_url_passwords(value);
	reason = reason_to_remove(policy, name, cleaned);
	if (!reason && cleaned == value) {
		strings_add(&result->kept, entry);
		return;
	}
	*vector_push(removed) = (struct removal){ "variable", name, reason ?: "password in a URL" };
	if (!reason)
		strings_add(&result->kept, pool_printf("%s=%s", name, cleaned));
	else if (name_meaning(name) == NAME_SECRET_FILE)
		add_secret_files(&result->secret_files, value);
	else if (text_after(name, "GIT_CONFIG_VALUE_") && !policy_removes(policy, name))
		/* git refuses to run if a value that GIT_CONFIG_COUNT promises is missing. */
		strings_add(&result->kept, pool_printf("%s=", name));
}

struct scrubbed_environment scrub_environment(const struct policy *policy, const strings *environment,
                                              removals *removed)
{
	struct scrubbed_environment result = {};

	strings_for_each(entry, environment)
		scrub_variable(policy, entry, &result, removed);
	return result;
}

bool scrub_keeps_path(const struct policy *policy, const char *path)
{
	strings_for_each(pattern, &policy->scrub_keep)
		if (*pattern == '/' && path_glob_covers(pattern, path))
			return true;
	return false;
}

bool scrub_keeps_below(const struct policy *policy, const char *directory)
{
	strings_for_each(pattern, &policy->scrub_keep)
		if (*pattern == '/' && path_glob_reaches_below(pattern, directory))
			return true;
	return false;
}

static const char *summary_item(const char *name)
{
	const char *escaped = text_escape(name);
	char *item = pool_alloc(4 * strlen(escaped) + 1), *end = item;

	for (; *escaped; escaped++)
		end = *escaped == ',' ? stpcpy(end, "\\x2c") : mempcpy(end, escaped, 1);
	return item;
}

char *removals_summary(const removals *removed)
{
	strings items = {};
	size_t size = 0;

	vector_for_each(removal, removed) {
		const char *item = summary_item(removal->name);

		if (strings_contain(&items, item))
			continue;
		size += strlen(item) + 1;
		strings_add(&items, size > SUMMARY_MAX ? "..." : item);
		if (size > SUMMARY_MAX)
			break;
	}
	return strings_join(&items, ",");
}

struct json *removals_to_json(const removals *removed)
{
	struct json *object = json_add_object(NULL, NULL), *array = json_add_array(object, "removed");

	vector_for_each(removal, removed) {
		struct json *item = json_add_object(array, NULL);

		json_add_string(item, "kind", removal->kind);
		json_add_string(item, "name", text_escape(removal->name));
		json_add_string(item, "reason", removal->reason);
	}
	return object;
}

removals removals_from_json(const struct json *array)
{
	removals removed = {};

	json_for_each(item, array)
		*vector_push(&removed) = (struct removal){ json_get_string(item, "kind") ?: "",
			                                   json_get_string(item, "name") ?: "",
			                                   json_get_string(item, "reason") ?: "" };
	return removed;
}
