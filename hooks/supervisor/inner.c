/* Creates the inner namespace, with its routes, its rules and the gateway's sockets. */
#include "hooks/supervisor/inner.h"

#include <linux/sockios.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/nscall.h"
#include "hooks/ipc/gateway_protocol.h"
#include "hooks/ipc/netns.h"
#include "hooks/supervisor/routes.h"
#include "hooks/supervisor/rules.h"

static int open_family(struct inner *inner, size_t index)
{
	const struct ip_family *family = &ip_families[index];
	struct sockaddr_in6 bound = {}; /* both families keep the port in the same place */

	if (routes_install(family) < 0)
		return ip_family_is_off(family, error_code()) ? 0 : -1;
	if ((inner->tcp[index] =
	             ip_family_listen(family, SOCK_STREAM, family->loopback, 0, LISTEN_TRANSPARENT)) < 0 ||
	    (inner->dns[index] =
	             ip_family_listen(family, SOCK_DGRAM, family->any, DNS_PORT, LISTEN_TRANSPARENT)) < 0 ||
	    getsockname(inner->tcp[index], (struct sockaddr *)&bound, &(socklen_t){ sizeof(bound) }) < 0)
		return fail_errno("open the gateway's %s sockets", family->name);
	inner->ports[index] = ntohs(bound.sin6_port);
	return 0;
}

static int configure(void *argument)
{
	struct inner *inner = argument;

	for (size_t i = 0; i < IP_FAMILY_COUNT; i++)
		if (open_family(inner, i) < 0)
			return -1;
	if ((inner->rules_socket = rules_install(inner->ports)) < 0)
		return -1;
	inner->fd = ioctl(inner->rules_socket, SIOCGSKNS);
	return inner->fd < 0 ? fail_errno("open the network namespace") : 0;
}

static int unshare_and_configure(void *inner)
{
	return unshare(CLONE_NEWNET) < 0 ? fail_errno("create a network namespace") : configure(inner);
}

int inner_adopt(int network_fd, struct inner *ret)
{
	*ret = (struct inner){ .tcp = { -1, -1 }, .dns = { -1, -1 } };
	return netns_call(network_fd, configure, ret) < 0 ? fail_within("set up the sandbox's network") : 0;
}

int inner_create(int user_fd, struct inner *ret)
{
	struct inner inner = { .tcp = { -1, -1 }, .dns = { -1, -1 } };

	if (namespace_call(namespace_is_ours(user_fd, "user") ? -1 : user_fd, -1, unshare_and_configure,
	                   &inner) < 0)
		return fail_within("set up the sandbox's network");
	*ret = inner;
	return 0;
}

static int add_each(void *argument)
{
	const strings *addresses = argument;

	strings_for_each(address, addresses)
		if (routes_add_own(address) < 0)
			return -1;
	return 0;
}

int inner_add_own(const struct inner *inner, const strings *addresses)
{
	return addresses->count ? netns_call(inner->fd, add_each, (void *)addresses) : 0;
}

static int open_socket(void *is_ipv6)
{
	cleanup_close int fd =
		socket(*(bool *)is_ipv6 ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_MARK, &(int){ INWARD_MARK }, sizeof(int)) < 0)
		return fail_errno("create a socket");
	return take_fd(&fd);
}

int inner_socket(const struct inner *inner, bool is_ipv6)
{
	return netns_call(inner->fd, open_socket, &is_ipv6);
}
