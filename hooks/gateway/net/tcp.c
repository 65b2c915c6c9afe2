/* Accepts, tunes, connects and closes TCP sockets. */
#include "hooks/gateway/net/tcp.h"

#include <malloc.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/pool.h"
#include "hooks/gateway/audit.h"
#include "hooks/gateway/gateway.h"

#define CONNECTIONS_MAX 2048
/* Two sockets, and a pipe while one direction is stalled. */
#define FDS_PER_CONNECTION 4
#define FDS_MAX (4 * FDS_PER_CONNECTION * CONNECTIONS_MAX)
/*
 * The whole machine shares one allowance for TCP's buffers, and the kernel lets each grow to megabytes. Only
 * a long transfer from afar needs that, so few sockets may.
 */
#define WIDE_SOCKETS_MAX 256
#define NARROW_BUFFER (64 << 10)

union socket_address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct listener {
	struct event *ready, *retry;
	tcp_handler *handler;
};

static size_t free_slots, free_unapproved_slots;
static bool is_unapproved[FDS_MAX];
static int listener_count;

int tcp_init(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return fail_errno("read the limit on open files");
	limit.rlim_cur = MIN(limit.rlim_max, FDS_MAX);
	if (setrlimit(RLIMIT_NOFILE, &limit) < 0)
		return fail_errno("raise the limit on open files");
	free_slots = MIN(CONNECTIONS_MAX, limit.rlim_cur / FDS_PER_CONNECTION);
	free_unapproved_slots = free_slots / 8;
	return 0;
}

bool tcp_claim_unapproved(int fd)
{
	if (is_unapproved[fd])
		return true;
	if (!free_unapproved_slots)
		return false;
	free_unapproved_slots--;
	is_unapproved[fd] = true;
	return true;
}

static void set_option(int fd, int level, int option, int value)
{
	setsockopt(fd, level, option, &value, sizeof(value));
}

static void tune(int fd)
{
	/* Both ends have already decided how to pack their bytes. */
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
	set_option(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 2 * NARROW_BUFFER);
	/* The kernel hands out the lowest free number, so FD tells how many descriptors are open. */
	if (fd >= WIDE_SOCKETS_MAX + listener_count)
		set_option(fd, SOL_SOCKET, SO_RCVBUF, NARROW_BUFFER);
}

void tcp_acknowledge(int fd)
{
	set_option(fd, IPPROTO_TCP, TCP_QUICKACK, true);
}

bool tcp_probe(int fd)
{
	int error = 0;

	set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_INTERVAL->tv_sec);
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
	getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	return !error;
}

void tcp_close(int fd, bool reset)
{
	if (fd < 0)
		return;
	if (reset)
		setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = 1 },
		           sizeof(struct linger));
	close(fd);
}

static void trim_heap(int unused, short what, void *nothing)
{
	free(gateway.spare_block);
	gateway.spare_block = NULL;
	malloc_trim(0);
}

/* By itself, malloc gives back only what is free at the very end of the heap. */
static void trim_heap_soon(void)
{
	static struct event *timer;

	timer = timer ?: allocated(evtimer_new(gateway.events, trim_heap, NULL));
	gateway_await(timer, &(struct timeval){ .tv_sec = 1 });
}

void tcp_release(int fd, bool reset)
{
	tcp_close(fd, reset);
	free_slots++;
	free_unapproved_slots += is_unapproved[fd];
	is_unapproved[fd] = false;
	trim_heap_soon();
}

int tcp_connect(int fd, const struct address *address, uint16_t port)
{
	union socket_address peer = { .ipv6 = { .sin6_family = AF_INET6, .sin6_port = htons(port) } };

	if (address_is_ipv4(address)) {
		peer.ipv4.sin_family = AF_INET;
		memcpy(&peer.ipv4.sin_addr, address->bytes + IPV4_OFFSET, sizeof(peer.ipv4.sin_addr));
	} else {
		memcpy(&peer.ipv6.sin6_addr, address->bytes, sizeof(peer.ipv6.sin6_addr));
	}
	tune(fd);
	return connect(fd, &peer.any, sizeof(peer)) < 0 && errno != EINPROGRESS ? -1 : 0;
}

static void pause_listening(struct listener *listener)
{
	event_del(listener->ready);
	gateway_await(listener->retry, &(struct timeval){ .tv_usec = 100000 });
}

static void on_retry(int unused, short what, void *argument)
{
	struct listener *listener = argument;

	if (event_add(listener->ready, NULL) < 0)
		pause_listening(listener);
}

static void on_connection(int listening, short what, void *argument)
{
	struct listener *listener = argument;
	int fd = accept4(listening, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	union socket_address local = {};
	struct address destination;

	/* Out of descriptors or memory. The listener stays readable, and would spin. */
	if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED)
		pause_listening(listener);
	if (fd >= 0 && !free_slots)
		audit_note_limit("connections", "too many connections are open at once; close some");
	if (fd < 0 || !free_slots || getsockname(fd, &local.any, &(socklen_t){ sizeof(local) }) < 0) {
		tcp_close(fd, true);
		return;
	}
	if (local.any.sa_family == AF_INET)
		destination = address_from_ipv4(&local.ipv4.sin_addr);
	else
		memcpy(destination.bytes, &local.ipv6.sin6_addr, sizeof(destination.bytes));
	free_slots--;
	tune(fd);
	listener->handler(fd, &destination, ntohs(local.ipv4.sin_port));
}

int tcp_listen(int fd, tcp_handler *handler)
{
	struct listener *listener = pool_new(struct listener);

	listener_count++;
	listener->handler = handler;
	listener->ready =
		allocated(event_new(gateway.events, fd, EV_READ | EV_PERSIST, on_connection, listener));
	listener->retry = allocated(evtimer_new(gateway.events, on_retry, listener));
	if (evutil_make_socket_nonblocking(fd) < 0 || event_add(listener->ready, NULL) < 0)
		return fail_errno("watch a listening socket");
	return 0;
}
