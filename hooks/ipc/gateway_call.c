/* Sends one JSON request to a gateway and reads its reply, within a deadline, or its events. */
#include "hooks/ipc/gateway_call.h"

#include <poll.h>
#include <sys/socket.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/ipc/gateway_protocol.h"

static int64_t new_deadline(void)
{
	return clock_ms() + GATEWAY_CALL_SECONDS * 1000;
}

/* Explains errno. */
static int fail_calling(void)
{
	if (errno == ETIMEDOUT || errno == EAGAIN)
		return fail("the sandbox's gateway did not answer within %d seconds", GATEWAY_CALL_SECONDS);
	if (errno == ECONNREFUSED || errno == ECONNRESET || errno == ENOENT || errno == EPIPE)
		return fail("the sandbox's gateway is gone; delete the container and create it again");
	return fail_errno("call the sandbox's gateway");
}

/* Sets errno. */
static bool await(int socket, short events, int64_t deadline)
{
	int ready;

	do {
		int64_t left = deadline - clock_ms();

		ready = left > 0 ? poll(&(struct pollfd){ socket, events }, 1, left) : 0;
	} while (ready < 0 && errno == EINTR);
	if (ready == 0)
		errno = ETIMEDOUT;
	return ready > 0;
}

static int send_request(int socket, const char *text)
{
	const int64_t deadline = new_deadline();

	for (size_t left = strlen(text); left;) {
		ssize_t count = send(socket, text, left, MSG_NOSIGNAL | MSG_DONTWAIT);

		if (count >= 0) {
			text += count;
			left -= count;
		} else if (errno != EAGAIN || !await(socket, POLLOUT, deadline)) {
			return fail_calling();
		}
	}
	return shutdown(socket, SHUT_WR) < 0 ? fail_calling() : 0;
}

int gateway_call_start(int socket, int state_fd, const struct json *request)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	const struct timeval patience = { .tv_sec = GATEWAY_CALL_SECONDS };
	const char *text = json_format(request, JSON_COMPACT);

	if (strlen(text) > GATEWAY_CALL_SIZE_MAX)
		return fail("a call to the gateway is larger than %d MiB", GATEWAY_CALL_SIZE_MAX >> 20);
	/* This bounds the wait for room in the listener's queue. */
	if (setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0)
		return fail_calling();
	if (unix_connect_socket(socket, state_fd, GATEWAY_SOCKET) < 0) {
		errno = error_code();
		return fail_calling();
	}
	return send_request(socket, text);
}

static int receive_reply(int socket, struct bytes *ret)
{
	const int64_t deadline = new_deadline();
	size_t size = 0, capacity = 4096;
	char *data = pool_alloc(capacity);

	for (ssize_t count = 1; count; size += count) {
		if (size > GATEWAY_CALL_SIZE_MAX)
			return fail("the gateway's reply is larger than %d MiB", GATEWAY_CALL_SIZE_MAX >> 20);
		if (size == capacity)
			data = memcpy(pool_alloc(capacity *= 2), data, size);
		if (!await(socket, POLLIN, deadline) ||
		    (count = recv(socket, data + size, capacity - size, MSG_DONTWAIT)) < 0)
			return fail_calling();
	}
	*ret = (struct bytes){ data, size };
	errno = EPIPE;
	return size ? 0 : fail_calling();
}

int gateway_call_finish(int socket, struct json **ret_reply)
{
	struct bytes text = {};
	struct json *reply;
	const char *error;

	if (receive_reply(socket, &text) < 0)
		return -1;
	if (json_parse(text.data, text.size, &reply) < 0 || reply->type != JSON_OBJECT)
		return fail("the gateway's reply is not a JSON object");
	if (json_get(reply, "error")) {
		error = json_get_string(reply, "error") ?: "the gateway refused the call";
		return fail("%s", text_escape(error));
	}
	*ret_reply = reply;
	return 0;
}

int gateway_call(int state_fd, const struct json *request, struct json **ret_reply)
{
	cleanup_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return fail_calling();
	return gateway_call_start(fd, state_fd, request) < 0 ? -1 : gateway_call_finish(fd, ret_reply);
}

/* The size of the line at the socket's front, or 0. The gateway writes each line at once. */
static ssize_t peek_event(int socket, struct json **ret_event)
{
	static char line[GATEWAY_EVENT_SIZE_MAX];
	ssize_t count = recv(socket, line, sizeof(line), MSG_PEEK | MSG_DONTWAIT);
	const char *end = count > 0 ? memchr(line, '\n', count) : NULL;

	if (count < 0 && errno == EAGAIN)
		return 0;
	if (count >= 0 && !end)
		errno = EPIPE;
	if (!end)
		return fail_calling();
	return json_parse(line, end - line, ret_event) < 0 ? -1 : end + 1 - line;
}

int gateway_follow(int state_fd, const char *topic)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	cleanup_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct json *request = json_add_object(NULL, NULL), *first = NULL;
	const char *error;

	json_add_string(request, "call", "follow");
	json_add_string(request, "topic", topic);
	if (fd < 0)
		return fail_calling();
	if (gateway_call_start(fd, state_fd, request) < 0)
		return -1;
	if (!await(fd, POLLIN, new_deadline()))
		return fail_calling();
	if (peek_event(fd, &first) < 0)
		return -1;
	if (json_get_string(first, "event"))
		return take_fd(&fd);
	error = json_get_string(first, "error") ?: "the gateway refused the call";
	if (strstr(error, "does not know the call"))
		return fail("the sandbox was started by an older agent-runc, and cannot be followed");
	return fail("%s", text_escape(error));
}

int gateway_next_event(int socket, struct json **ret_event)
{
	ssize_t size = peek_event(socket, ret_event);

	if (size <= 0)
		return (int)size;
	if (recv(socket, pool_alloc(size), size, MSG_DONTWAIT) != size)
		return fail_calling();
	return json_get_string(*ret_event, "event") ? 1 : fail("the gateway sent a line that is no event");
}
