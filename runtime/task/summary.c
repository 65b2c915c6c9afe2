/* The closing lines of a task. */
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/decode.h"
#include "base/log.h"
#include "base/percent.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/audit/report.h"
#include "runtime/process/refusals.h"
#include "runtime/state/audit_lookup.h"
#include "runtime/task/task.h"
#include "runtime/task/wording.h"
#include "spec/detect/secret_name.h"
#include "spec/detect/token.h"

#define SHOWN_MAX 5

/* The record has \xNN for each byte of a name that cannot be printed. */
static strings unescaped(const strings *names)
{
	strings exact = {};

	strings_for_each(name, names) {
		char *bytes = pool_strdup(name), *end = bytes;

		for (const char *c = name; *c; c++) {
			int byte = text_after(c, "\\x") ? percent_byte(pool_printf("%%%.2s", c + 2)) : -1;

			*end++ = (char)(byte > 0 ? byte : *c);
			c += byte > 0 ? 3 : 0;
		}
		*end = '\0';
		strings_add(&exact, text_equal(text_escape(bytes), name) ? bytes : name);
	}
	return exact;
}

/* Entries of --secret for the API keys whose hosts are KNOWN, or for the others. */
static strings bindings_for(const strings *scrubbed, bool known)
{
	static const struct pair hosts[] = {
		{ "ANTHROPIC_API_KEY", "api.anthropic.com" },
		{ "OPENAI_API_KEY", "api.openai.com" },
		{ "GEMINI_API_KEY", "generativelanguage.googleapis.com" },
		{ "GITHUB_TOKEN", "github.com,api.github.com" },
		{ "GH_TOKEN", "github.com,api.github.com" },
		{ "GITLAB_TOKEN", "gitlab.com" },
		{ "HF_TOKEN", "huggingface.co" },
	};
	strings entries = {};

	strings_for_each(name, scrubbed) {
		const char *host = NULL;

		array_for_each(row, hosts)
			host = text_equal(row->key, name) ? row->value : host;
		if (*name != '/' && !host != known &&
		    (name_meaning(name) >= NAME_LIKELY_SECRET || text_holds_token(getenv(name) ?: "")))
			strings_add(&entries, pool_printf("%s@%s", name, host ?: "HOST"));
	}
	return entries;
}

/* With a FLAG, each item is shown as the value of one. */
static bool print_line(const char *lead, const char *flag, const strings *items)
{
	strings shown = {};

	for (size_t i = 0; i < items->count && i < SHOWN_MAX; i++)
		strings_add(&shown, flag ? pool_printf("%s %s", flag, text_quote_for_pasting(items->items[i]))
		                         : text_escape(task_reworded(items->items[i])));
	if (items->count > SHOWN_MAX)
		strings_add(&shown, pool_printf("(and %zu more)", items->count - SHOWN_MAX));
	if (items->count)
		fprintf(stderr, "agent-runc: %s %s\n", lead, strings_join(&shown, flag ? " " : "; "));
	return items->count;
}

static bool print_note(bool applies, const char *text)
{
	if (applies)
		fprintf(stderr, "agent-runc: %s\n", text);
	return applies;
}

static bool print_gaps(const struct report *report)
{
	strings unmatched = unescaped(&report->unmatched), unsearched = unescaped(&report->unsearched);
	bool printed = print_line("these matched nothing, and hid nothing:", "--hide", &unmatched);

	printed |= print_line(
		"the task could read the new value for a moment; give each a directory of its own:", NULL,
		&report->exposed);
	return print_line("not searched in full for credentials (--hide covers any there):", NULL,
	                  &unsearched) ||
	       printed;
}

static bool print_scrubbed(const struct report *report)
{
	strings known = bindings_for(&report->scrubbed, true),
		others = bindings_for(&report->scrubbed, false);
	strings names = unescaped(&report->scrubbed);

	print_line("to let the task use keys without holding them:", "--secret", &known);
	print_line("to let the task use keys without holding them, name each one's host:", "--secret",
	           &others);
	return print_line("credentials were scrubbed; to hand them over:", "--keep", &names);
}

void task_print_summary(const struct globals *globals, const char *id)
{
	cleanup_close int fd = audit_record_open_for(globals, id);
	struct report report;
	bool printed;

	if (fd < 0 || report_read(fd, &report) < 0) {
		log_warning("%s", error_text());
		return;
	}
	print_note(refusals_happened(),
	           "a user namespace was refused; to let the task start a sandbox of its own: --nested");
	printed = print_line("connections were refused; to allow them:", "--allow", &report.refused);
	printed |= print_note(
		report.wants_loopback,
		"the task asked for this machine; to open one of its ports, name it: --allow localhost:PORT");
	printed |= print_line("requests were refused; to allow them:", "--http", &report.refused_requests);
	printed |= print_line("git was refused; to allow it:", "--git", &report.refused_repositories);
	printed |= print_line("the answer was no for:", NULL, &report.declined);
	printed |= print_line("refused:", NULL, &report.other_refusals);
	printed |= print_scrubbed(&report);
	printed |= print_gaps(&report);
	printed |= print_line("a limit was hit:", NULL, &report.limits_hit);
	printed |= print_note(report.incomplete,
	                      "the audit record is full or lost entries, so more may have happened");
	if (printed)
		fprintf(stderr, "agent-runc: the whole record: agent-runc audit %s\n", id);
}
