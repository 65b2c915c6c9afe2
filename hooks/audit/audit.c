/* Writes an entry at each point of a sandbox's lifecycle. */
#include "hooks/audit/audit.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/text.h"
#include "hooks/audit/directory.h"
#include "hooks/audit/record.h"
#include "hooks/scrub/scrub.h"
#include "hooks/secrets/secrets.h"
#include "spec/oci/identity.h"
#include "spec/policy/host_file.h"
#include "spec/policy/settings.h"

static int open_new(struct hook_context *context)
{
	const struct record_settings settings = { engine_identity(&context->config->annotations),
		                                  context->creation->host->audit };

	if (record_settings_write(context->state_fd, &settings) < 0)
		return -1;
	context->audit_fd =
		audit_file_create(context->creation->audit_directory, context->id, context->state_fd);
	return context->audit_fd < 0 ? -1 : 0;
}

/* The descriptor is -1 for a container that has no record. */
static struct audit_record record_of(struct hook_context *context)
{
	struct audit_record record = { .id = context->id };

	if (context->audit_fd < 0)
		context->audit_fd = audit_file_reopen(context->state_fd, O_WRONLY | O_APPEND);
	record.fd = context->audit_fd;
	if (record.fd >= 0)
		record_settings_read(context->state_fd, &record.settings);
	return record;
}

/* The program alone, since arguments may hold credentials. */
static void add_program(struct json *entry, const struct process *process)
{
	json_add_string(entry, "program", *strings_argv(&process->args));
}

static void write_list(struct audit_record *record, const char *event, const removals *list)
{
	vector_for_each(removal, list) {
		struct json *entry = audit_record_entry(record, event);

		json_add_string(entry, "kind", removal->kind);
		json_add_string(entry, "name", removal->name);
		json_add_string(entry, "reason", removal->reason);
		audit_record_write_capped(record, entry);
	}
}

static int write_removals(const struct hook_context *context, struct audit_record *record)
{
	removals removed, gaps;

	if (scrub_read_removals(context->state_fd, &removed) < 0 ||
	    scrub_read_gaps(context->state_fd, &gaps) < 0)
		return -1;
	write_list(record, "scrub", &removed);
	write_list(record, "gap", &gaps);
	return 0;
}

static int write_secrets(const struct hook_context *context, struct audit_record *record)
{
	struct json *outcomes = NULL;

	if (json_read_file(context->state_fd, SECRETS_FILE, &outcomes) < 0 && error_code() != ENOENT)
		return -1;
	json_for_each(outcome, outcomes) {
		json_for_each(name, outcome) {
			struct json *entry = audit_record_entry(record, "secret");

			json_add_string(entry, "name", name->text);
			json_add_string(entry, "outcome", outcome->key);
			audit_record_write_capped(record, entry);
		}
	}
	return 0;
}

static void write_idle_rules(const struct policy *policy, struct audit_record *record)
{
	const pairs idle = policy_idle_rules(policy);

	vector_for_each(rule, &idle) {
		struct json *entry = audit_record_entry(record, "idle");

		json_add_string(entry, "rule", rule->key);
		json_add_string(entry, "reason", rule->value);
		audit_record_write_capped(record, entry);
	}
}

static int write_creation(struct hook_context *context)
{
	struct audit_record record = record_of(context);
	struct json *creation = audit_record_entry(&record, "create"),
		    *policy = audit_record_entry(&record, "policy");

	json_add_unsigned(creation, "format", AUDIT_FORMAT);
	if (context->task.command)
		json_add_string(creation, "program", context->task.command);
	else
		add_program(creation, context->launch->process);
	json_add_string(creation, "workspace", context->task.workspace);
	json_add_string(creation, "sandbox", context->creation->joined_id);
	json_add_copy(policy, "policy", policy_to_json(context->policy));
	if (audit_record_write(&record, creation) < 0 || audit_record_write(&record, policy) < 0)
		return fail_advising("make room in %s", context->creation->audit_directory);
	write_idle_rules(context->policy, &record);
	return write_secrets(context, &record) < 0 ? -1 : write_removals(context, &record);
}

/* A container that exists is not held up by a full disk. */
static int note(struct audit_record *record, const struct json *entry)
{
	if (record->fd >= 0 && audit_record_write(record, entry) < 0)
		log_warning("%s", error_text());
	return 0;
}

void audit_note_policy(struct hook_context *context)
{
	struct audit_record record = record_of(context);
	struct json *entry = audit_record_entry(&record, "policy");

	json_add_copy(entry, "policy", policy_to_json(context->policy));
	note(&record, entry);
}

static int write_start(struct hook_context *context)
{
	struct audit_record record = record_of(context);

	return note(&record, audit_record_entry(&record, "start"));
}

static int write_exec(struct hook_context *context)
{
	struct audit_record record = record_of(context);
	struct json *entry = audit_record_entry(&record, "exec");

	add_program(entry, context->launch->process);
	audit_record_write_capped(&record, entry);
	return 0;
}

static bool was_created(const struct audit_record *record)
{
	return record->fd >= 0 && lseek(record->fd, 0, SEEK_END) > 0;
}

static int write_limit_hits(struct hook_context *context)
{
	static const struct pair limits[] = {
		{ "memory", "a process was killed for lack of memory" },
		{ "pids", "a new process or thread was refused" },
	};
	const struct hook_ending *ending = &context->ending;
	struct audit_record record = record_of(context);

	array_for_each(limit, limits) {
		uint64_t hits =
			was_created(&record) ? ending->count_limit_hits(ending->cgroup, limit->key) : 0;
		struct json *entry;

		if (!hits)
			continue;
		entry = audit_record_entry(&record, "limit");
		json_add_string(entry, "limit", limit->key);
		json_add_string(entry, "reason", limit->value);
		json_add_unsigned(entry, "count", hits);
		note(&record, entry);
	}
	return 0;
}

static int write_deletion(struct hook_context *context)
{
	struct audit_record record = record_of(context);

	if (was_created(&record)) {
		struct json *entry = audit_record_entry(&record, "delete");

		if (context->ending.exit_status >= 0)
			json_add_signed(entry, "status", context->ending.exit_status);
		note(&record, entry);
	}
	if (record.fd >= 0)
		audit_directory_tidy(context->state_fd, &record.settings.host);
	close_fd(&context->audit_fd);
	return 0;
}

const struct builtin_hook audit_hook = { {
	[AT_SPAWNED] = open_new,
	[AT_CREATED] = write_creation,
	[AT_START] = write_start,
	[AT_EXEC] = write_exec,
	[AT_STOPPED] = write_limit_hits,
	[AT_DELETE] = write_deletion,
} };
