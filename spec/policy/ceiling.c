/*
 * Applies each key's bound to a policy.
 *
 * Where a name leads is known only once it is resolved. So the policy keeps a copy of the ceiling's
 * egress.allow, by which verdict.c judges the address as well.
 */
#include "spec/policy/ceiling.h"

#include "spec/policy/keys.h"
#include "spec/policy/settings.h"

int ceiling_admits(const struct policy *ceiling, const struct policy *policy, const char *name)
{
	const struct key *key = key_find(name);

	return key && key->bound && key->bound->admit ? key->bound->admit(key, ceiling, policy) : 0;
}

int ceiling_apply(const struct policy *ceiling, struct policy *policy)
{
	const char *allowed = pairs_get(&ceiling->settings, "egress.allow");
	const char *repositories = pairs_get(&ceiling->settings, "egress.git");
	pairs settings = {};

	vector_for_each(setting, &policy->settings)
		if (ceiling_admits(ceiling, policy, setting->key) < 0)
			return fail_within(POLICY_PREFIX "%s", setting->key);
	if (!ceiling->settings.count)
		return 0;
	if (allowed)
		*vector_push(&settings) = (struct pair){ POLICY_CEILING_KEY, allowed };
	if (repositories)
		*vector_push(&settings) = (struct pair){ POLICY_GIT_CEILING_KEY, repositories };
	keys_for_each(key) {
		const char *most = pairs_get(&ceiling->settings, key->name);
		const char *own = pairs_get(&policy->settings, key->name);
		const char *value = most && key->bound->impose ? key->bound->impose(key, most, own) : NULL;

		if (value)
			*vector_push(&settings) = (struct pair){ key->name, value };
	}
	settings_complete(&settings, &policy->settings);
	return policy_from_settings(&settings, &(pairs){}, policy);
}
