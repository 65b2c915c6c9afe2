/*
 * Writes events to the commands that follow them.
 *
 * Nothing is queued here. A line that does not fit in the follower's socket is dropped and counted, so one
 * that has stopped reading neither blocks nor grows the gateway.
 */
#include "hooks/gateway/followers.h"

#include <inttypes.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/ipc/gateway_protocol.h"

#define FOLLOWERS_MAX 64

struct follower {
	const struct topic *topic; /* NULL in a free slot */
	int fd;
	uint64_t lost;
};

static struct follower followers[FOLLOWERS_MAX];
static struct topic *topics;

void topic_add(struct topic *topic)
{
	topic->next = topics;
	topics = topic;
}

/* A follower that has left, or has got half a line, is dropped. */
static bool send_line(struct follower *follower, const char *line)
{
	ssize_t count;

	if (!follower->topic)
		return false;
	count = send(follower->fd, line, strlen(line), MSG_DONTWAIT | MSG_NOSIGNAL);
	if (count == (ssize_t)strlen(line))
		return true;
	if (count >= 0 || errno != EAGAIN) {
		close(follower->fd);
		*follower = (struct follower){};
	}
	return false;
}

/* It shut down its writing side with its call, so only a write shows that it has left. */
static bool is_there(struct follower *follower)
{
	send_line(follower, "");
	return follower->topic;
}

void follower_tell(struct follower *follower, const struct json *event)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	const char *line = json_format(event, JSON_COMPACT);

	if (follower->lost &&
	    send_line(follower, pool_printf("{\"event\":\"lost\",\"count\":%" PRIu64 "}\n", follower->lost)))
		follower->lost = 0;
	if (follower->lost || strlen(line) > GATEWAY_EVENT_SIZE_MAX || !send_line(follower, line))
		follower->lost++;
}

void topic_publish(const struct topic *topic, const struct json *event)
{
	array_for_each(follower, followers)
		if (follower->topic == topic)
			follower_tell(follower, event);
}

int follower_adopt(int *fd, const struct json *request)
{
	const char *name = json_get_string(request, "topic") ?: "";
	const struct topic *topic = topics;

	while (topic && !text_equal(topic->name, name))
		topic = topic->next;
	if (!topic)
		return fail("the gateway has no topic \"%.100s\"", name);
	array_for_each(follower, followers) {
		if (is_there(follower))
			continue;
		*follower = (struct follower){ topic, take_fd(fd) };
		if (topic->replay)
			topic->replay(follower);
		send_line(follower, "{\"event\":\"current\"}\n");
		return 0;
	}
	return fail("%d commands follow this sandbox already; end some", FOLLOWERS_MAX);
}
