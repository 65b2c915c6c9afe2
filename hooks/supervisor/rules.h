/* The nftables rules of the inner namespace, which the caller is in. */
#pragma once

#include "hooks/supervisor/ip_family.h"
#include "hooks/supervisor/setup.h"

/* On the sockets by which the gateway reaches the task, which must not lead back to the gateway. */
#define INWARD_MARK 0x61727563

/*
 * PORTS holds the port of each family's listener, or 0 for a family that is off. Returns the netlink socket,
 * which is best left open: closing it just after a change waits for an RCU grace period.
 */
int rules_install(const uint16_t ports[IP_FAMILY_COUNT]);

/* Diverts connections to localhost on the ranges in BOUNDS, and on no others. SOCKET is that of
 * rules_install. */
int rules_divert_localhost(int socket, const uint16_t ports[IP_FAMILY_COUNT], const port_numbers *bounds);
