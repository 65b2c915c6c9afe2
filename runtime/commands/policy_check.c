/* `policy check`: says what a bundle's policy would do, without creating anything. */
#include "base/pool.h"
#include "base/text.h"
#include "hooks/builtin.h"
#include "hooks/scrub/scrub.h"
#include "runtime/commands/commands.h"
#include "runtime/container/bundle.h"
#include "runtime/state/container.h"
#include "spec/policy/host_file.h"
#include "spec/policy/query.h"
#include "spec/policy/settings.h"

static const char *bundle, *format;

static const struct cli_option options[] = {
	{ "bundle", 'b', "DIR", "the directory with config.json (default: the current one)",
	  .text = &bundle },
	{ "format", 0, "FORMAT", "table or json", .text = &format },
	{},
};

typedef VECTOR(struct policy_query) query_list;

/* A method may also be an argument of its own, before its URL. */
static int parse_queries(const strings *operands, query_list *list)
{
	strings methods = text_split("GET HEAD POST PUT PATCH DELETE OPTIONS FETCH PUSH fetch push", " ");

	for (size_t i = 0; i < operands->count; i++) {
		const char *text = operands->items[i];

		if (strings_contain(&methods, text) && i + 1 < operands->count)
			text = pool_printf("%s %s", text, operands->items[++i]);
		if (policy_query_parse(text, vector_push(list)) < 0)
			return -1;
	}
	return 0;
}

static int describe_sandbox(const struct hook_context *context, struct json *report)
{
	const struct proxy_endpoint *proxy = &context->creation->host->proxy;
	removals removed, gaps;

	if (scrub_preview(context, &removed) < 0)
		return -1;
	policy_warn_of_idle_rules(context->policy);
	json_add_string(report, "hostFile", context->creation->host->path);
	json_add_string(report, "proxy", proxy->port ? proxy_endpoint_label(proxy) : NULL);
	json_add_copy(report, "policy", policy_to_json(context->policy));
	json_add_copy(report, "scrubbed", json_get(removals_to_json(&removed), "removed"));
	gaps = scrub_preview_gaps(context);
	if (gaps.count)
		json_add_copy(report, "gaps", json_get(removals_to_json(&gaps), "removed"));
	return 0;
}

static bool add_answer(const struct policy *policy, const struct policy_query *query, struct json *answers)
{
	struct json *item = json_add_object(answers, NULL);
	struct answer answer = { true, .reason = "there is no sandbox" };
	const char *refusal;

	if (policy)
		answer = policy_query_answer(policy, query);
	refusal = answer.is_asked ? "ask" : "deny";
	json_add_string(item, "destination", policy_query_label(query));
	json_add_string(item, "verdict", answer.allowed ? "allow" : refusal);
	json_add_string(item, "rule", answer.rule);
	json_add_string(item, "httpRule", answer.http_rule);
	json_add_string(item, "gitRule", answer.git_rule);
	json_add_string(item, "reason", answer.reason);
	return answer.allowed;
}

/* A row for each child of LIST: its members named in COLUMNS, or without any, its key and value. */
static void print_section(const char *title, const struct json *list, const char *columns)
{
	strings names = text_split(columns, " "), cells = {};

	json_for_each(row, list) {
		strings_add(&cells, pool_printf("  %s", row->key ?: json_get_string(row, names.items[0])));
		if (row->key)
			strings_add(&cells, row->text);
		for (size_t i = 1; i < names.count; i++)
			strings_add(&cells, json_get_string(row, names.items[i]));
	}
	printf("%s:%s\n", title, cells.count ? "" : " none");
	cli_print_table(&cells, names.count ?: 2);
}

static void print_text(const struct json *report)
{
	const char *host_file = json_get_string(report, "hostFile"),
		   *proxy = json_get_string(report, "proxy");

	if (host_file)
		printf("Host file: %s\n", text_escape(host_file));
	if (proxy)
		printf("Proxy: %s\n", proxy);
	if (json_get(report, "policy")) {
		print_section("Policy", json_get(report, "policy"), NULL);
		print_section("Scrubbed", json_get(report, "scrubbed"), "kind name reason");
		if (json_get(report, "gaps"))
			print_section("Gaps in scrubbing", json_get(report, "gaps"), "kind name reason");
	} else {
		puts("Not sandboxed: nothing is refused or scrubbed. Any " POLICY_PREFIX
		     "* annotation turns the sandbox on.");
	}
	if (json_get(report, "destinations")->count)
		print_section("Destinations", json_get(report, "destinations"), "verdict destination reason");
}

static int check(const struct globals *globals, const strings *operands)
{
	struct json *report = json_add_object(NULL, NULL), *answers;
	struct hook_context *context;
	struct config *config;
	bool as_json, all_allowed = true;
	struct container container;
	query_list asked = {};

	if (cli_wants_json(format, &as_json) < 0 || parse_queries(operands, &asked) < 0 ||
	    container_init(globals, "policy-check", &container) < 0)
		return -1;
	context = &container.hooks;
	if (!(config = bundle_load(bundle)))
		return -1;
	hook_begin_creation(context, config)->is_preview = true;
	/* This is as far as `create` gets without a side effect. */
	if (builtin_hooks_run(AT_PLAN, context) < 0)
		return -1;
	json_add_boolean(report, "sandboxed", context->policy);
	if (context->policy && describe_sandbox(context, report) < 0)
		return -1;
	answers = json_add_array(report, "destinations");
	vector_for_each(query, &asked)
		all_allowed &= add_answer(context->policy, query, answers);
	if (as_json)
		fputs(json_format(report, JSON_INDENTED), stdout);
	else
		print_text(report);
	return all_allowed ? 0 : 1;
}

const struct command policy_check_command = {
	.name = "policy check",
	.operands = "[[METHOD] DESTINATION...]",
	.summary = "Print a bundle's policy, what it scrubs, and whether it allows each destination",
	.example =
		"policy check --bundle ./bundle pypi.org db.example.com:5432 POST https://example.com/v1/jobs",
	.options = options,
	.max_operands = ANY_NUMBER,
	.run = check,
};
