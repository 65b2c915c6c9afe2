/* A sandbox's policy as data. keys.c lists its keys, and settings.h fills it in. */
#pragma once

#include "base/decode.h"
#include "spec/net/destination.h"
#include "spec/policy/binding.h"
#include "spec/policy/git/rule.h"
#include "spec/policy/http_rule.h"
#include "spec/policy/oauth.h"

#define POLICY_PREFIX "io.agent-runc."
/* A setting that no annotation can make: the egress.allow of the ceiling that the policy is under. */
#define POLICY_CEILING_KEY "ceiling.egress.allow"
/* Likewise its egress.git, which holds on the hosts for which the policy has no entry of its own. */
#define POLICY_GIT_CEILING_KEY "ceiling.egress.git"
#define LIST_SEPARATORS ",; \t\r\n\f\v"

/* Clients connect to OUTER, and the task listens on INNER. */
struct port_mapping {
	uint16_t outer, inner;
};

typedef VECTOR(struct port_mapping) port_list;

/* Zero is no limit. */
struct limits {
	uint64_t time_ms, memory, millicpus, pids, tmpfs;
	struct optional_unsigned grace_ms; /* here zero is none */
};

struct ephemeral {
	bool root;
	strings paths;
	uint64_t size; /* 0 for the default */
};

struct protect {
	bool on;
	strings paths, except;
};

struct policy {
	/* Keys without the prefix, and their values with presets expanded. The rest is derived from these. */
	pairs settings;

	struct destinations allow, deny, ask;
	bool has_ceiling;
	struct destinations ceiling; /* POLICY_CEILING_KEY */
	bindings secrets;
	struct oauth oauth;
	http_rules http_rules;
	struct git_rules git, git_ceiling;
	struct destinations ruled; /* the hosts of those three, which nothing may reach unjudged */
	strings inspect;
	struct destinations inspected; /* the hosts of egress.inspect, secrets and .ruled together */
	struct optional_unsigned max_upload;
	port_list ingress_ports;
	bool real_addresses; /* dns.addresses */
	bool nested;
	bool gvisor; /* isolation */
	struct limits limits;
	struct ephemeral ephemeral;
	struct protect protect;
	strings scrub_env, scrub_paths, scrub_keep;
};
