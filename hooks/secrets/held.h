/* The secrets of one `create` or `exec`, between the hook that takes them and the one that hands them over.
 */
#pragma once

#include "hooks/hook.h"
#include "hooks/secrets/file_watch.h"
#include "hooks/secrets/secret_file.h"

#define fail_for(name) fail_within(POLICY_PREFIX "secrets: %s", name)

struct held_secret {
	const char *name, *placeholder;
	const struct credential_field *field; /* if it is one of a file's settings */
	char *origin; /* where the value was found */
	char *value; /* a mapping of its own */
	size_t length;
};

struct bound_file {
	const char *name;
	struct secret_file file;
};

/* From the start of `create` or `exec` to its end. */
struct held_secrets {
	VECTOR(struct held_secret) secrets;
	VECTOR(struct bound_file) files;
	strings bound, skipped;
	strings with_fields; /* the bound files that hold more than a value */
	struct watched_namespaces namespaces;
	const char *kept_home;
	int socket;
};

struct held_secrets *held_secrets_new(const struct hook_context *context);
/* Copies the value in TEXT, and chooses its placeholder. White space around the value stays where it is. */
int held_secrets_add(struct held_secrets *held, const char *name, const struct credential_field *field,
                     const char *text);
void held_secrets_forget(const struct held_secrets *held);

/* The call that gives a gateway the values. */
struct json *held_secrets_request(const struct held_secrets *held);
/* Makes that call to a gateway that runs already, and takes the placeholders that it has for them. */
int held_secrets_adopt(struct held_secrets *held, int state_fd);
