/* Keeps a connection to each followed gateway, and looks for new sandboxes a few times a second. */
#include "runtime/questions/following.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/timerfd.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/ipc/gateway_call.h"
#include "hooks/ipc/gateway_protocol.h"
#include "hooks/policy/policy_file.h"
#include "runtime/state/container.h"

#define SEARCH_INTERVAL \
	{ \
		.tv_nsec = 250000000 \
	}
#define cleanup_container __attribute__((cleanup(container_close)))

/* A sandbox stays listed for as long as its socket exists, so none is called twice. */
struct followed {
	char *id, *command, *workspace; /* the last two may be NULL */
	struct stat socket_file;
	int fd; /* -1 once it has ended, or if it cannot be followed */
	bool is_replaying, is_found;
	struct followed *next;
};

static char *copy_of(const char *text)
{
	return text ? allocated(strdup(text)) : NULL;
}

static void forget(struct followed **link)
{
	struct followed *sandbox = *link;

	*link = sandbox->next;
	close_fd(&sandbox->fd);
	free(sandbox->id);
	free(sandbox->command);
	free(sandbox->workspace);
	free(sandbox);
}

static int await_input(const struct following *following, int fd, struct followed *sandbox)
{
	if (epoll_ctl(following->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN, { sandbox } }) < 0)
		return fail_errno("wait for events");
	return 0;
}

static int follow(struct following *following, const struct container *container, const struct stat *file)
{
	struct followed *sandbox = allocated(malloc(sizeof(*sandbox)));

	*sandbox = (struct followed){
		.id = copy_of(container->id),
		.command = copy_of(container->hooks.task.command),
		.workspace = copy_of(container->hooks.task.workspace),
		.socket_file = *file,
		.fd = gateway_follow(container->directory, following->topic),
		.is_found = true,
		.next = following->sandboxes,
	};
	following->sandboxes = sandbox;
	if (sandbox->fd < 0 || await_input(following, sandbox->fd, sandbox) < 0) {
		close_fd(&sandbox->fd);
		return -1;
	}
	sandbox->is_replaying = true;
	following->replaying++;
	return 0;
}

/* An id and an inode can both be used again. */
static struct followed *find(const struct following *following, const char *id, const struct stat *file)
{
	struct followed *sandbox;

	for (sandbox = following->sandboxes; sandbox; sandbox = sandbox->next)
		if (text_equal(sandbox->id, id) &&
		    !memcmp(&sandbox->socket_file.st_mtim, &file->st_mtim, sizeof(file->st_mtim)))
			break;
	return sandbox;
}

/* A container that has joined a sandbox has a link in the socket's place. */
static void consider(struct following *following, const char *id)
{
	const char *path = pool_printf("%s/%s/" GATEWAY_SOCKET, following->globals->root, id);
	cleanup_container struct container container = { .directory = -1, .pidfd = -1 };
	struct followed *known;
	struct stat file;

	if (lstat(path, &file) < 0 || !S_ISSOCK(file.st_mode))
		return;
	if ((known = find(following, id, &file)))
		known->is_found = true;
	else if (container_open(following->globals, id, CONTAINER_READ, &container) == 0 &&
	         container.complete && container_status(&container) != STATUS_STOPPED &&
	         follow(following, &container, &file) < 0 && container_status(&container) != STATUS_STOPPED)
		log_warning("sandbox %s: %s", id, error_text());
}

static int search(struct following *following)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	strings ids;

	if (container_ids(following->globals, &ids) < 0)
		return -1;
	strings_for_each(id, &ids)
		consider(following, id);
	for (struct followed **link = &following->sandboxes; *link;) {
		if ((*link)->is_found || (*link)->fd >= 0) {
			(*link)->is_found = false;
			link = &(*link)->next;
		} else {
			forget(link);
		}
	}
	return 0;
}

static int follow_all(struct following *following)
{
	following->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (following->timer < 0 ||
	    timerfd_settime(following->timer, 0, &(struct itimerspec){ SEARCH_INTERVAL, SEARCH_INTERVAL },
	                    NULL) < 0)
		return fail_errno("set a timer");
	return await_input(following, following->timer, NULL) < 0 ? -1 : search(following);
}

static int follow_one(struct following *following, const char *id)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	cleanup_container struct container container = { .directory = -1, .pidfd = -1 };

	if (container_open(following->globals, id, CONTAINER_READ, &container) < 0)
		return -1;
	if (container_status(&container) == STATUS_STOPPED)
		return fail("container not running");
	if (!state_may_have(container.directory, GATEWAY_SOCKET))
		return fail("container %s has no sandbox; create it with an " POLICY_PREFIX "* annotation",
		            id);
	return follow(following, &container, &(struct stat){});
}

int following_open(const struct globals *globals, const char *id, const char *topic, struct following *ret)
{
	*ret = (struct following){ epoll_create1(EPOLL_CLOEXEC), .globals = globals, .topic = topic,
		                   .timer = -1 };
	if (ret->fd < 0)
		return fail_errno("wait for events");
	if ((id ? follow_one(ret, id) : follow_all(ret)) == 0)
		return 0;
	following_close(ret);
	return -1;
}

static void end_replay(struct following *following, struct followed *sandbox)
{
	following->replaying -= sandbox->is_replaying;
	sandbox->is_replaying = false;
}

static struct json *end(struct following *following, struct followed *sandbox)
{
	struct json *event = json_add_object(NULL, NULL);

	/* A child of the caller's may still have the socket open. */
	epoll_ctl(following->fd, EPOLL_CTL_DEL, sandbox->fd, NULL);
	close_fd(&sandbox->fd);
	end_replay(following, sandbox);
	following->is_over = following->timer < 0;
	json_add_string(event, "time", timestamp_now());
	json_add_string(event, "event", "ended");
	return event;
}

static void set_string(struct json *event, const char *key, const char *value)
{
	json_remove(event, key);
	json_add_string(event, key, value ? pool_strdup(value) : NULL);
}

static int take_event(struct following *following, struct followed *sandbox, struct json **ret)
{
	int result = gateway_next_event(sandbox->fd, ret);

	if (result == 0)
		return 0;
	if (result < 0)
		*ret = end(following, sandbox);
	else if (text_equal(json_get_string(*ret, "event"), "current"))
		end_replay(following, sandbox);
	set_string(*ret, "id", sandbox->id);
	set_string(*ret, "command", sandbox->command);
	set_string(*ret, "workspace", sandbox->workspace);
	return 1;
}

int following_next(struct following *following, struct json **ret_event)
{
	struct epoll_event ready;
	uint64_t ticks;

	/* The kernel gives each ready socket its turn, so a busy sandbox holds up no other. */
	while (epoll_wait(following->fd, &ready, 1, 0) == 1) {
		if (ready.data.ptr)
			return take_event(following, ready.data.ptr, ret_event);
		if (read(following->timer, &ticks, sizeof(ticks)) > 0 && search(following) < 0)
			return -1;
	}
	return 0;
}

void following_close(struct following *following)
{
	while (following->sandboxes)
		forget(&following->sandboxes);
	close_fd(&following->timer);
	close_fd(&following->fd);
}
