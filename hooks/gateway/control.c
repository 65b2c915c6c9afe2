/* Serves the gateway's control socket, one call a connection. */
#include "hooks/gateway/control.h"

#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/gateway/audit.h"
#include "hooks/gateway/followers.h"
#include "hooks/gateway/gates/awaited.h"
#include "hooks/gateway/gateway.h"
#include "hooks/gateway/questions.h"
#include "hooks/gateway/secrets/files.h"
#include "hooks/gateway/secrets/vault.h"
#include "hooks/gateway/tls/ca.h"
#include "hooks/gateway/tls/nss_db.h"
#include "hooks/ipc/gateway_protocol.h"
#include "spec/policy/settings.h"

/* One connection. The buffer holds the request, then the reply; pages that are never touched cost nothing. */
struct call {
	int fd;
	int attached; /* a descriptor that came with the request, or -1 */
	size_t size, sent;
	char buffer[GATEWAY_CALL_SIZE_MAX + 1];
};

static const char *standing_failure;

static int tell_ca(const struct json *request, struct json *reply)
{
	if (!json_add_string(reply, "certificate", ca_pem()))
		return -1;
	json_add_string(reply, "nss", nss_db_trusting(ca_certificate()));
	return 0;
}

static int take_secrets(const struct json *request, struct json *reply)
{
	const struct json *secrets = json_get(request, "secrets");
	struct json *placeholders = json_add_array(reply, "placeholders");

	if (!secrets || secrets->type != JSON_ARRAY)
		return fail("the call needs the array \"secrets\"");
	json_for_each(secret, secrets) {
		const char *name = json_get_string(secret, "name"), *value = json_get_string(secret, "value");
		const char *proposal = json_get_string(secret, "placeholder");
		const char *field = json_get_string(secret, "field"), *host = json_get_string(secret, "host");

		if (!name || !value || !proposal)
			return fail_at(secret, "needs the strings \"name\", \"value\" and \"placeholder\"");
		if (!json_add_string(placeholders, NULL,
		                     field ? files_add_field(name, field, host, value, proposal)
		                           : vault_add(name, value, proposal)))
			return fail_within("secret %s", name);
	}
	return 0;
}

static int check_new_value(const struct json *secret)
{
	const char *name = json_get_string(secret, "name"), *value = json_get_string(secret, "value");

	if (!name || !value)
		return fail_at(secret, "needs the strings \"name\" and \"value\"");
	if (files_have_fields(name))
		return fail("the file holds its credentials among other settings; replace the file instead");
	return vault_check_set(name, json_get_string(secret, "placeholder"), value);
}

/* All or none, since the parts of one credential work only together. */
static int set_secrets(const struct json *request, struct json *reply)
{
	const struct json *secrets = json_get(request, "secrets");

	if (!secrets || secrets->type != JSON_ARRAY)
		return fail("the call needs the array \"secrets\"");
	json_for_each(secret, secrets)
		if (check_new_value(secret) < 0)
			return -1;
	json_for_each(secret, secrets) {
		const char *name = json_get_string(secret, "name"), *value = json_get_string(secret, "value");

		vault_set(name, json_get_string(secret, "placeholder"), value);
		awaited_note_value(name, value);
		audit_note(&(struct audit_event){ "rotate", .secret = name });
	}
	return 0;
}

static int take_policy(const struct json *request, struct json *reply)
{
	/* Holds the live members of gateway.policy, once they have been updated. */
	static struct pool_block *current;
	struct pool_block *mark = pool_mark();
	struct policy updated;

	/* The policy copies its texts, so it needs nothing of the request. */
	if (policy_from_json(json_get(request, "policy"), &updated) < 0)
		return -1;
	policy_take_live_members(&gateway.policy, &updated);
	pool_free(current);
	current = pool_detach(mark);
	open_events_revoke_denied();
	questions_settle(json_is_true(request, "always"));
	return 0;
}

static const struct {
	const char *name;
	int (*answer)(const struct json *request, struct json *reply);
} calls[] = {
	{ "authority", tell_ca },           { "policy", take_policy },
	{ "secrets", take_secrets },        { "set", set_secrets },
	{ "command", awaited_add_command }, { "command-failed", awaited_note_failure },
	{ "fields", take_secrets },
};

static int answer(struct call *call, struct json *reply)
{
	struct json *request;
	const char *name;

	if (standing_failure)
		return fail("%s", standing_failure);
	if (call->size > GATEWAY_CALL_SIZE_MAX)
		return fail("the call is larger than %d MiB", GATEWAY_CALL_SIZE_MAX >> 20);
	if (json_parse(call->buffer, call->size, &request) < 0)
		return -1;
	if (!(name = json_get_string(request, "call")))
		return fail("expected an object with the string \"call\"");
	if (text_equal(name, "follow"))
		return follower_adopt(&call->fd, request);
	if (text_equal(name, "file"))
		return files_take_version(request, call->attached);
	array_for_each(known, calls)
		if (text_equal(known->name, name))
			return known->answer(request, reply);
	return fail("the gateway does not know the call \"%.100s\"", name);
}

static const char *reply_to(struct call *call)
{
	struct json *reply = json_add_object(NULL, NULL);

	if (answer(call, reply) == 0) {
		const char *text = json_format(reply, JSON_COMPACT);

		if (strlen(text) <= GATEWAY_CALL_SIZE_MAX)
			return text;
		error_set(0, "the reply is larger than %d MiB", GATEWAY_CALL_SIZE_MAX >> 20);
	}
	reply = json_add_object(NULL, NULL);
	json_add_string(reply, "error", error_text());
	return json_format(reply, JSON_COMPACT);
}

static void replace_request_with_reply(struct call *call)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	const char *text = reply_to(call);

	explicit_bzero(call->buffer, call->size);
	call->size = strlen(text);
	memcpy(call->buffer, text, call->size);
}

static void end(struct call *call)
{
	if (call->fd >= 0)
		close(call->fd);
	close_fd(&call->attached);
	explicit_bzero(call->buffer, call->size);
	free(call);
}

/* After a read or write that returned COUNT and left work to do. */
static void go_on(struct call *call, ssize_t count, short what, event_callback_fn callback)
{
	const struct timeval patience = { .tv_sec = GATEWAY_CALL_SECONDS };

	if ((count < 0 && errno != EAGAIN) ||
	    event_base_once(gateway.events, call->fd, what, callback, call, &patience) < 0)
		end(call);
}

static void on_writable(int fd, short what, void *argument)
{
	struct call *call = argument;
	ssize_t count = write(fd, call->buffer + call->sent, call->size - call->sent);

	if (what == EV_TIMEOUT || (count > 0 && (call->sent += count) == call->size))
		end(call);
	else
		go_on(call, count, EV_WRITE, on_writable);
}

static void on_readable(int fd, short what, void *argument)
{
	struct call *call = argument;
	ssize_t count;

	/* A full buffer reads as the end, and is past the limit. */
	while ((count = unix_receive(fd, call->buffer + call->size, sizeof(call->buffer) - call->size,
	                             &call->attached)) > 0)
		call->size += count;
	if (count == 0) {
		replace_request_with_reply(call);
		if (call->fd < 0)
			end(call);
		else
			on_writable(fd, EV_WRITE, call);
	} else if (what == EV_TIMEOUT) {
		end(call);
	} else {
		go_on(call, count, EV_READ, on_readable);
	}
}

static void pause_listening(void);

/* A timer's callback is given no descriptor. */
static void on_pause_over(int unused, short what, void *nothing)
{
	if (control_listen(GATEWAY_FD_CONTROL) < 0)
		pause_listening();
}

static void pause_listening(void)
{
	static struct event *timer;

	timer = timer ?: allocated(evtimer_new(gateway.events, on_pause_over, NULL));
	gateway_await(timer, &(struct timeval){ .tv_usec = 100000 });
}

static void on_caller(int listener, short what, void *unused)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct call *call;

	/* Out of descriptors or memory, the listener stays readable, and would spin. */
	if ((fd < 0 && errno != EAGAIN && errno != ECONNABORTED) || control_listen(listener) < 0)
		pause_listening();
	if (fd < 0)
		return;
	call = allocated(malloc(sizeof(*call)));
	call->fd = fd;
	call->attached = -1;
	call->size = call->sent = 0;
	on_readable(fd, EV_READ, call);
}

int control_listen(int listener)
{
	if (event_base_once(gateway.events, listener, EV_READ, on_caller, NULL, NULL) < 0)
		return fail_errno("watch " GATEWAY_SOCKET);
	return 0;
}

void control_fail_calls(void)
{
	standing_failure = pool_strdup(error_text());
}
