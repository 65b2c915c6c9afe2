/* Commands that keep their call open, and are told each event of a topic as a line of JSON. */
#pragma once

#include "base/json.h"

struct follower;

struct topic {
	const char *name;
	/* Tells a new follower all that is still open. May be NULL. */
	void (*replay)(struct follower *follower);
	struct topic *next;
};

/* TOPIC must last. */
void topic_add(struct topic *topic);
/* EVENT has the member "event", and is smaller than GATEWAY_EVENT_SIZE_MAX. */
void topic_publish(const struct topic *topic, const struct json *event);
void follower_tell(struct follower *follower, const struct json *event);

/* The call "follow". Takes the connection, and leaves -1 in *FD, unless it fails. */
int follower_adopt(int *fd, const struct json *request);
