/*
 * What agent-runc-gateway is started with, and what is said to it.
 *
 *	supervisor                            gateway
 *	    execve, with the descriptors below and no environment
 *	    GATEWAY_SETUP  ------------------>  reads its setup, and from now on answers calls
 *	                   <------------------  MESSAGE_DONE
 *	    GATEWAY_SERVE  ------------------>  joins the outer network, drops every privilege
 *	                   <------------------  MESSAGE_DONE; only now does it read a byte of the task's
 *	    from then on, at any time:
 *	                   <------------------  GATEWAY_WANT_SOCKET
 *	    MESSAGE_DONE   ------------------>
 *
 * When the supervisor's socket closes, the gateway finishes a running request for a token, completes the
 * audit record and exits.
 *
 * Commands call the gateway directly, on GATEWAY_SOCKET, so that no secret passes through the supervisor. A
 * connection carries one call: the caller writes a JSON object and shuts down its writing side, and the
 * gateway writes one and closes. Any reply may be {"error": text}.
 *
 *	{"call": "authority"}
 *	    -> {"certificate": PEM, "nss"}
 *	{"call": "secrets", "secrets": [{"name", "value", "placeholder": a proposal}, ...]}
 *	    -> {"placeholders": [the one to use for each, ...]}
 *	{"call": "set", "secrets": [{"name", "value", "placeholder" unless all of the name's are meant}, ...]}
 *	    -> {}
 *	{"call": "command", "names": of the secrets whose values it prints}
 *	    -> {}. The topic "command FIRST-NAME" has the event "wanted", which "set" answers, or else:
 *	{"call": "command-failed", "names", "error"}
 *	    -> {}
 *	{"call": "fields"}: as "secrets", where one from a file of settings also has "field",
 *	    and perhaps "host"
 *	{"call": "file", "name", "placeholders": {field: placeholder, ...}}, from a supervisor,
 *	    with a descriptor of the file's new version, or else with "fault"
 *	    -> {}
 *	{"call": "policy", "policy": as in the setup; only its destinations are taken}
 *	    -> {}, once the connections that it denies are cut, and the questions
 *	       that it decides are answered. With "always": true, a yes is recorded as one that also
 *	       holds for later tasks
 *	{"call": "follow", "topic": such as "questions"}
 *	    -> a line {"event", ...} for all that is open, then {"event": "current"}, then one for each event
 *	       for as long as the caller stays. {"event": "lost", "count"} stands for lines that it missed
 */
#pragma once

#include "base/message.h"

enum {
	/*
	 * One descriptor: a JSON memory file, {"id", "hostname", "policy": as policy_to_json writes it,
	 * "synthetic_range", "docker": whether that is the engine, "audit": as hooks/audit/settings.h writes
	 * it, "flags": whether fixes are worded for `task`}, and "proxy" and "ca" where the host file has
	 * them.
	 */
	GATEWAY_SETUP = MESSAGE_FIRST,
	/*
	 * Descriptors, in this order:
	 * - a JSON memory file, {"network": bool, "resolv_conf": text, "hosts": text}. Without "network"
	 *   nothing is dialled and no name exists;
	 * - if .number has SERVE_JOIN_USER, a user namespace to join first, for the right to do the next;
	 * - if .number has SERVE_JOIN_NETWORK, the network namespace to dial from.
	 */
	GATEWAY_SERVE,
	/*
	 * For ingress and localhost; .number is AF_INET or AF_INET6. The reply carries a new non-blocking TCP
	 * socket of the inner namespace.
	 */
	GATEWAY_WANT_SOCKET,
	/*
	 * Sent between SETUP and SERVE, as often as needed, and not answered: listening TCP sockets of the
	 * outer network, for ingress.ports. A connection to a loopback address is relayed to loopback
	 * inside, any other to the task's own address, on the port that the policy maps it to.
	 */
	GATEWAY_INGRESS,
};

enum {
	SERVE_JOIN_USER = 1,
	SERVE_JOIN_NETWORK = 2,
};

/* The task's own. Its IPv4 address is the first of the synthetic range. */
#define TASK_ADDRESS6 "fd61:6765:6e74::1"

/* In the state directory. A container that joined a sandbox has a link to the sandbox's. */
#define GATEWAY_SOCKET "gateway.sock"
/* For a request, and for a reply. */
#define GATEWAY_CALL_SIZE_MAX (4 << 20)
#define GATEWAY_EVENT_SIZE_MAX (32 << 10)
#define GATEWAY_CALL_SECONDS 10
/* How long the command of --secret-from may run, and the least time between two runs. */
#define SECRET_COMMAND_SECONDS 30
#define SECRET_COMMAND_PAUSE_SECONDS 10

/*
 * The IP sockets are non-blocking, transparent, and of the inner namespace. Without IPv6 in the kernel its
 * two are not open. Descriptors 0 to 2 are /dev/null.
 */
enum {
	GATEWAY_FD_SUPERVISOR = 3,
	/* GATEWAY_SOCKET: a non-blocking listener. */
	GATEWAY_FD_CONTROL,
	/* The audit record, for appending. */
	GATEWAY_FD_AUDIT,
	/* REFUSED_FILE, for reading and appending. */
	GATEWAY_FD_REFUSED,
	/* The gateway's own binary, which it was executed through. */
	GATEWAY_FD_PROGRAM,
	/* Listeners for the task's TCP; getsockname on a connection gives its destination. Port 53 is DNS. */
	GATEWAY_FD_TCP4,
	GATEWAY_FD_TCP6,
	/* UDP port 53 at every address; replies must come from the address that was asked (IP_PKTINFO). */
	GATEWAY_FD_DNS4,
	GATEWAY_FD_DNS6,
	/* The file of hooks/logins/file.h. Not open unless the sandbox keeps its logins. */
	GATEWAY_FD_LOGINS,
	GATEWAY_FD_END,
};

#define DNS_PORT 53
