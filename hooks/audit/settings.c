/* Saves and loads a record's settings. */
#include "hooks/audit/settings.h"

#include <string.h>

/* Like the other files there, it has the format that state.json names. */
#define SETTINGS_FILE "audit.json"

static const struct schema settings_schema = {
	sizeof(struct record_settings),
	(const struct field[]){
		FIELD("identity", struct record_settings, identity),
		CHOICE("forward", struct record_settings, host.forward, audit_forward_names),
		FIELD("recordSize", struct record_settings, host.record_size),
		FIELD("keepSize", struct record_settings, host.keep_size),
		FIELD("keepRecords", struct record_settings, host.keep_records),
		FIELD("keepDays", struct record_settings, host.keep_days),
		{},
	},
};

struct json *record_settings_to_json(const struct record_settings *settings)
{
	struct json *document = json_add_object(NULL, NULL),
		    *identity = json_add_object(document, "identity");

	vector_for_each(member, &settings->identity)
		json_add_string(identity, member->key, member->value);
	json_add_string(document, "forward", constant_name(audit_forward_names, settings->host.forward));
	json_add_unsigned(document, "recordSize", settings->host.record_size);
	json_add_unsigned(document, "keepSize", settings->host.keep_size);
	json_add_unsigned(document, "keepRecords", settings->host.keep_records);
	json_add_unsigned(document, "keepDays", settings->host.keep_days);
	return document;
}

void record_settings_from_json(const struct json *document, struct record_settings *ret)
{
	*ret = (struct record_settings){};
	if (document && decode(document, &settings_schema, ret) < 0)
		*ret = (struct record_settings){};
}

void record_settings_read(int state_fd, struct record_settings *ret)
{
	struct json *document;

	record_settings_from_json(json_read_file(state_fd, SETTINGS_FILE, &document) < 0 ? NULL : document,
	                          ret);
}

/* Most containers have only defaults, and need no file. */
int record_settings_write(int state_fd, const struct record_settings *settings)
{
	if (!settings->identity.count &&
	    memcmp(&settings->host, &(struct audit_settings){}, sizeof(settings->host)) == 0)
		return 0;
	return json_write_file(state_fd, SETTINGS_FILE, record_settings_to_json(settings));
}
