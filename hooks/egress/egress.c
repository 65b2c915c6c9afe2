/* Starts a sandbox's supervisor and ends it. docs/internals/network.md has the whole picture. */
#include "hooks/egress/egress.h"

#include <poll.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/pidfd.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/egress/start.h"
#include "hooks/egress/supervisor_config.h"
#include "hooks/egress/witnesses.h"
#include "hooks/ipc/gateway_call.h"
#include "hooks/ipc/gateway_protocol.h"
#include "hooks/ipc/helper.h"
#include "hooks/ipc/netns_index.h"
#include "hooks/ipc/refused_file.h"
#include "hooks/ipc/supervisor_call.h"
#include "hooks/ipc/supervisor_protocol.h"
#include "hooks/limits/limits.h"
#include "hooks/logins/file.h"

/* The supervisor exits as soon as init does; this is for one that is stopped or stuck. */
#define EXIT_GRACE_MS 1000

/* The conversation of `create` with the supervisor. */
struct supervisor_link {
	const char *supervisor_program, *gateway_program;
	int socket;
	bool awaits_setup; /* the reply to SUPERVISOR_SETUP is still to be read */
};

static int find_programs(struct hook_context *context)
{
	struct supervisor_link *link = context->creation->supervisor = pool_new(struct supervisor_link);

	link->socket = -1;
	if (!(link->supervisor_program = helper_find(context->program, "agent-runc-supervisor")) ||
	    !(link->gateway_program = helper_find(context->program, "agent-runc-gateway")))
		return -1;
	return 0;
}

static int make_network(struct hook_context *context)
{
	struct supervisor_link *link = context->creation->supervisor;
	cleanup_close int document = -1, user = -1, network = -1;
	struct message request = { SUPERVISOR_SETUP, .fd_count = SETUP_FD_COUNT }, reply;

	if ((document = describe_setup(context, link->gateway_program)) < 0 ||
	    (user = hook_open_namespace(context, "user")) < 0 ||
	    (network = hook_open_namespace(context, "net")) < 0)
		return -1;
	request.fds[SETUP_FD_DOCUMENT] = document;
	request.fds[SETUP_FD_USER] = user;
	request.fds[SETUP_FD_NETWORK] = network;
	/* Init mounts its root while the supervisor works, unless the next hooks must call the gateway. */
	if (is_born_inside(context) && !context->policy->inspected.all.count) {
		link->awaits_setup = true;
		return supervisor_tell(link->socket, &request) < 0 ? -1 : netns_index_add(context, network);
	}
	if (supervisor_ask(link->socket, &request, &reply) < 0)
		return -1;
	if (reply.fd_count != 1)
		return fail("the supervisor sent no network namespace");
	context->launch->network_fd = reply.fds[0];
	return netns_index_add(context, context->launch->network_fd);
}

static int join_network(const struct hook_context *context)
{
	struct supervisor_link *link = context->creation->supervisor;
	cleanup_close int directory = joined_sandbox_open(context);
	cleanup_close int leader = -1, inner = -1, actual = -1;

	if (directory < 0)
		return -1;
	if (supervisor_fetch_inner(directory, context->creation->joined_id, &inner) < 0 ||
	    (leader = helper_open(directory, SUPERVISOR_PID_FILE)) < 0 ||
	    (actual = hook_open_namespace(context, "net")) < 0)
		return -1;
	/* The path was looked up once for the policy, and once more for init. */
	if (fd_same_file(inner, actual) <= 0)
		return fail("the network namespace changed while the container was being created");
	if (symlinkat(pool_printf("../%s/" GATEWAY_SOCKET, context->creation->joined_id), context->state_fd,
	              GATEWAY_SOCKET) < 0)
		return fail_errno("link to " GATEWAY_SOCKET);
	if (egress_resume_start(context, directory) < 0)
		return -1;
	return supervisor_ask(link->socket,
	                      &(struct message){ SUPERVISOR_FOLLOW, .fd_count = 1, .fds = { leader } }, NULL);
}

/* Readable by every user of the container, whatever our umask. */
static int create_refused_file(const struct hook_context *context)
{
	cleanup_close int fd = openat(context->state_fd, REFUSED_FILE,
	                              O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	return fd < 0 || fchmod(fd, 0644) < 0 ? fail_errno("create the list of refusals") : take_fd(&fd);
}

static int spawn_supervisor(const struct hook_context *context, int refused)
{
	struct supervisor_link *link = context->creation->supervisor;
	/* Opened anew, since a copy of ours would hold our lock on the container. */
	cleanup_close int directory = openat(context->state_fd, ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	cleanup_close int supervisor_config = describe_supervisor_config(context), theirs = -1, pidfd = -1;
	cleanup_close int termination_log = witness_termination_log(context),
			  output = witness_output(context);
	int pair[2];

	if (directory < 0)
		return fail_errno("open the state directory");
	if (supervisor_config < 0 || message_pair(pair) < 0)
		return -1;
	link->socket = pair[0];
	theirs = pair[1];

	const int fds[] = { theirs,  context->pidfd,  directory, context->audit_fd, supervisor_config,
		            refused, termination_log, output };

	pidfd = helper_start(link->supervisor_program, NULL, fds, ARRAY_SIZE(fds), context->state_fd,
	                     SUPERVISOR_PID_FILE);
	return pidfd < 0 ? -1 : 0;
}

static int attach(struct hook_context *context)
{
	cleanup_close int refused = -1;

	if (context->logins && context->policy->oauth.endpoints.count &&
	    logins_file_assign(context->state_fd, context->logins) < 0)
		return -1;
	if ((!context->creation->joined_id && (refused = create_refused_file(context)) < 0) ||
	    spawn_supervisor(context, refused) < 0)
		return -1;
	if (!context->creation->joined_id)
		return make_network(context);
	return join_network(context) < 0 ? fail_within("join the network of %s", context->creation->joined_id)
	                                 : 0;
}

static int charge_gateway(struct hook_context *context)
{
	cleanup_close int pidfd =
		helper_open_with_pid(context->state_fd, GATEWAY_PID_FILE, &context->charged_helper);

	return pidfd < 0 ? fail_within("find the gateway") : 0;
}

static int confirm(struct hook_context *context)
{
	struct supervisor_link *link = context->creation->supervisor;
	cleanup_close int socket = take_fd(&link->socket);

	if (context->creation->joined_id)
		return 0;
	if (supervisor_tell(socket, &(struct message){ SUPERVISOR_CREATED }) < 0 ||
	    (link->awaits_setup && supervisor_hear(socket, NULL) < 0) || supervisor_hear(socket, NULL) < 0)
		return -1;
	return is_gateway_charged(context) ? charge_gateway(context) : 0;
}

static int follow_update(struct hook_context *context)
{
	struct json *call = json_add_object(NULL, NULL), *reply;

	if (context->charged_helper || has_joined(context) || !limits_cpu_or_memory(context->update))
		return 0;
	/* The gateway may not run yet. Any call starts it, whatever the answer. */
	gateway_call(context->state_fd, call, &reply);
	return charge_gateway(context);
}

static int enter(struct hook_context *context)
{
	return supervisor_fetch_inner(context->state_fd, context->id, &context->launch->network_fd);
}

/* NULL outside `create`, and before its plan. */
static struct supervisor_link *link_of(const struct hook_context *context)
{
	return context->creation ? context->creation->supervisor : NULL;
}

/* A supervisor that gives up during `create` says why, but a call to its gateway may be the first to fail. */
static bool supervisor_has_failed(const struct supervisor_link *link)
{
	if (!link || link->socket < 0 || link->awaits_setup)
		return false;
	return poll(&(struct pollfd){ link->socket, POLLIN }, 1, 0) > 0 &&
	       supervisor_hear(link->socket, NULL) < 0 && error_code() != EPIPE;
}

static int read_end_reason(struct hook_context *context)
{
	struct bytes reason;

	if (supervisor_has_failed(link_of(context)))
		context->ending.reason = pool_strdup(error_text());
	else if (file_read(context->state_fd, END_REASON_FILE, ERROR_MAX, &reason) == 0)
		context->ending.reason = text_trim(reason.data);
	return 0;
}

static int end_helpers(const struct hook_context *context)
{
	int refresh_ms;

	if (link_of(context))
		close_fd(&link_of(context)->socket);
	if (faccessat(context->state_fd, SUPERVISOR_PID_FILE, F_OK, AT_EACCESS) < 0)
		return 0;
	refresh_ms = logins_exit_grace_ms(context->state_fd);
	if (helper_end(context->state_fd, SUPERVISOR_PID_FILE, EXIT_GRACE_MS + refresh_ms) < 0)
		return -1;
	return helper_end(context->state_fd, GATEWAY_PID_FILE, refresh_ms);
}

/* Removing the cgroups would kill a gateway that is in them. Any other ends meanwhile. */
static int await_charged_gateway(struct hook_context *context)
{
	return context->charged_helper ? end_helpers(context) : 0;
}

static int clean_up(struct hook_context *context)
{
	return end_helpers(context) < 0 ? -1 : netns_index_remove(context);
}

const struct builtin_hook egress_hook = {
	.at = {
		[AT_PLAN] = find_programs,
		[AT_SPAWNED] = attach,
		[AT_CREATED] = confirm,
		[AT_START] = egress_start,
		[AT_EXEC] = enter,
		[AT_UPDATE] = follow_update,
		[AT_EXIT_REASON] = read_end_reason,
		[AT_STOPPED] = await_charged_gateway,
		[AT_DELETE] = clean_up,
	},
};
