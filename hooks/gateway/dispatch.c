/*
 * Judges each TCP connection of the task's, and hands it to the relay or to the proxy.
 *
 * The address that the task dialled says where it wants to go. Most connections are then dialled at once.
 * Three kinds are listened to first: ports 80 and 443 of a name, where many sites share a server and the
 * first bytes choose among them; inspected ones; and refused ones, in case they speak HTTP and can be told
 * why.
 *
 * One that needs a person's yes is given a moment to speak, so that the question can show its request. Those
 * that are read anyway then wait in the dial or the proxy. The others wait here, unread.
 *
 * Where HTTP rules exist, the others are overheard, lest they ask for a host with rules at another address.
 * They are dialled first, since the server may be the one to begin.
 */
#include "hooks/gateway/dispatch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/pool.h"
#include "hooks/gateway/audit.h"
#include "hooks/gateway/budget.h"
#include "hooks/gateway/dns/reverse.h"
#include "hooks/gateway/dns/server.h"
#include "hooks/gateway/dns/synthetic.h"
#include "hooks/gateway/gateway.h"
#include "hooks/gateway/net/dial.h"
#include "hooks/gateway/net/ingress.h"
#include "hooks/gateway/net/relay.h"
#include "hooks/gateway/net/server_name.h"
#include "hooks/gateway/net/upstream_proxy.h"
#include "hooks/gateway/proxy/crl.h"
#include "hooks/gateway/proxy/proxy.h"
#include "hooks/gateway/questions.h"
#include "hooks/gateway/tls/client_hello.h"
#include "hooks/ipc/gateway_protocol.h"

#define SSH_GREETING "SSH-2.0-"
/* For the rest of what began like a ClientHello or a request, and may be some other protocol. */
#define OVERHEARING_TIMEOUT (&(const struct timeval){ .tv_sec = 1 })
#define QUESTION_DELAY (&(const struct timeval){ .tv_sec = 1 })

struct pending_connection {
	int fd;
	struct route route;
	struct evbuffer *received;
	struct event *readable, *deadline;
	struct refusal refusal; /* its status is 0 until there is one */
	struct ruled_search search;
	bool needs_no_name; /* its address is allowed by itself, and is not that of a host with rules */
	int dialled; /* while it is overheard, else -1 */
	struct event *server_speaks;
	struct question_wait question;
};

static void pending_free(struct pending_connection *pending)
{
	event_free(pending->readable);
	event_free(pending->deadline);
	if (pending->server_speaks)
		event_free(pending->server_speaks);
	tcp_close(pending->dialled, true);
	evbuffer_free(pending->received);
	free(pending);
}

static void reset(struct pending_connection *pending)
{
	int fd = pending->fd;

	pending_free(pending);
	tcp_release(fd, true);
}

static void turn_away(struct pending_connection *pending, const char *reason)
{
	if (reason)
		refuse(&pending->refusal, REFUSAL_FORBIDDEN, "%s", reason);
	audit_note_refusal(&pending->route, &pending->refusal);
	reset(pending);
}

static void listen_to(struct pending_connection *pending, const struct timeval *timeout)
{
	gateway_await(pending->readable, NULL);
	gateway_await(pending->deadline, timeout);
}

static void stop_listening(struct pending_connection *pending)
{
	event_del(pending->readable);
	event_del(pending->deadline);
	if (pending->server_speaks)
		event_del(pending->server_speaks);
}

static void relay(struct pending_connection *pending, int dialled)
{
	stop_listening(pending);
	relay_start(RELAY_EGRESS, &pending->route, pending->fd, dialled, pending->received);
	pending_free(pending);
}

static void end_overhearing(int unused, short what, void *argument)
{
	struct pending_connection *pending = argument;

	/* The policy may have changed meanwhile. */
	if (judge_route(&pending->route, &pending->refusal).allowed)
		relay(pending, take_fd(&pending->dialled));
	else
		turn_away(pending, NULL);
}

static bool is_overheard(const struct pending_connection *pending)
{
	const struct policy *policy = &gateway.policy;

	return !evbuffer_get_length(pending->received) &&
	       (policy->ruled.all.count || (policy->real_addresses && policy->inspected.all.count));
}

static void on_dialled(void *argument, int fd, const struct refusal *refusal)
{
	struct pending_connection *pending = argument;

	if (fd >= 0 && is_overheard(pending)) {
		pending->dialled = fd;
		pending->server_speaks =
			allocated(event_new(gateway.events, fd, EV_READ, end_overhearing, pending));
		gateway_await(pending->server_speaks, NULL);
		gateway_await(pending->readable, NULL);
	} else if (fd >= 0) {
		relay(pending, fd);
	} else if ((refusal->status == REFUSAL_FORBIDDEN || upstream_proxy_carries(&pending->route)) &&
	           !evbuffer_get_length(pending->received)) {
		pending->refusal = *refusal;
		listen_to(pending, REFUSAL_TIMEOUT);
	} else {
		reset(pending);
	}
}

static bool is_inspected(const struct route *route)
{
	return policy_inspects(&gateway.policy, route->name.text, route->port);
}

static void dial(struct pending_connection *pending)
{
	stop_listening(pending);
	dial_start(&pending->route, on_dialled, pending);
}

static void examine_tls(struct pending_connection *pending, const uint8_t *data, size_t size)
{
	struct hostname claimed;
	enum hello_status status = client_hello_parse(data, size, &claimed);
	struct refusal refusal;

	if (status == HELLO_INCOMPLETE && size < HEAD_SIZE_MAX)
		return;
	if (status != HELLO_NAMED) {
		turn_away(pending, "a TLS handshake named no server; connect by name, and send it as SNI");
	} else if (!judge_claimed_name(&pending->route, &claimed, &refusal)) {
		pending->refusal = refusal;
		turn_away(pending, NULL);
	} else if (is_inspected(&pending->route)) {
		stop_listening(pending);
		proxy_start_tls(pending->fd, &pending->route, pending->received);
		pending_free(pending);
	} else {
		dial(pending);
	}
}

/* Decides from all that has arrived, or returns to wait for more. */
static void examine(struct pending_connection *pending, const uint8_t *data, size_t size)
{
	const size_t greeting = strlen(SSH_GREETING);
	bool is_refused = pending->refusal.status;

	if (!is_refused && data[0] == TLS_RECORD_HANDSHAKE) {
		examine_tls(pending, data, size);
	} else if (memcmp(data, SSH_GREETING, MIN(size, greeting)) == 0) {
		/* Forges offer SSH on port 443, to get through firewalls. It names no site. */
		if (is_refused)
			reset(pending);
		else if (size >= greeting &&
		         (pending->route.port != PORT_HTTPS || is_inspected(&pending->route)))
			turn_away(pending, "SSH was spoken on a port where only HTTP may pass");
		else if (size >= greeting)
			dial(pending);
	} else {
		stop_listening(pending);
		proxy_start(pending->fd, &pending->route, pending->received,
		            is_refused ? &pending->refusal : NULL);
		pending_free(pending);
	}
}

/* Real addresses are shared, so the route may have got another of its address's names. */
static bool must_inspect(const struct route *route, const char *claimed)
{
	return policy_has_rules(&gateway.policy, claimed, route->port) ||
	       (policy_inspects(&gateway.policy, claimed, route->port) &&
	        reverse_remembers(&route->address, claimed));
}

static void examine_received(struct pending_connection *pending)
{
	examine(pending, allocated(evbuffer_pullup(pending->received, -1)),
	        evbuffer_get_length(pending->received));
}

/* Hangs up on the server, which has heard nothing, and goes on as on ports 80 and 443 of a name. */
static void divert(struct pending_connection *pending)
{
	struct route *route = &pending->route;

	audit_note(&(struct audit_event){ "connect", route, rule_allowing(route) });
	stop_listening(pending);
	tcp_close(take_fd(&pending->dialled), false);
	route->has_peer = false;
	examine_received(pending);
}

static void overhear(struct pending_connection *pending)
{
	struct hostname claimed;
	enum hello_status status = server_name_read(pending->received, &claimed);

	if (status == HELLO_INCOMPLETE)
		gateway_await(pending->deadline, OVERHEARING_TIMEOUT);
	else if (status == HELLO_NAMED && must_inspect(&pending->route, claimed.text))
		divert(pending);
	else
		end_overhearing(-1, 0, pending);
}

/* A client that names no host may have dialled the address for its own sake. */
static void examine_named_only(struct pending_connection *pending)
{
	struct hostname claimed;
	enum hello_status status = server_name_read(pending->received, &claimed);

	if (status == HELLO_NAMED) {
		examine_received(pending);
	} else if (status == HELLO_REFUSED) {
		pending->route.name = (struct hostname){};
		dial(pending);
	}
}

static void on_deadline(int unused, short what, void *argument)
{
	struct pending_connection *pending = argument;

	if (pending->dialled >= 0)
		end_overhearing(-1, 0, pending);
	else
		reset(pending);
}

static void on_readable(int fd, short what, void *argument)
{
	struct pending_connection *pending = argument;
	int size = evbuffer_read(pending->received, fd, -1);

	if (size < 0 && errno == EAGAIN)
		return;
	if (size < 0 || budget_is_spent())
		reset(pending);
	else if (size == 0)
		on_deadline(-1, 0, pending);
	else if (pending->dialled >= 0)
		overhear(pending);
	else if (pending->needs_no_name && !pending->refusal.status)
		examine_named_only(pending);
	else
		examine_received(pending);
}

static bool is_read_first(const struct route *route)
{
	return *route->name.text &&
	       (route->port == PORT_HTTP || route->port == PORT_HTTPS || is_inspected(route));
}

static void tell_refusal(struct pending_connection *pending)
{
	audit_note_refusal(&pending->route, &pending->refusal);
	listen_to(pending, REFUSAL_TIMEOUT);
}

static void begin(struct pending_connection *pending);

static void on_answer(void *argument, const struct refusal *refusal)
{
	struct pending_connection *pending = argument;

	if (refusal)
		pending->refusal = *refusal;
	if (refusal || *pending->route.name.text || !judge_route(&pending->route, NULL).allowed)
		begin(pending);
	else
		reverse_find_ruled(&pending->search);
}

static void ask(struct pending_connection *pending)
{
	const struct target target = route_target(&pending->route);

	if (!question_ask(&target, request_peek(pending->fd), &pending->question, &pending->refusal))
		tell_refusal(pending);
}

static void end_delay(int fd, short what, void *argument)
{
	struct pending_connection *pending = argument;

	if (judge_route(&pending->route, NULL).reason != VERDICT_ASK)
		on_answer(pending, NULL);
	else if (what & EV_READ && is_read_first(&pending->route))
		listen_to(pending, HEAD_TIMEOUT);
	else
		ask(pending);
}

static void delay_question(struct pending_connection *pending)
{
	const struct target target = route_target(&pending->route);

	if (!tcp_claim_unapproved(pending->fd)) {
		question_refuse_excess(&target, &pending->refusal);
		turn_away(pending, NULL);
	} else if (event_base_once(gateway.events, pending->fd, EV_READ, end_delay, pending, QUESTION_DELAY) <
	           0) {
		ask(pending);
	}
}

static void begin(struct pending_connection *pending)
{
	const struct route *route = &pending->route;

	if (!pending->refusal.status && judge_route(route, NULL).reason == VERDICT_ASK)
		delay_question(pending);
	else if (pending->refusal.status || !judge_route(route, &pending->refusal).allowed)
		tell_refusal(pending);
	else if (is_read_first(route))
		listen_to(pending, HEAD_TIMEOUT);
	else
		dial(pending);
}

static void on_searched(void *argument)
{
	struct pending_connection *pending = argument;
	const struct ruled_search *search = &pending->search;

	pending->needs_no_name = !*search->host.text;
	if (!*pending->route.name.text && search->failed)
		refuse(&pending->refusal, REFUSAL_UNREACHABLE,
		       "cannot tell whether this address is that of %s, which has HTTP rules: the lookup failed",
		       search->host.text);
	else if (!*pending->route.name.text)
		pending->route.name = search->host;
	begin(pending);
}

static struct pending_connection *pending_new(int fd, const struct route *route)
{
	struct pending_connection *pending = allocated(malloc(sizeof(*pending)));

	*pending = (struct pending_connection){
		.fd = fd,
		.route = *route,
		.received = allocated(evbuffer_new()),
		.readable =
			allocated(event_new(gateway.events, fd, EV_READ | EV_PERSIST, on_readable, pending)),
		.deadline = allocated(evtimer_new(gateway.events, on_deadline, pending)),
		.search = { &pending->route, on_searched, pending },
		.dialled = -1,
		.question = { on_answer, pending },
	};
	return pending;
}

static void leave_by_localhost(int fd, const struct address *destination, uint16_t port)
{
	begin(pending_new(fd, &(struct route){ { OUTER_LOOPBACK_NAME }, *destination, port }));
}

static bool is_port_of(int listener, uint16_t port)
{
	struct sockaddr_in6 bound = {}; /* both families keep the port in the same place */

	return getsockname(listener, (struct sockaddr *)&bound, &(socklen_t){ sizeof(bound) }) == 0 &&
	       ntohs(bound.sin6_port) == port;
}

/* The task's own server comes first, also if it listens in the other family alone. */
static void accept_on_localhost(int fd, const struct address *destination, uint16_t port)
{
	/* The task has found a listener itself, and turning back would lead here again. */
	if (is_port_of(GATEWAY_FD_TCP4, port) || is_port_of(GATEWAY_FD_TCP6, port))
		tcp_release(fd, true);
	else
		ingress_turn_back(fd, destination, port, leave_by_localhost);
}

void dispatch_accept(int fd, const struct address *destination, uint16_t port)
{
	struct route route = { .address = *destination, .port = port };

	if (port == DNS_PORT)
		dns_serve_tcp(fd);
	else if (address_is_loopback(destination))
		accept_on_localhost(fd, destination, port);
	else if (crl_is_at(&route))
		proxy_start(fd, &route, NULL, NULL);
	else if (!reverse_name_route(&route))
		ingress_turn_back(fd, destination, port, NULL);
	else if (!synthetic_name(destination) &&
	         judge(&(struct target){ NULL, destination, port }, NULL).allowed)
		reverse_find_ruled(&pending_new(fd, &route)->search);
	else
		begin(pending_new(fd, &route));
}
