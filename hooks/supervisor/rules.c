/*
 * Installs the nftables rules that divert the task's traffic.
 *
 * These rules are no firewall: there is no interface that a packet could leave by. They hand the task's
 * connections to the gateway and make everything else fail at once.
 *
 * Only a packet that took the default route is meant for the outside. The route gives it our own address as
 * its source, whereas a packet to an address on lo has that address at both ends. So adding an address to lo
 * makes it the container's own, with no change here.
 *
 * A second chain, made only where the policy allows ports of localhost, diverts new connections to those. The
 * rest of such a connection finds the gateway's socket by itself.
 */
#include "hooks/supervisor/rules.h"

#include <libnftnl/chain.h>
#include <libnftnl/expr.h>
#include <libnftnl/rule.h>
#include <libnftnl/table.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <netinet/icmp6.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/pool.h"
#include "hooks/ipc/gateway_protocol.h"
#include "hooks/supervisor/netlink.h"

#define TABLE "agent-runc"
#define CHAIN "prerouting"
#define LOCALHOST_CHAIN "localhost"
#define TCP_FLAGS_OFFSET 13
#define PRIORITY_MANGLE (-150)
#define CREATE (NLM_F_CREATE | NLM_F_ACK)

static const struct layout {
	uint8_t protocol, port_unreachable;
	unsigned source, destination; /* offsets in the header */
	unsigned loopback_prefix; /* in bytes */
} layouts[IP_FAMILY_COUNT] = {
	[IP_FAMILY_IPV4] = { NFPROTO_IPV4, ICMP_PORT_UNREACH, offsetof(struct iphdr, saddr),
	                     offsetof(struct iphdr, daddr), 1 },
	[IP_FAMILY_IPV6] = { NFPROTO_IPV6, ICMP6_DST_UNREACH_NOPORT, offsetof(struct ip6_hdr, ip6_src),
	                     offsetof(struct ip6_hdr, ip6_dst), sizeof(struct in6_addr) },
};

struct draft {
	struct nftnl_rule *rule;
	const struct ip_family *family;
	const struct layout *layout;
	uint16_t listener_port;
	const char *chain;
	const uint16_t *range; /* its first and its last port */
};

static struct nftnl_expr *append(const struct draft *draft, const char *name)
{
	struct nftnl_expr *expression = allocated(nftnl_expr_alloc(name));

	nftnl_rule_add_expr(draft->rule, expression);
	return expression;
}

static void compare(const struct draft *draft, enum nft_cmp_ops operation, const void *value, unsigned size)
{
	struct nftnl_expr *comparison = append(draft, "cmp");

	nftnl_expr_set_u32(comparison, NFTNL_EXPR_CMP_SREG, NFT_REG_1);
	nftnl_expr_set_u32(comparison, NFTNL_EXPR_CMP_OP, operation);
	nftnl_expr_set(comparison, NFTNL_EXPR_CMP_DATA, value, size);
}

static void load_header(const struct draft *draft, enum nft_payload_bases base, unsigned offset,
                        unsigned size)
{
	struct nftnl_expr *load = append(draft, "payload");

	nftnl_expr_set_u32(load, NFTNL_EXPR_PAYLOAD_DREG, NFT_REG_1);
	nftnl_expr_set_u32(load, NFTNL_EXPR_PAYLOAD_BASE, base);
	nftnl_expr_set_u32(load, NFTNL_EXPR_PAYLOAD_OFFSET, offset);
	nftnl_expr_set_u32(load, NFTNL_EXPR_PAYLOAD_LEN, size);
}

static void load_value(const struct draft *draft, enum nft_registers target, const void *value, unsigned size)
{
	struct nftnl_expr *load = append(draft, "immediate");

	nftnl_expr_set_u32(load, NFTNL_EXPR_IMM_DREG, target);
	nftnl_expr_set(load, NFTNL_EXPR_IMM_DATA, value, size);
}

static void load_meta(const struct draft *draft, enum nft_meta_keys key)
{
	struct nftnl_expr *load = append(draft, "meta");

	nftnl_expr_set_u32(load, NFTNL_EXPR_META_DREG, NFT_REG_1);
	nftnl_expr_set_u32(load, NFTNL_EXPR_META_KEY, key);
}

static void match_protocol(const struct draft *draft, uint8_t protocol)
{
	load_meta(draft, NFT_META_L4PROTO);
	compare(draft, NFT_CMP_EQ, &protocol, sizeof(protocol));
}

static void match_address(const struct draft *draft, unsigned offset, enum nft_cmp_ops operation,
                          const char *text, unsigned size)
{
	struct in6_addr address = ip_family_parse(draft->family, text);

	load_header(draft, NFT_PAYLOAD_NETWORK_HEADER, offset, size);
	compare(draft, operation, &address, size);
}

static void is_tcp(const struct draft *draft)
{
	match_protocol(draft, IPPROTO_TCP);
}

static void is_udp(const struct draft *draft)
{
	match_protocol(draft, IPPROTO_UDP);
}

/* TCP keeps its ports where UDP does. */
static void to_dns_port(const struct draft *draft)
{
	uint16_t port = htons(DNS_PORT);

	load_header(draft, NFT_PAYLOAD_TRANSPORT_HEADER, offsetof(struct udphdr, dest), sizeof(port));
	compare(draft, NFT_CMP_EQ, &port, sizeof(port));
}

static void from_another_address(const struct draft *draft)
{
	match_address(draft, draft->layout->source, NFT_CMP_NEQ, draft->family->own, draft->family->size);
}

static void to_own_address(const struct draft *draft)
{
	match_address(draft, draft->layout->destination, NFT_CMP_EQ, draft->family->own, draft->family->size);
}

static void to_loopback(const struct draft *draft)
{
	match_address(draft, draft->layout->destination, NFT_CMP_EQ, draft->family->loopback,
	              draft->layout->loopback_prefix);
}

static void to_localhost(const struct draft *draft)
{
	match_address(draft, draft->layout->destination, NFT_CMP_EQ, draft->family->loopback,
	              draft->family->size);
}

static void to_port_in_range(const struct draft *draft)
{
	uint16_t first = htons(draft->range[0]), last = htons(draft->range[1]);

	load_header(draft, NFT_PAYLOAD_TRANSPORT_HEADER, offsetof(struct udphdr, dest), sizeof(first));
	compare(draft, NFT_CMP_GTE, &first, sizeof(first));
	compare(draft, NFT_CMP_LTE, &last, sizeof(last));
}

static void is_past_syn(const struct draft *draft)
{
	const uint8_t mask = TH_SYN | TH_ACK, zero = 0, syn = TH_SYN;
	struct nftnl_expr *bitwise;

	load_header(draft, NFT_PAYLOAD_TRANSPORT_HEADER, TCP_FLAGS_OFFSET, sizeof(mask));
	bitwise = append(draft, "bitwise");
	nftnl_expr_set_u32(bitwise, NFTNL_EXPR_BITWISE_SREG, NFT_REG_1);
	nftnl_expr_set_u32(bitwise, NFTNL_EXPR_BITWISE_DREG, NFT_REG_1);
	nftnl_expr_set_u32(bitwise, NFTNL_EXPR_BITWISE_LEN, sizeof(mask));
	nftnl_expr_set(bitwise, NFTNL_EXPR_BITWISE_MASK, &mask, sizeof(mask));
	nftnl_expr_set(bitwise, NFTNL_EXPR_BITWISE_XOR, &zero, sizeof(zero));
	compare(draft, NFT_CMP_NEQ, &syn, sizeof(syn));
}

static void from_gateway(const struct draft *draft)
{
	load_meta(draft, NFT_META_MARK);
	compare(draft, NFT_CMP_EQ, &(uint32_t){ INWARD_MARK }, sizeof(uint32_t));
}

/* The gateway's sockets are transparent, and the task's are not. */
static void to_tasks_socket(const struct draft *draft)
{
	struct nftnl_expr *load = append(draft, "socket");

	nftnl_expr_set_u32(load, NFTNL_EXPR_SOCKET_DREG, NFT_REG_1);
	nftnl_expr_set_u32(load, NFTNL_EXPR_SOCKET_KEY, NFT_SOCKET_TRANSPARENT);
	compare(draft, NFT_CMP_EQ, &(uint8_t){ false }, sizeof(uint8_t));
}

/* Without a listener this counts as no match, and the packet goes on to be rejected. */
static void divert(const struct draft *draft)
{
	struct in6_addr address = ip_family_parse(draft->family, draft->family->loopback);
	uint16_t port = htons(draft->listener_port);
	struct nftnl_expr *tproxy;

	load_value(draft, NFT_REG_1, &address, draft->family->size);
	load_value(draft, NFT_REG_2, &port, sizeof(port));
	tproxy = append(draft, "tproxy");
	nftnl_expr_set_u32(tproxy, NFTNL_EXPR_TPROXY_FAMILY, draft->layout->protocol);
	nftnl_expr_set_u32(tproxy, NFTNL_EXPR_TPROXY_REG_ADDR, NFT_REG_1);
	nftnl_expr_set_u32(tproxy, NFTNL_EXPR_TPROXY_REG_PORT, NFT_REG_2);
}

static void pass(const struct draft *draft)
{
	struct nftnl_expr *verdict = append(draft, "immediate");

	nftnl_expr_set_u32(verdict, NFTNL_EXPR_IMM_DREG, NFT_REG_VERDICT);
	nftnl_expr_set_u32(verdict, NFTNL_EXPR_IMM_VERDICT, NF_ACCEPT);
}

static void reject(const struct draft *draft)
{
	struct nftnl_expr *rejection = append(draft, "reject");

	nftnl_expr_set_u32(rejection, NFTNL_EXPR_REJECT_TYPE, NFT_REJECT_ICMP_UNREACH);
	nftnl_expr_set_u8(rejection, NFTNL_EXPR_REJECT_CODE, draft->layout->port_unreachable);
}

typedef void term(const struct draft *draft);

/* clang-format off */
static term *const rules[][5] = {
	{ is_tcp, to_dns_port, divert, pass },
	{ from_another_address, pass },
	{ to_own_address, pass },
	{ to_loopback, pass },
	{ is_tcp, divert, pass },
	{ is_udp, to_dns_port, pass },
	{ reject },
};

static term *const localhost_exceptions[][4] = {
	{ is_tcp, is_past_syn, pass },
	{ from_gateway, pass },
};
static term *const localhost_shortcut[] = { is_tcp, to_tasks_socket, pass, NULL };
static term *const localhost_diversion[] = { is_tcp, to_localhost, to_port_in_range, divert, pass, NULL };
/* clang-format on */

static void add_table(struct batch *batch, uint8_t protocol)
{
	struct nlmsghdr *request =
		nftnl_nlmsg_build_hdr(batch_end(batch), NFT_MSG_NEWTABLE, protocol, CREATE, 0);
	struct nftnl_table *table = allocated(nftnl_table_alloc());

	nftnl_table_set_str(table, NFTNL_TABLE_NAME, TABLE);
	nftnl_table_nlmsg_build_payload(request, table);
	nftnl_table_free(table);
	batch_add(batch, request);
}

static void add_chain(struct batch *batch, uint8_t protocol, const char *name)
{
	struct nlmsghdr *request =
		nftnl_nlmsg_build_hdr(batch_end(batch), NFT_MSG_NEWCHAIN, protocol, CREATE, 0);
	struct nftnl_chain *chain = allocated(nftnl_chain_alloc());

	nftnl_chain_set_str(chain, NFTNL_CHAIN_TABLE, TABLE);
	nftnl_chain_set_str(chain, NFTNL_CHAIN_NAME, name);
	nftnl_chain_set_u32(chain, NFTNL_CHAIN_HOOKNUM, NF_INET_PRE_ROUTING);
	nftnl_chain_set_s32(chain, NFTNL_CHAIN_PRIO, PRIORITY_MANGLE);
	nftnl_chain_nlmsg_build_payload(request, chain);
	nftnl_chain_free(chain);
	batch_add(batch, request);
}

static void add_rule_request(struct batch *batch, uint16_t type, uint16_t flags, struct draft draft,
                             term *const *terms)
{
	struct nlmsghdr *request =
		nftnl_nlmsg_build_hdr(batch_end(batch), type, draft.layout->protocol, flags, 0);

	draft.rule = allocated(nftnl_rule_alloc());
	nftnl_rule_set_str(draft.rule, NFTNL_RULE_TABLE, TABLE);
	nftnl_rule_set_str(draft.rule, NFTNL_RULE_CHAIN, draft.chain);
	for (; *terms; terms++)
		(*terms)(&draft);
	nftnl_rule_nlmsg_build_payload(request, draft.rule);
	nftnl_rule_free(draft.rule);
	batch_add(batch, request);
}

static void add_rule(struct batch *batch, struct draft draft, term *const *terms)
{
	add_rule_request(batch, NFT_MSG_NEWRULE, CREATE | NLM_F_APPEND, draft, terms);
}

static void empty_chain(struct batch *batch, struct draft draft)
{
	add_rule_request(batch, NFT_MSG_DELRULE, NLM_F_ACK, draft, (term *const[]){ NULL });
}

static void begin(struct batch *batch)
{
	*batch = (struct batch){};
	batch_add(batch, nftnl_batch_begin(batch_end(batch), 0));
}

static int commit(struct batch *batch, int socket)
{
	batch_add(batch, nftnl_batch_end(batch_end(batch), 0));
	return batch_send(batch, socket);
}

int rules_install(const uint16_t ports[IP_FAMILY_COUNT])
{
	cleanup_close int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_NETFILTER);
	struct batch batch;

	begin(&batch);
	for (size_t i = 0; i < IP_FAMILY_COUNT; i++) {
		if (!ports[i])
			continue;
		add_table(&batch, layouts[i].protocol);
		add_chain(&batch, layouts[i].protocol, CHAIN);
		array_for_each(terms, rules)
			add_rule(&batch,
			         (struct draft){ NULL, &ip_families[i], &layouts[i], ports[i], CHAIN },
			         *terms);
	}
	if (fd < 0 || commit(&batch, fd) < 0) {
		error_set(errno, "install nftables rules");
		return fail_advising(
			"a sandbox needs the kernel modules nf_tables, nft_tproxy, nft_reject_ipv4 "
			"and nft_reject_ipv6" DOCTOR_ADVICE);
	}
	return take_fd(&fd);
}

static int fill_localhost_chain(int socket, struct draft draft, const port_numbers *bounds,
                                bool with_shortcut)
{
	struct batch batch;

	begin(&batch);
	add_chain(&batch, draft.layout->protocol, draft.chain);
	empty_chain(&batch, draft);
	array_for_each(terms, localhost_exceptions)
		add_rule(&batch, draft, *terms);
	if (with_shortcut)
		add_rule(&batch, draft, localhost_shortcut);
	for (size_t i = 0; i + 1 < bounds->count; i += 2) {
		if (batch.size > BATCH_SIZE / 2) {
			if (commit(&batch, socket) < 0)
				return -1;
			begin(&batch);
		}
		draft.range = &bounds->items[i];
		add_rule(&batch, draft, localhost_diversion);
	}
	return commit(&batch, socket);
}

int rules_divert_localhost(int socket, const uint16_t ports[IP_FAMILY_COUNT], const port_numbers *bounds)
{
	for (size_t i = 0; i < IP_FAMILY_COUNT; i++) {
		const struct draft draft = { NULL, &ip_families[i], &layouts[i], ports[i], LOCALHOST_CHAIN };

		/* In a kernel without nft_socket, the gateway carries the task's connections to itself. */
		if (ports[i] && fill_localhost_chain(socket, draft, bounds, true) < 0 &&
		    fill_localhost_chain(socket, draft, bounds, false) < 0)
			return fail_errno("install the nftables rules for localhost");
	}
	return 0;
}
