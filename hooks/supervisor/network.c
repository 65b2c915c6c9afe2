/* Sets up a sandbox's network step by step, and starts and ends its gateway. */
#include "hooks/supervisor/network.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>

#include "base/cleanup.h"
#include "base/pidfd.h"
#include "base/pool.h"
#include "hooks/ipc/gateway_protocol.h"
#include "hooks/ipc/helper.h"
#include "hooks/ipc/netns.h"
#include "hooks/ipc/supervisor_protocol.h"
#include "hooks/logins/file.h"
#include "hooks/supervisor/outer.h"
#include "hooks/supervisor/rules.h"

/* Shorter than the time that `delete` gives the supervisor to exit. */
#define GATEWAY_EXIT_MS 500

int network_create(struct network *network, const struct message *request)
{
	cleanup_close int document_fd = -1;

	if (request->fd_count != SETUP_FD_COUNT)
		return fail("the supervisor's setup came without its descriptors");
	document_fd = request->fds[SETUP_FD_DOCUMENT];
	network->user_fd = request->fds[SETUP_FD_USER];
	network->outer_fd = request->fds[SETUP_FD_NETWORK];
	if (setup_read(document_fd, &network->setup) < 0 ||
	    ip_family_use_range(json_get_string(network->setup.gateway, "synthetic_range") ?: "") < 0)
		return -1;
	/* Before `create` goes on, so that its calls wait in the queue while the gateway loads. */
	network->control_listener =
		unix_listen(SUPERVISOR_FD_STATE, GATEWAY_SOCKET, SOCK_STREAM | SOCK_NONBLOCK);
	if (network->control_listener < 0)
		return -1;
	network->gateway_file = open(network->setup.gateway_program, O_PATH | O_CLOEXEC);
	if (network->gateway_file < 0)
		return fail_errno("open %s", network->setup.gateway_program);
	if (!network->setup.born_inside)
		return inner_create(network->user_fd, &network->inner);
	if (inner_adopt(network->outer_fd, &network->inner) < 0)
		return -1;
	close(network->outer_fd);
	network->outer_fd = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	return network->outer_fd < 0 ? fail_errno("open the caller's network") : 0;
}

static int spawn_with_sockets(struct network *network, int socket, int logins_file)
{
	struct inner *inner = &network->inner;
	const int fds[GATEWAY_FD_END] = {
		[GATEWAY_FD_SUPERVISOR] = socket,
		[GATEWAY_FD_CONTROL] = network->control_listener,
		[GATEWAY_FD_AUDIT] = SUPERVISOR_FD_AUDIT,
		[GATEWAY_FD_REFUSED] = SUPERVISOR_FD_REFUSED,
		[GATEWAY_FD_PROGRAM] = network->gateway_file,
		[GATEWAY_FD_TCP4] = inner->tcp[IP_FAMILY_IPV4],
		[GATEWAY_FD_TCP6] = inner->tcp[IP_FAMILY_IPV6],
		[GATEWAY_FD_DNS4] = inner->dns[IP_FAMILY_IPV4],
		[GATEWAY_FD_DNS6] = inner->dns[IP_FAMILY_IPV6],
		[GATEWAY_FD_LOGINS] = logins_file,
	};

	network->gateway_pidfd = helper_start(
		network->setup.gateway_program, fd_proc_path(GATEWAY_FD_PROGRAM), fds + GATEWAY_FD_SUPERVISOR,
		GATEWAY_FD_END - GATEWAY_FD_SUPERVISOR, SUPERVISOR_FD_STATE, GATEWAY_PID_FILE);
	close(socket);
	if (network->gateway_pidfd < 0)
		return -1;
	/* The sockets must die with the gateway, or the task's connections would hang. */
	close_fd(&network->control_listener);
	for (size_t i = 0; i < IP_FAMILY_COUNT; i++) {
		close_fd(&inner->tcp[i]);
		close_fd(&inner->dns[i]);
	}
	return 0;
}

int network_spawn_gateway(struct network *network)
{
	cleanup_close int document = json_memory_file("setup", network->setup.gateway);
	cleanup_close int logins_file = document < 0 ? -1 : logins_file_open(SUPERVISOR_FD_STATE);
	int pair[2];

	if (document < 0 || (logins_file < 0 && error_code() != ENOENT) || message_pair(pair) < 0)
		return -1;
	network->gateway_socket = pair[0];
	if (spawn_with_sockets(network, pair[1], logins_file) < 0)
		return -1;
	return message_send_fd(network->gateway_socket, GATEWAY_SETUP, document) < 0 ? fail_within("gateway")
	                                                                             : 0;
}

/* A gateway that hangs must not make us outlive the container. */
static int await_gateway(const struct network *network)
{
	struct pollfd watched[] = { { network->gateway_socket, POLLIN }, { SUPERVISOR_FD_INIT, POLLIN } };

	if (TEMP_FAILURE_RETRY(poll(watched, ARRAY_SIZE(watched), -1)) < 0)
		return fail_errno("wait for the gateway");
	if (!watched[0].revents)
		return fail("container not running");
	return message_expect(network->gateway_socket, MESSAGE_DONE, NULL) < 0 ? fail_within("gateway") : 0;
}

/* Keeps the listeners that `create` made, unless the outer network has turned out to be another since. */
static int place_ingress(struct network *network, const struct outer *outer)
{
	bool in_callers = outer->kind == OUTER_CALLERS;

	if (!network->setup.ingress.ports.count ||
	    (network->ingress.count && network->ingress_in_callers == in_callers))
		return 0;
	ingress_close(&network->ingress);
	network->ingress_in_callers = in_callers;
	return ingress_listen(&network->setup.ingress, network->user_fd, in_callers ? -1 : network->outer_fd,
	                      &network->ingress);
}

int network_divert_localhost(const struct network *network, int document_fd)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	port_numbers bounds = {};

	if (localhost_ports_read(document_fd, &bounds) < 0)
		return -1;
	return rules_divert_localhost(network->inner.rules_socket, network->inner.ports, &bounds);
}

int network_confirm(struct network *network)
{
	const port_numbers *localhost = &network->setup.localhost_ports;
	struct outer outer;

	if (localhost->count &&
	    rules_divert_localhost(network->inner.rules_socket, network->inner.ports, localhost) < 0)
		return -1;
	if (network->setup.ingress.ports.count &&
	    (outer_survey(network->outer_fd, network->setup.may_borrow, &outer) < 0 ||
	     place_ingress(network, &outer) < 0))
		return -1;
	return network->setup.on_demand ? 0 : await_gateway(network);
}

static int hand_over_ingress(struct network *network)
{
	for (size_t sent = 0; sent < network->ingress.count;) {
		struct message message = { GATEWAY_INGRESS };

		while (message.fd_count < MESSAGE_FDS_MAX && sent < network->ingress.count)
			message.fds[message.fd_count++] = network->ingress.items[sent++];
		if (message_send(network->gateway_socket, &message) < 0)
			return fail_within("gateway");
	}
	ingress_close(&network->ingress);
	return 0;
}

static int send_serve(const struct network *network, const struct start *start, enum outer_kind outer)
{
	struct json *document = json_add_object(NULL, NULL);
	struct message message = { GATEWAY_SERVE };
	cleanup_close int document_fd = -1, user_fd = -1;

	json_add_boolean(document, "network", outer != OUTER_NONE);
	json_add_string(document, "resolv_conf", start->resolv_conf);
	json_add_string(document, "hosts", start->hosts);
	if ((document_fd = json_memory_file("serve", document)) < 0)
		return -1;
	message.fds[message.fd_count++] = document_fd;
	/* A gateway without a network joins the empty namespace too, so that it could not dial if it tried.
	 */
	if (outer != OUTER_CALLERS) {
		if (netns_open_owner(network->outer_fd, &user_fd) < 0)
			return -1;
		message.number = SERVE_JOIN_NETWORK | (user_fd >= 0 ? SERVE_JOIN_USER : 0);
		if (user_fd >= 0)
			message.fds[message.fd_count++] = user_fd;
		message.fds[message.fd_count++] = network->outer_fd;
	}
	return message_send(network->gateway_socket, &message) < 0 ? fail_within("gateway") : 0;
}

static int let_gateway_serve(struct network *network)
{
	if (hand_over_ingress(network) < 0 || send_serve(network, &network->start, network->outer) < 0)
		return -1;
	return await_gateway(network);
}

static int watch_socket(const struct network *network, int fd)
{
	if (fd >= 0 && epoll_ctl(network->demand, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN }) < 0)
		return fail_errno("watch the gateway's sockets");
	return 0;
}

/* Watches the gateway's sockets without reading them, so that the first packet or call starts it. */
static int watch_for_demand(struct network *network)
{
	if ((network->demand = epoll_create1(EPOLL_CLOEXEC)) < 0)
		return fail_errno("watch the gateway's sockets");
	for (size_t i = 0; i < IP_FAMILY_COUNT; i++)
		if (watch_socket(network, network->inner.tcp[i]) < 0 ||
		    watch_socket(network, network->inner.dns[i]) < 0)
			return -1;
	vector_for_each(listener, &network->ingress)
		if (watch_socket(network, *listener) < 0)
			return -1;
	return watch_socket(network, network->control_listener);
}

int network_wake_gateway(struct network *network)
{
	close_fd(&network->demand);
	return network_spawn_gateway(network) < 0 || await_gateway(network) < 0 ? -1
	                                                                        : let_gateway_serve(network);
}

int network_start(struct network *network, int document_fd)
{
	struct outer outer;

	/* An earlier `start` got this far and no further, or another container of the Pod was first. */
	if (network->started)
		return 0;
	if (start_read(document_fd, &network->start) < 0 ||
	    outer_survey(network->outer_fd, network->setup.may_borrow, &outer) < 0 ||
	    inner_add_own(&network->inner, &outer.addresses) < 0 ||
	    inner_add_own(&network->inner, &network->start.own_addresses) < 0 ||
	    place_ingress(network, &outer) < 0)
		return -1;
	network->outer = outer.kind;
	if ((network->setup.on_demand ? watch_for_demand(network) : let_gateway_serve(network)) < 0)
		return -1;
	network->started = true;
	return 0;
}

int network_answer_gateway(const struct network *network)
{
	cleanup_close int fd = -1;
	struct message request;

	if (message_expect(network->gateway_socket, GATEWAY_WANT_SOCKET, &request) < 0)
		return -1;
	message_close_fds(&request);
	fd = inner_socket(&network->inner, request.number == AF_INET6);
	if (fd < 0)
		return message_send_error(network->gateway_socket);
	return message_send_fd(network->gateway_socket, MESSAGE_DONE, fd);
}

int network_end_gateway(struct network *network)
{
	cleanup_close int pidfd = take_fd(&network->gateway_pidfd);

	if (pidfd < 0)
		return 0;
	/* It then writes what it still owes the audit record. */
	close_fd(&network->gateway_socket);
	if (pidfd_wait(pidfd, GATEWAY_EXIT_MS + logins_exit_grace_ms(SUPERVISOR_FD_STATE)) <= 0 &&
	    pidfd_kill(pidfd, SIGKILL) < 0)
		return -1;
	return pidfd_reap(pidfd);
}
