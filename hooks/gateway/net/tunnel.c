/* Sends the CONNECT request, and reads the head of the proxy's answer. */
#include "hooks/gateway/net/tunnel.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/pool.h"
#include "hooks/gateway/gateway.h"
#include "hooks/gateway/http/head.h"
#include "hooks/gateway/http/http1.h"
#include "hooks/gateway/net/tcp.h"
#include "hooks/gateway/net/upstream_proxy.h"

#define STATUS_ERROR_LAST 599

static const struct timeval answer_timeout = { .tv_sec = 30 };

struct tunnel {
	int fd;
	struct route route;
	tunnel_callback *callback;
	void *argument;
	struct event *ready, *deadline;
	struct http1_message answer;
};

static const char *authority_of(const struct route *route)
{
	return target_entry(&(struct target){ *route->name.text ? route->name.text : NULL, &route->address,
	                                      route->port });
}

void tunnel_cancel(struct tunnel *tunnel)
{
	if (!tunnel)
		return;
	event_free(tunnel->ready);
	event_free(tunnel->deadline);
	tcp_close(tunnel->fd, false);
	http1_release(&tunnel->answer);
	free(tunnel);
}

/* STATUS is 0 if the tunnel is open. */
static void finish(struct tunnel *tunnel, int status, const char *cause)
{
	tunnel_callback *callback = tunnel->callback;
	void *argument = tunnel->argument;
	struct refusal refusal = {};
	int fd = -1;

	if (status) {
		cleanup_pool struct pool_block *scope = pool_mark();

		refuse(&refusal, status, "the proxy %s did not connect to %s: %s", upstream_proxy.label,
		       authority_of(&tunnel->route), cause);
	} else {
		fd = take_fd(&tunnel->fd);
	}
	tunnel_cancel(tunnel);
	callback(argument, fd, &refusal);
}

static void take_answer(struct tunnel *tunnel, int status)
{
	bool is_error = status >= STATUS_ERROR && status <= STATUS_ERROR_LAST;
	char cause[sizeof("it answered with status 65535")];

	snprintf(cause, sizeof(cause), "it answered with status %u", (uint16_t)status);
	if (status >= STATUS_OK && status < STATUS_REDIRECTION)
		finish(tunnel, 0, NULL);
	else
		finish(tunnel, is_error ? status : REFUSAL_UNREACHABLE, cause);
}

/* Only the head is taken from the socket: what follows it is the server's. */
static void on_readable(int fd, short what, void *argument)
{
	struct tunnel *tunnel = argument;
	enum http1_event event;
	struct evbuffer *input;
	char data[1024];
	ssize_t size = recv(fd, data, sizeof(data), MSG_PEEK);

	if (size <= 0) {
		if (size == 0 || errno != EAGAIN)
			finish(tunnel, REFUSAL_UNREACHABLE, "it closed the connection");
		return;
	}
	input = allocated(evbuffer_new());
	evbuffer_add(input, data, size);
	event = http1_read(&tunnel->answer, input, NULL);
	recv(fd, data, size - evbuffer_get_length(input), 0);
	evbuffer_free(input);
	if (event == HTTP1_HEAD)
		take_answer(tunnel, tunnel->answer.head.status);
	else if (event != HTTP1_MORE)
		finish(tunnel, REFUSAL_UNREACHABLE, "its answer is not HTTP");
}

static void on_deadline(int unused, short what, void *tunnel)
{
	finish(tunnel, REFUSAL_UNREACHABLE, "it does not answer");
}

/* A new socket has room for it. If it is not sent, the socket has failed, which reading will show. */
static void send_connect(int fd, const struct route *route)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	struct http_head head = { "CONNECT", authority_of(route), authority_of(route) };
	struct evbuffer *output = allocated(evbuffer_new());

	if (upstream_proxy.authorization)
		head.fields.items[head.fields.count++] =
			(struct http_field){ "Proxy-Authorization", upstream_proxy.authorization };
	http1_write_head(&head, NULL, false, output);
	evbuffer_write(output, fd);
	evbuffer_free(output);
}

struct tunnel *tunnel_start(int fd, const struct route *route, tunnel_callback *callback, void *argument)
{
	static const struct http_head bodiless = { "HEAD" };
	struct tunnel *tunnel = allocated(calloc(1, sizeof(*tunnel)));

	tunnel->fd = fd;
	tunnel->route = *route;
	tunnel->callback = callback;
	tunnel->argument = argument;
	tunnel->ready = allocated(event_new(gateway.events, fd, EV_READ | EV_PERSIST, on_readable, tunnel));
	tunnel->deadline = allocated(evtimer_new(gateway.events, on_deadline, tunnel));
	http1_expect_response(&tunnel->answer, &bodiless);
	send_connect(fd, route);
	gateway_await(tunnel->ready, NULL);
	gateway_await(tunnel->deadline, &answer_timeout);
	return tunnel;
}
