/* Compares what a policy asks for with what a ceiling gives. Where that cannot be shown, the answer is no. */
#include "spec/policy/bounds.h"

#include <fnmatch.h>
#include <string.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "spec/detect/path_glob.h"
#include "spec/net/patterns.h"
#include "spec/policy/list.h"

static int fail_above(const char *entry)
{
	return fail("\"%.300s\" goes beyond the ceiling of the host file; ask for less, or raise the ceiling",
	            entry);
}

static const struct destination *first_uncovered(const struct destinations *most,
                                                 const struct destinations *asked)
{
	vector_for_each(destination, &asked->all)
		if (!destinations_cover(most, destination))
			return destination;
	return NULL;
}

static int admit_destinations(const struct key *key, const struct policy *ceiling,
                              const struct policy *policy)
{
	const struct destination *above = NULL;

	if (pairs_get(&ceiling->settings, key->name))
		above = first_uncovered(&ceiling->allow, &policy->allow);
	if (!above && policy->has_ceiling)
		above = first_uncovered(&policy->ceiling, &policy->allow);
	return above ? fail_above(above->entry) : 0;
}

static int admit_asked(const struct key *key, const struct policy *ceiling, const struct policy *policy)
{
	vector_for_each(asked, &policy->ask.all)
		if (pairs_get(&ceiling->settings, key->name) && !text_equal(asked->entry, "*") &&
		    !destinations_cover(&ceiling->ask, asked))
			return fail_above(asked->entry);
	return 0;
}

static const char *impose_asked(const struct key *key, const char *most, const char *own)
{
	const strings entries = list_entries(key->type, own);

	return strings_contain(&entries, "*") ? most : own;
}

/* A port that the ceiling lists alone may lead anywhere, since the task could pass it on itself. */
static bool mapping_covers(const struct port_mapping *most, const struct port_mapping *asked)
{
	return most->outer == asked->outer && (most->inner == most->outer || most->inner == asked->inner);
}

static int admit_ports(const struct key *key, const struct policy *ceiling, const struct policy *policy)
{
	if (!pairs_get(&ceiling->settings, key->name))
		return 0;
	vector_for_each(port, &policy->ingress_ports) {
		bool listed = false;

		vector_for_each(admitted, &ceiling->ingress_ports)
			listed = listed || mapping_covers(admitted, port);
		if (!listed)
			return fail_above(pool_printf(port->outer == port->inner ? "%u" : "%u:%u",
			                              port->outer, port->inner));
	}
	return 0;
}

static bool binding_covers(const struct binding *most, const struct binding *asked)
{
	return text_equal(most->name, asked->name) && !first_uncovered(&most->host, &asked->host) &&
	       most->kind == asked->kind && (most->shared || !asked->shared) &&
	       (most->in_path || !asked->in_path) &&
	       (!asked->parameter || text_equal(most->parameter, asked->parameter)) &&
	       (!asked->header || (most->header && strcasecmp(most->header, asked->header) == 0));
}

static int admit_bindings(const bindings *ceiling, const bindings *policy)
{
	vector_for_each(asked, policy) {
		bool covered = false;

		vector_for_each(most, ceiling)
			covered = covered || binding_covers(most, asked);
		if (!covered)
			return fail_above(pool_printf("%s@%s", asked->name, asked->text));
	}
	return 0;
}

static int admit_secrets(const struct key *key, const struct policy *ceiling, const struct policy *policy)
{
	return pairs_get(&ceiling->settings, key->name) ? admit_bindings(&ceiling->secrets, &policy->secrets)
	                                                : 0;
}

static int admit_oauth(const struct key *key, const struct policy *ceiling, const struct policy *policy)
{
	if (!pairs_get(&ceiling->settings, key->name))
		return 0;
	return admit_bindings(&ceiling->oauth.bindings, &policy->oauth.bindings);
}

static int admit_repositories(const struct key *key, const struct policy *ceiling,
                              const struct policy *policy)
{
	vector_for_each(asked, &policy->git.all)
		if (pairs_get(&ceiling->settings, key->name) && !git_rules_cover(&ceiling->git, asked))
			return fail_above(asked->text);
	return 0;
}

/* A pattern can stand in for all that it matches, as long as only a star can match its wildcards. */
static bool pattern_covers(const char *most, const char *asked)
{
	const char *literal = path_glob_literal(asked);
	bool comparable =
		literal || !strpbrk(most, GLOB_CHARACTERS) ||
		(!strpbrk(most, "?[\\") && !strpbrk(asked, "[\\") && !strstr(asked, GLOB_ANY_DEPTH));

	if (text_equal(most, asked))
		return true;
	if (!comparable || (*most == '/') != (*asked == '/'))
		return false;
	asked = literal ?: asked;
	return *most == '/' ? path_glob_covers(most, asked) : fnmatch(most, asked, 0) == 0;
}

static bool may_undo_scrubbing(const struct policy *ceiling, const char *kept)
{
	const char *literal = path_glob_literal(kept);
	bool is_path = *kept == '/';

	strings_for_each(pattern, is_path ? &ceiling->scrub_paths : &ceiling->scrub_env)
		if (!literal || (is_path ? path_glob_reaches_below(pattern, literal)
		                         : fnmatch(pattern, literal, FNM_CASEFOLD) == 0))
			return true;
	return false;
}

/* scrub.keep overrules scrub.env and scrub.paths, so a ceiling that has those bounds it too. */
static int admit_kept(const struct key *key, const struct policy *ceiling, const struct policy *policy)
{
	strings_for_each(kept, &policy->scrub_keep) {
		bool covered =
			!pairs_get(&ceiling->settings, key->name) && !may_undo_scrubbing(ceiling, kept);

		strings_for_each(most, &ceiling->scrub_keep)
			covered = covered || pattern_covers(most, kept);
		if (!covered)
			return fail_above(kept);
	}
	return 0;
}

/* A ceiling that demands protection admits no exception but its own. */
static int admit_unprotected(const struct key *key, const struct policy *ceiling, const struct policy *policy)
{
	strings_for_each(path, &policy->protect.except) {
		bool covered = !pairs_get(&ceiling->settings, key->name) && !ceiling->protect.on &&
		               !ceiling->protect.paths.count;

		strings_for_each(most, &ceiling->protect.except)
			covered = covered || pattern_covers(most, path_clean(path));
		if (!covered)
			return fail_above(path);
	}
	return 0;
}

static bool exceeds(const struct key *key, const char *value, const char *most)
{
	uint64_t asked, limit;

	return key->type->measure(value, &asked) < 0 || key->type->measure(most, &limit) < 0 || asked > limit;
}

static int admit_quantity(const struct key *key, const struct policy *ceiling, const struct policy *policy)
{
	const char *most = pairs_get(&ceiling->settings, key->name);
	const char *own = pairs_get(&policy->settings, key->name);

	if (most && own && exceeds(key, own, most))
		return fail("\"%.64s\" goes beyond the ceiling of the host file; ask for at most %s", own,
		            most);
	return 0;
}

static const char *impose_quantity(const struct key *key, const char *most, const char *own)
{
	if (own)
		return own;
	/* A generous ceiling does not raise the default. */
	return key->fallback && exceeds(key, most, key->fallback) ? key->fallback : most;
}

static const char *impose_entries(const struct key *key, const char *most, const char *own)
{
	strings entries = list_entries(key->type, own), added = list_entries(key->type, most);

	strings_for_each(entry, &added)
		if (!strings_contain(&entries, entry))
			strings_add(&entries, entry);
	return list_write(key->type, &entries);
}

static int admit_same(const struct key *key, const struct policy *ceiling, const struct policy *policy)
{
	const char *only = pairs_get(&ceiling->settings, key->name),
		   *own = pairs_get(&policy->settings, key->name);

	if (only && own && !text_equal(own, only))
		return fail("the ceiling of the host file demands \"%s\"; ask for that, or leave it out",
		            only);
	return 0;
}

static const char *impose_same(const struct key *key, const char *most, const char *own)
{
	return most;
}

static const char *impose_truth(const struct key *key, const char *most, const char *own)
{
	return text_equal(most, "true") ? most : own;
}

static int admit_switch(const struct key *key, const struct policy *ceiling, const struct policy *policy)
{
	return text_equal(pairs_get(&ceiling->settings, key->name), "false")
	               ? admit_same(key, ceiling, policy)
	               : 0;
}

static const char *impose_falsehood(const struct key *key, const char *most, const char *own)
{
	return !own && text_equal(most, "false") ? most : own;
}

static const char *impose_gvisor(const struct key *key, const char *most, const char *own)
{
	return text_equal(most, "gvisor") ? most : own;
}

const struct bound within_destinations = { .admit = admit_destinations };
const struct bound within_asked = { admit_asked, impose_asked };
const struct bound within_ports = { .admit = admit_ports };
const struct bound within_bindings = { .admit = admit_secrets };
const struct bound within_oauth = { .admit = admit_oauth };
const struct bound within_repositories = { .admit = admit_repositories };
const struct bound within_kept = { .admit = admit_kept };
const struct bound within_unprotected = { .admit = admit_unprotected };
const struct bound at_most = { admit_quantity, impose_quantity };
const struct bound entries_added = { .impose = impose_entries };
const struct bound forced_on = { .impose = impose_truth };
const struct bound gvisor_if_gvisor = { .impose = impose_gvisor };
const struct bound off_if_off = { admit_switch, impose_falsehood };
const struct bound fixed = { admit_same, impose_same };
