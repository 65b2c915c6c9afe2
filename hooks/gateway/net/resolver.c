/*
 * Looks up allowed names in the outer network.
 *
 * A lookup is one A and one AAAA query through c-ares, or one of another type, for the name as it stands: the
 * task's own resolver walks the search list, and each name that it tries is judged. Everyone who asks the
 * same meanwhile shares its lookup, which then stays in a small table as the cached answer.
 */
#include "hooks/gateway/net/resolver.h"

#include <ares.h>
#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/gateway/audit.h"
#include "hooks/gateway/gateway.h"
#include "hooks/gateway/net/hosts.h"
#include "hooks/gateway/net/upstream_proxy.h"
#include "hooks/gateway/quota.h"

#define DOCKER_RESOLVER "127.0.0.11"
#define LOOKUPS_MAX 512
/* Else a name whose TTL is 0 would cost a lookup for each connection. */
#define CACHE_SECONDS_MIN 1
#define CACHE_SECONDS_MAX 30
#define PER_FAMILY (RESOLVED_MAX / 2)
#define FIRST_TRY_MS 1500
#define SECOND_TRY_MS (2 * FIRST_TRY_MS)
/*
 * Since 1.32, c-ares gives a resolver that has been quick as little as 250 ms for a try. This many tries
 * outlast the two full ones even then, and a lookup's own deadline ends the wait.
 */
#define ADAPTIVE_VERSION 0x012000
#define ADAPTIVE_TRIES 6

/* Since 1.31, c-ares keeps every answer for up to an hour, unless this option gives it a time of 0. */
#ifndef ARES_OPT_QUERY_CACHE
#define ARES_OPT_QUERY_CACHE 0
#endif

struct lookup {
	struct hostname name;
	int type; /* A stands for both families */
	struct event *deadline;
	struct resolved resolved;
	unsigned pending; /* queries */
	time_t expires;
	LIST_HEAD(, resolver_wait) waiters;
};

struct watch {
	struct event *event;
	LIST_ENTRY(watch) link;
};

static ares_channel channel;
static struct event *timer;
static LIST_HEAD(, watch) watches;
static strings search_list;
static uint64_t ndots = 1;
static struct timeval patience;
static struct lookup lookups[LOOKUPS_MAX];
static size_t lookups_used;
static bool expects_docker;

static void set_timer(void)
{
	struct timeval timeout;

	if (ares_timeout(channel, NULL, &timeout))
		gateway_await(timer, &timeout);
	else
		event_del(timer);
}

static void on_event(int fd, short what, void *unused)
{
	ares_process_fd(channel, what & EV_READ ? fd : ARES_SOCKET_BAD,
	                what & EV_WRITE ? fd : ARES_SOCKET_BAD);
	set_timer();
}

static void on_socket_state(void *unused, int fd, int readable, int writable)
{
	short what = (readable ? EV_READ : 0) | (writable ? EV_WRITE : 0);
	struct watch *watch;

	LIST_FOREACH(watch, &watches, link)
		if (event_get_fd(watch->event) == fd)
			break;
	if (watch) {
		LIST_REMOVE(watch, link);
		event_free(watch->event);
		free(watch);
	}
	if (!what)
		return;
	watch = allocated(malloc(sizeof(*watch)));
	watch->event = allocated(event_new(gateway.events, fd, what | EV_PERSIST, on_event, NULL));
	gateway_await(watch->event, NULL);
	LIST_INSERT_HEAD(&watches, watch, link);
}

static void read_resolv_conf(const char *text, strings *servers)
{
	strings lines = text_split(text, "\n");

	strings_for_each(line, &lines) {
		strings words = text_split(pool_copy(line, strcspn(line, "#;")), WHITE_SPACE);
		struct address address;
		struct hostname domain;

		if (words.count < 2)
			continue;
		if (text_equal(words.items[0], "nameserver") && address_parse(words.items[1], &address))
			strings_add(servers, pool_strdup(address_format(&address).text));
		strings_for_each(word, &words)
			if (text_equal(words.items[0], "options") && text_after(word, "ndots:"))
				parse_unsigned(text_after(word, "ndots:"), UINT8_MAX, &ndots);
		if (!text_equal(words.items[0], "search") && !text_equal(words.items[0], "domain"))
			continue;
		search_list = (strings){};
		for (size_t i = 1; i < words.count; i++)
			if (hostname_parse(words.items[i], strlen(words.items[i]), &domain))
				strings_add(&search_list, pool_printf(".%s", domain.text));
	}
}

int resolver_init(const char *resolv_conf)
{
	/* With all of these given, the host's own configuration has no say. */
	int given = ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_LOOKUPS |
	            ARES_OPT_DOMAINS | ARES_OPT_RESOLVCONF | ARES_OPT_SOCK_STATE_CB | ARES_OPT_QUERY_CACHE;
	struct ares_options options = {
		.flags = ARES_FLAG_NOSEARCH | ARES_FLAG_NOALIASES,
		.timeout = FIRST_TRY_MS,
		.lookups = "b",
		.resolvconf_path = "/dev/null",
		.sock_state_cb = on_socket_state,
	};
	strings servers = {};
	int status, version;
	long patience_ms;

	read_resolv_conf(resolv_conf, &servers);
	patience_ms = (long)MAX(servers.count, 1) * (FIRST_TRY_MS + SECOND_TRY_MS);
	patience = (struct timeval){ patience_ms / 1000, patience_ms % 1000 * 1000 };
	ares_version(&version);
	options.tries = version >= ADAPTIVE_VERSION ? ADAPTIVE_TRIES : 2;
#ifdef ARES_OPT_MAXTIMEOUTMS
	given |= ARES_OPT_MAXTIMEOUTMS;
	options.maxtimeout = SECOND_TRY_MS;
#endif
	timer = allocated(evtimer_new(gateway.events, on_event, NULL));
	status = ares_library_init(ARES_LIB_INIT_ALL) ?: ares_init_options(&channel, &options, given);
	if (status == ARES_SUCCESS)
		status = ares_set_servers_csv(channel,
		                              servers.count ? strings_join(&servers, ",") : "127.0.0.1");
	return status == ARES_SUCCESS ? 0 : fail("set up the resolver: %s", ares_strerror(status));
}

const strings *resolver_search_list(void)
{
	return &search_list;
}

size_t resolver_ndots(void)
{
	return ndots;
}

bool resolver_completes(const char *short_name, const char *full)
{
	const char *rest = text_after(full, short_name);

	return rest && strings_contain(&search_list, rest);
}

void resolver_cancel(struct resolver_wait *wait)
{
	if (wait->waiting)
		LIST_REMOVE(wait, link);
	wait->waiting = false;
}

static void add_address(struct resolved *resolved, struct address address)
{
	if (resolved->count < RESOLVED_MAX)
		resolved->addresses[resolved->count++] = address;
}

static void add_record(struct lookup *lookup, struct address address, int ttl)
{
	/* A neighbour may come back on another address at any time, and Docker gives it a TTL of ten minutes.
	 */
	if (address_classify(&address) == ADDRESS_PRIVATE)
		ttl = 0;
	add_address(&lookup->resolved, address);
	lookup->expires = MIN(lookup->expires, clock_seconds() + MAX(ttl, CACHE_SECONDS_MIN));
}

static void tell_waiters(struct lookup *lookup, const struct resolved *resolved)
{
	while (!LIST_EMPTY(&lookup->waiters)) {
		struct resolver_wait *wait = LIST_FIRST(&lookup->waiters);

		resolver_cancel(wait);
		wait->done(wait->argument, resolved);
	}
	event_del(lookup->deadline);
}

/* c-ares cannot drop a single query, so the lookup goes on, for whoever asks next. */
static void on_deadline(int unused, short what, void *lookup)
{
	struct resolved so_far = ((struct lookup *)lookup)->resolved;

	so_far.failed = true;
	tell_waiters(lookup, &so_far);
}

static void finish_query(struct lookup *lookup, int status)
{
	if (status != ARES_SUCCESS && status != ARES_ENODATA && status != ARES_ENOTFOUND)
		lookup->resolved.failed = true;
	/* The slot stays taken until the last waiter has been told. */
	if (lookup->pending == 1)
		tell_waiters(lookup, &lookup->resolved);
	if (--lookup->pending == 0 && !lookup->resolved.count)
		lookup->expires = 0;
}

/* Clients ask for these once, so they are not kept. */
static void on_records(void *argument, int status, int timeouts, unsigned char *reply, int size)
{
	struct lookup *lookup = argument;

	lookup->resolved.exists = status == ARES_SUCCESS || status == ARES_ENODATA;
	lookup->resolved.message = status == ARES_SUCCESS ? reply : NULL;
	lookup->resolved.message_size = size;
	finish_query(lookup, status);
}

static void on_ipv4(void *lookup, int status, int timeouts, unsigned char *reply, int size)
{
	struct ares_addrttl records[PER_FAMILY];
	int count = PER_FAMILY;

	status = status ?: ares_parse_a_reply(reply, size, NULL, records, &count);
	for (int i = 0; status == ARES_SUCCESS && i < count; i++)
		add_record(lookup, address_from_ipv4(&records[i].ipaddr), records[i].ttl);
	finish_query(lookup, status);
}

static void on_ipv6(void *lookup, int status, int timeouts, unsigned char *reply, int size)
{
	struct ares_addr6ttl records[PER_FAMILY];
	int count = PER_FAMILY;

	status = status ?: ares_parse_aaaa_reply(reply, size, NULL, records, &count);
	for (int i = 0; status == ARES_SUCCESS && i < count; i++) {
		struct address address;

		memcpy(address.bytes, &records[i].ip6addr, sizeof(address.bytes));
		add_record(lookup, address, records[i].ttl);
	}
	finish_query(lookup, status);
}

/* The slot that has NAME, else a free one, else the one that expires first. NULL if all are busy. */
static struct lookup *slot_for(const struct hostname *name, int type)
{
	struct lookup *oldest = NULL;

	for (struct lookup *lookup = lookups; lookup < lookups + lookups_used; lookup++) {
		if (lookup->type == type && text_equal(lookup->name.text, name->text))
			return lookup;
		if (!lookup->pending && (!oldest || lookup->expires < oldest->expires))
			oldest = lookup;
	}
	if ((!oldest || oldest->expires > clock_seconds()) && lookups_used < LOOKUPS_MAX)
		return &lookups[lookups_used++];
	if (oldest)
		oldest->expires = 0;
	return oldest;
}

/* On that port, the one who listens would be the task. */
void resolver_expect_docker(void)
{
	expects_docker = true;
	vector_for_each(port, &gateway.policy.ingress_ports)
		expects_docker &= port->outer != NS_DEFAULTPORT;
}

/*
 * `docker network connect` starts Docker's resolver, and names it in a resolv.conf that the task can write
 * too. So we knock instead. On loopback, the second call has the first one's outcome.
 */
static void follow_docker(void)
{
	const struct sockaddr_in address = { AF_INET, htons(NS_DEFAULTPORT), { inet_addr(DOCKER_RESOLVER) } };
	cleanup_close int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	for (int call = 0; fd >= 0 && call < 2; call++)
		if (connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0)
			expects_docker = ares_set_servers_csv(channel, DOCKER_RESOLVER) != ARES_SUCCESS;
}

static void send_queries(struct lookup *lookup)
{
	const char *name = lookup->name.text;

	if (expects_docker)
		follow_docker();
	if (lookup->type == ns_t_a) {
		lookup->pending = 2;
		ares_query(channel, name, ns_c_in, ns_t_a, on_ipv4, lookup);
		ares_query(channel, name, ns_c_in, ns_t_aaaa, on_ipv6, lookup);
	} else {
		lookup->pending = 1;
		ares_query(channel, name, ns_c_in, lookup->type, on_records, lookup);
	}
	set_timer();
}

static void ask_resolvers(const struct hostname *name, int type, struct resolver_wait *wait)
{
	struct lookup *lookup = slot_for(name, type);
	bool is_new = lookup && !lookup->pending;

	if (is_new && lookup->expires > clock_seconds()) {
		wait->done(wait->argument, &lookup->resolved);
		return;
	}
	if (!lookup)
		audit_note_limit("lookups", "too many names are being looked up at once");
	if (!lookup || (is_new && !quota_spend_name(name->text, NULL))) {
		wait->done(wait->argument, &(struct resolved){ .failed = true });
		return;
	}
	lookup->deadline = lookup->deadline ?: allocated(evtimer_new(gateway.events, on_deadline, lookup));
	if (is_new)
		*lookup = (struct lookup){ *name, type, lookup->deadline,
			                   .expires = clock_seconds() + CACHE_SECONDS_MAX };
	if (!evtimer_pending(lookup->deadline, NULL))
		gateway_await(lookup->deadline, &patience);
	wait->waiting = true;
	LIST_INSERT_HEAD(&lookup->waiters, wait, link);
	if (is_new)
		send_queries(lookup);
}

const char *name_without_service(const char *name)
{
	while (*name == '_' && strchr(name, '.'))
		name = strchr(name, '.') + 1;
	return name;
}

static bool is_denied(const char *name)
{
	return judge(&(struct target){ name }, NULL).reason == VERDICT_DENIED ||
	       judge(&(struct target){ name_without_service(name) }, NULL).reason == VERDICT_DENIED;
}

/* A wildcard would let denied.example reach the resolver as denied.example.corp or _http._tcp.denied.example.
 */
static bool hides_denied_name(const struct hostname *name)
{
	strings_for_each(suffix, &search_list) {
		struct hostname stem = *name;

		if (!text_ends_with(name->text, suffix))
			continue;
		stem.text[strlen(name->text) - strlen(suffix)] = '\0';
		if (is_denied(stem.text))
			return true;
	}
	return *name->text == '_' && is_denied(name->text);
}

/* False if only a resolver can tell. */
static bool find_locally(const struct hostname *name, struct resolved *resolved)
{
	if (!gateway.has_network || !judge(&(struct target){ name->text, NULL, ANY_PORT }, NULL).allowed)
		return true;
	if (text_equal(name->text, OUTER_LOOPBACK_NAME)) {
		address_parse("127.0.0.1", &resolved->addresses[resolved->count++]);
		address_parse("::1", &resolved->addresses[resolved->count++]);
		return true;
	}
	/* Only the proxy can tell whether the name exists, so every name leads there. */
	if (upstream_proxy.port && !hides_denied_name(name)) {
		*resolved = upstream_proxy.addresses;
		return true;
	}
	vector_for_each(entry, hosts_entries())
		if (text_equal(entry->name, name->text))
			add_address(resolved, entry->address);
	return resolved->count || hides_denied_name(name);
}

void resolver_find_records(const struct hostname *name, int type, struct resolver_wait *wait)
{
	struct resolved resolved = {};

	if (find_locally(name, &resolved)) {
		resolved.exists = resolved.count;
		wait->done(wait->argument, &resolved);
	} else {
		ask_resolvers(name, type, wait);
	}
}

void resolver_find(const struct hostname *name, struct resolver_wait *wait)
{
	resolver_find_records(name, ns_t_a, wait);
}
