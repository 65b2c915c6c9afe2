/* Checks that the keys of a whole policy agree with each other. */

#include "base/log.h"
#include "base/pool.h"
#include "spec/net/patterns.h"
#include "spec/policy/host_file.h"
#include "spec/policy/verdict.h"

static bool allows_any_of(const struct policy *policy, const struct destinations *hosts)
{
	vector_for_each(host, &hosts->all) {
		bool one_port = host->ports.first == host->ports.last, below = host->host.kind == HOST_BELOW;
		const struct target target = { pool_printf("%s%s", below ? "any." : "", host->host.name),
			                       NULL, one_port ? host->ports.first : ANY_PORT };

		if (verdict_may_pass(policy_judge(policy, &target)))
			return true;
	}
	return false;
}

/* As *.example.com does, where only api.example.com is allowed. */
static bool covers_an_allowed_name(const struct policy *policy, const struct destinations *hosts)
{
	vector_for_each(allowed, &policy->allow.all)
		if (allowed->host.name &&
		    destinations_match(hosts, allowed->host.name, allowed->ports.first) &&
		    policy_judge(policy, &(struct target){ allowed->host.name, NULL, ANY_PORT }).reason !=
		            VERDICT_DENIED)
			return true;
	return false;
}

static bool is_idle(const struct policy *policy, const struct destinations *hosts)
{
	return !allows_any_of(policy, hosts) && !covers_an_allowed_name(policy, hosts);
}

static struct pair explain_idle(const char *key, const char *rule, const char *host)
{
	return (struct pair){
		rule,
		pool_printf(POLICY_PREFIX
		            "%s: \"%s\" admits nothing, since %s is not allowed; add it to " POLICY_PREFIX
		            "egress.allow",
		            key, rule, host)
	};
}

pairs policy_idle_rules(const struct policy *policy)
{
	pairs idle = {};

	vector_for_each(rule, &policy->http_rules)
		if (is_idle(policy, &rule->host))
			*vector_push(&idle) = explain_idle("egress.http", rule->text, rule->entry);
	vector_for_each(rule, &policy->git.all)
		if (is_idle(policy, &rule->host))
			*vector_push(&idle) = explain_idle("egress.git", rule->text, rule->entry);
	return idle;
}

void policy_warn_of_idle_rules(const struct policy *policy)
{
	const pairs idle = policy_idle_rules(policy);

	vector_for_each(rule, &idle)
		log_warning("%s", rule->value);
}

int policy_validate(const struct policy *policy)
{
	vector_for_each(binding, &policy->oauth.bindings)
		if (!allows_any_of(policy, &binding->host))
			return fail(POLICY_PREFIX
			            "secrets.oauth: the task may not reach %s; add it to " POLICY_PREFIX
			            "egress.allow",
			            binding->entry);
	vector_for_each(binding, &policy->secrets) {
		if (!allows_any_of(policy, &binding->host))
			return fail(
				POLICY_PREFIX
				"secrets: %s is bound to %s, which the task may not reach; add it to " POLICY_PREFIX
				"egress.allow",
				binding->name, binding->entry);
		if (strings_contain(&policy->scrub_keep, binding->name))
			return fail(POLICY_PREFIX
			            "secrets: %s is also in scrub.keep, which would give the task the real "
			            "value; remove it from one of them",
			            binding->name);
	}
	return 0;
}
