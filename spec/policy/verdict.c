/* The order of judgement: egress.deny, then egress.allow, the address that a name led to, then egress.ask. */
#include "spec/policy/verdict.h"

#include <sys/param.h>

#include "base/pool.h"
#include "base/text.h"
#include "spec/net/patterns.h"

static void add_allowing(struct patterns *patterns, const struct destinations *allow,
                         const struct target *target)
{
	if (target->name)
		patterns_add_allowing_name(patterns, target->name, target->address);
	else
		patterns_add_allowing_address(patterns, allow, target->address);
}

static bool is_exact(const struct destination *destination)
{
	return destination && destination->host.kind == HOST_NAME;
}

/* The check after resolution. IS_VOUCHED_FOR: somebody wrote the name out, and knows where it leads. */
static enum verdict_reason judge_resolved(const struct destinations *allow, bool is_vouched_for,
                                          const struct target *target)
{
	enum address_class class = address_classify(target->address);
	struct patterns patterns;

	if (class == ADDRESS_PUBLIC || (class == ADDRESS_PRIVATE && is_vouched_for) ||
	    (text_equal(target->name, OUTER_LOOPBACK_NAME) && address_is_loopback(target->address)))
		return VERDICT_ALLOWED;
	patterns.count = 0;
	patterns_add_allowing_address(&patterns, allow, target->address);
	if (patterns_first_match(allow, &patterns, target->port))
		return VERDICT_ALLOWED;
	return class == ADDRESS_PRIVATE ? VERDICT_PRIVATE_ADDRESS : VERDICT_SPECIAL_ADDRESS;
}

/* An exact name under a wildcard of the ceiling has only the wildcard's rights. */
static bool ceiling_allows_resolved(const struct policy *policy, const struct patterns *allowing,
                                    const struct target *target)
{
	const struct destination *by = patterns_first_match(&policy->ceiling, allowing, target->port);

	return by && judge_resolved(&policy->ceiling, is_exact(by), target) == VERDICT_ALLOWED;
}

/* Who says yes to a name has not seen where it leads, so the yes has only the rights of its egress.ask. */
static bool is_vouched_for(const struct policy *policy, const struct destination *by,
                           const struct target *target)
{
	return is_exact(by) && (!target->was_asked ||
	                        is_exact(destinations_match(&policy->ask, target->name, target->port)) ||
	                        is_exact(destinations_match(&policy->ceiling, target->name, target->port)));
}

/* Names for a machine's own loopback, for addresses, and for the clouds' metadata services. */
static bool is_never_asked(const char *name)
{
	static const char *const names[] = { OUTER_LOOPBACK_NAME, "metadata.google.internal",
		                             "metadata.goog",     "metadata",
		                             "instance-data",     "instance-data.ec2.internal" };

	array_for_each(known, names)
		if (text_equal(name, *known))
			return true;
	return hostname_is_localhost(name) || text_ends_with(name, ".in-addr.arpa") ||
	       text_ends_with(name, ".ip6.arpa");
}

/* The entry of egress.ask that covers TARGET, if the ceiling would admit a yes. */
static const struct destination *find_asking(const struct policy *policy, const struct target *target)
{
	const struct target subject = { target->address ? NULL : target->name, target->address };
	struct patterns patterns;

	if (!policy->ask.all.count || (subject.name ? is_never_asked(subject.name)
	                                            : address_classify(subject.address) == ADDRESS_SPECIAL))
		return NULL;
	patterns.count = 0;
	add_allowing(&patterns, &policy->ceiling, &subject);
	if (policy->has_ceiling && !patterns_first_match(&policy->ceiling, &patterns, target->port))
		return NULL;
	return destinations_match_any(&policy->ask, target->name, target->address, target->port);
}

/* *RET_LAST is a port up to which a refusal is sure to hold. */
static struct verdict judge_port(const struct policy *policy, const struct patterns *allowing,
                                 const struct target *target, uint16_t *ret_last)
{
	const struct destination *found =
		destinations_match_any(&policy->deny, target->name, target->address, target->port);
	enum verdict_reason reason = VERDICT_ALLOWED;

	*ret_last = found ? found->ports.last : target->port;
	if (found)
		return (struct verdict){ false, VERDICT_DENIED, found->entry };
	found = patterns_first_match(&policy->allow, allowing, target->port);
	if (!found)
		reason = VERDICT_NOT_LISTED;
	else if (target->name && target->address && policy->has_ceiling &&
	         !ceiling_allows_resolved(policy, allowing, target))
		reason = VERDICT_ABOVE_CEILING;
	else if (target->name && target->address)
		reason = judge_resolved(&policy->allow, is_vouched_for(policy, found, target), target);
	if (reason == VERDICT_ALLOWED)
		return (struct verdict){ true, reason, found->entry };
	/* A name is asked about before it is resolved, and a private address after that. */
	if (reason == (target->name && target->address ? VERDICT_PRIVATE_ADDRESS : VERDICT_NOT_LISTED) &&
	    (found = find_asking(policy, target)))
		return (struct verdict){ false, VERDICT_ASK, found->entry };
	return (struct verdict){ false, reason };
}

static struct verdict judge_any_port(const struct policy *policy, const struct patterns *allowing,
                                     struct target target)
{
	const struct destination *denial =
		destinations_match_any(&policy->deny, target.name, target.address, 1);
	struct verdict verdict = { false, VERDICT_NOT_LISTED };

	/* Else the advice would be to allow it, which could not help. */
	if (denial && denial->ports.last == UINT16_MAX)
		return (struct verdict){ false, VERDICT_DENIED, denial->entry };

	for (size_t i = 0; i < allowing->count; i++) {
		for (uint16_t last = 0; last < UINT16_MAX;) {
			target.port = destinations_next_port(&policy->allow, &allowing->items[i], last + 1);
			if (!target.port)
				break;
			verdict = judge_port(policy, allowing, &target, &last);
			if (verdict.allowed)
				return verdict;
		}
	}
	return verdict;
}

/* The lowest port from FROM up that LIST has for any of PATTERNS. Past the last port if there is none. */
static unsigned next_port(const struct destinations *list, const struct patterns *patterns, unsigned from)
{
	unsigned lowest = UINT16_MAX + 1;

	for (size_t i = 0; i < patterns->count && from <= UINT16_MAX; i++) {
		unsigned port = destinations_next_port(list, &patterns->items[i], from);

		if (port)
			lowest = MIN(lowest, port);
	}
	return lowest;
}

/* For a name that is allowed on no port, for the reason in VERDICT. */
static struct verdict ask_any_port(const struct policy *policy, const struct patterns *allowing,
                                   struct target target, struct verdict verdict)
{
	for (unsigned port = 1; (port = next_port(&policy->ask, allowing, port)) <= UINT16_MAX;) {
		unsigned admitted = policy->has_ceiling ? next_port(&policy->ceiling, allowing, port) : port;
		uint16_t last = admitted - 1;

		target.port = port;
		if (admitted == port)
			verdict = judge_port(policy, allowing, &target, &last);
		if (verdict.reason == VERDICT_ASK)
			break;
		port = last + 1U;
	}
	return verdict;
}

struct verdict policy_judge(const struct policy *policy, const struct target *target)
{
	struct patterns allowing;
	struct verdict verdict;
	uint16_t last;

	allowing.count = 0;
	add_allowing(&allowing, &policy->allow, target);
	if (target->port != ANY_PORT)
		return judge_port(policy, &allowing, target, &last);
	verdict = judge_any_port(policy, &allowing, *target);
	if (verdict.allowed || target->address || is_never_asked(target->name))
		return verdict;
	return ask_any_port(policy, &allowing, *target, verdict);
}

bool policy_has_rules(const struct policy *policy, const char *name, uint16_t port)
{
	return policy->ruled.all.count && destinations_match(&policy->ruled, name, port);
}

bool policy_inspects(const struct policy *policy, const char *name, uint16_t port)
{
	const struct destination *found = *name ? destinations_match(&policy->inspected, name, port) : NULL;

	/* A token for a forge does not end git over SSH. Rules do, since SSH would get around them. */
	if (found && port == PORT_SSH && found->ports.first != found->ports.last)
		return policy_has_rules(policy, name, port);
	return found;
}

const char *target_entry(const struct target *target)
{
	const char *host = text_equal(target->name, OUTER_LOOPBACK_NAME) ? "localhost" : target->name;

	if (!host)
		host = pool_printf(address_is_ipv4(target->address) ? "%s" : "[%s]",
		                   address_format(target->address).text);
	return target->port == ANY_PORT ? host : pool_printf("%s:%u", host, target->port);
}

const char *verdict_needs(const struct verdict *verdict, const struct target *target)
{
	const struct target address = { NULL, target->address, target->port };

	if (verdict->reason == VERDICT_SPECIAL_ADDRESS || (verdict->reason == VERDICT_ASK && target->address))
		return target_entry(&address);
	return target_entry(target);
}

const char *verdict_explain(const struct verdict *verdict, const struct target *target)
{
	const char *place = target_entry(target);
	bool is_private = verdict->reason == VERDICT_PRIVATE_ADDRESS;

	if (verdict->reason == VERDICT_ALLOWED)
		return pool_printf("%s is allowed by \"%s\" in " POLICY_PREFIX "egress.allow", place,
		                   verdict->rule);
	if (verdict->reason == VERDICT_DENIED)
		return pool_printf("%s is denied by \"%s\" in " POLICY_PREFIX "egress.deny", place,
		                   verdict->rule);
	if (verdict->reason == VERDICT_ASK)
		return pool_printf("%s is not allowed without a yes, by \"%s\" in " POLICY_PREFIX
		                   "egress.ask; add \"%s\" to " POLICY_PREFIX "egress.allow",
		                   place, verdict->rule, verdict_needs(verdict, target));
	if (verdict->reason == VERDICT_NOT_LISTED)
		return pool_printf("%s is not allowed; add \"%s\" to " POLICY_PREFIX "egress.allow", place,
		                   place);
	if (verdict->reason == VERDICT_ABOVE_CEILING)
		return pool_printf(
			"%s leads to %s, which is not public; the ceiling of the host file must list "
			"that address, or for a private one the exact name",
			place, address_format(target->address).text);
	return pool_printf("%s leads to the %s address %s; add \"%s\" to " POLICY_PREFIX "egress.allow",
	                   place, is_private ? "private" : "special-purpose",
	                   address_format(target->address).text, verdict_needs(verdict, target));
}

const char *http_rules_explain(const char *name, const char *method, const char *target)
{
	return pool_printf("no rule allows this request; add \"%s %s%.300s\" to " POLICY_PREFIX "egress.http",
	                   method, name, text_escape(pool_copy(target, strcspn(target, "?"))));
}
