/* Keeps real values in memory that no child inherits and no core dump shows, and words them for the gateway.
 */
#include <sys/mman.h>

#include "base/pool.h"
#include "base/text.h"
#include "hooks/ipc/gateway_call.h"
#include "hooks/secrets/held.h"
#include "hooks/secrets/placeholder.h"
#include "hooks/secrets/redact.h"

struct held_secrets *held_secrets_new(const struct hook_context *context)
{
	context->launch->secrets = pool_new(struct held_secrets);
	context->launch->secrets->kept_home = context->kept_home;
	context->launch->secrets->socket = -1;
	return context->launch->secrets;
}

int held_secrets_add(struct held_secrets *held, const char *name, const struct credential_field *field,
                     const char *text)
{
	struct held_secret secret = { name, .field = field,
		                      .origin = (char *)text + strspn(text, WHITE_SPACE) };
	const char *label = field ? pool_printf("%s %s", name, field->key) : name;

	secret.length = strlen(secret.origin);
	while (secret.length && strchr(WHITE_SPACE, secret.origin[secret.length - 1]))
		secret.length--;
	secret.value =
		mmap(NULL, secret.length + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (secret.value == MAP_FAILED || madvise(secret.value, secret.length + 1, MADV_WIPEONFORK) < 0 ||
	    madvise(secret.value, secret.length + 1, MADV_DONTDUMP) < 0)
		return fail_errno("set memory aside");
	memcpy(secret.value, secret.origin, secret.length);
	if (secret_check_value(secret.value) == 0)
		secret.placeholder = held->kept_home
		                             ? placeholder_recall(held->kept_home, label, secret.value)
		                             : placeholder_make(secret.value);
	if (!secret.placeholder) {
		munmap(secret.value, secret.length + 1);
		return -1;
	}
	*vector_push(&held->secrets) = secret;
	return 0;
}

void held_secrets_forget(const struct held_secrets *held)
{
	vector_for_each(secret, &held->secrets)
		munmap(secret->value, secret->length + 1);
	redact_stack();
}

struct json *held_secrets_request(const struct held_secrets *held)
{
	struct json *request = json_add_object(NULL, NULL), *list;

	/* An older gateway must not take a field, since it would send it to every host of the file. */
	json_add_string(request, "call", held->with_fields.count ? "fields" : "secrets");
	list = json_add_array(request, "secrets");
	vector_for_each(secret, &held->secrets) {
		struct json *item = json_add_object(list, NULL);

		json_add_string(item, "name", secret->name);
		json_add_string(item, "value", secret->value);
		json_add_string(item, "placeholder", secret->placeholder);
		json_add_string(item, "field", secret->field ? secret->field->key : NULL);
		json_add_string(item, "host", secret->field ? secret->field->host : NULL);
	}
	return request;
}

int held_secrets_adopt(struct held_secrets *held, int state_fd)
{
	struct json *reply, *answer;

	if (gateway_call(state_fd, held_secrets_request(held), &reply) < 0)
		return fail_within(POLICY_PREFIX "secrets");
	answer = json_get(reply, "placeholders");
	answer = answer ? answer->first : NULL;
	vector_for_each(secret, &held->secrets) {
		if (!answer || answer->type != JSON_STRING || !placeholder_fits(answer->text, secret->value))
			return fail("the gateway sent no placeholder for %s", secret->name);
		secret->placeholder = answer->text;
		answer = answer->next;
	}
	return 0;
}
