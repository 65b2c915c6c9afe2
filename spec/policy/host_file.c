/* Composes a sandbox's policy from its annotations and the host file. */
#include "spec/policy/host_file.h"

#include "base/text.h"
#include "spec/oci/identity.h"
#include "spec/policy/annotations.h"
#include "spec/policy/ceiling.h"
#include "spec/policy/settings.h"

const struct constant audit_forward_names[] = {
	{ "none", FORWARD_NONE },
	{ "journald", FORWARD_JOURNALD },
	{ "syslog", FORWARD_SYSLOG },
	{},
};

const struct host_file *host_file_for(const struct host_file *file, const pairs *annotations)
{
	const pairs identity = engine_identity(annotations);

	vector_for_each(namespace, &file->namespaces)
		if (text_equal(namespace->name, pairs_get(&identity, "namespace")))
			return &namespace->file;
	return file;
}

const struct profile *host_file_profile(const struct host_file *file, const char *name)
{
	vector_for_each(profile, &file->profiles)
		if (text_equal(profile->name, name))
			return profile;
	return NULL;
}

static int add_profile_settings(const struct host_file *host, const char *name, pairs *settings)
{
	const struct profile *profile = host_file_profile(host, name);
	strings known = {};

	if (profile) {
		settings_complete(settings, &profile->settings);
		return 0;
	}
	vector_for_each(other, &host->profiles)
		strings_add(&known, other->name);
	if (!known.count)
		return fail("\"%.64s\": no such profile; add it to \"profiles\" in %s", name,
		            host->path ?: "/etc/" HOST_FILE);
	return fail("\"%.64s\": no such profile in %s; use one of %s", name, host->path,
	            strings_join(&known, " "));
}

int policy_compose(const pairs *annotations, const struct host_file *host, struct policy *ret)
{
	struct policy policy;
	const char *profile;
	pairs settings = {};

	if (policy_from_annotations(annotations, &host->presets, &policy) < 0)
		return -1;
	settings_complete(&settings, &policy.settings);
	profile = pairs_get(&settings, "profile");
	if (profile && add_profile_settings(host, profile, &settings) < 0)
		return fail_within(POLICY_PREFIX "profile");
	settings_complete(&settings, &host->defaults);
	if ((settings.count > policy.settings.count &&
	     policy_from_settings(&settings, &host->presets, &policy) < 0) ||
	    ceiling_apply(&host->ceiling, &policy) < 0)
		return -1;
	*ret = policy;
	return 0;
}

int policy_resolve(const pairs *annotations, const struct host_file *host, struct policy *ret)
{
	return policy_compose(annotations, host, ret) < 0 ? -1 : policy_validate(ret);
}
