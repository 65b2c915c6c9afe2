/*
 * Holds a request whose secret has no value yet, or an old one, and asks `task` to run its command.
 *
 * Whatever a run brings, a value or a failure, stands for SECRET_COMMAND_PAUSE_SECONDS at least.
 */
#include "hooks/gateway/gates/awaited.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "base/number.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/gateway/followers.h"
#include "hooks/gateway/gateway.h"
#include "hooks/gateway/proxy/exchange.h"
#include "hooks/gateway/secrets/credentials.h"
#include "hooks/gateway/secrets/encodings.h"
#include "hooks/ipc/gateway_protocol.h"
#include "spec/oauth/account.h"

#define AGE_SECONDS_MAX 900
/* A JWT should not expire on its way. */
#define EXPIRY_MARGIN_SECONDS 30
#define STATUS_UNAUTHORIZED 401

struct source {
	struct topic topic;
	struct event *patience; /* pending while the command runs */
	char failure[ERROR_MAX]; /* of the last run, or empty */
	int64_t failed_at;
};

struct awaited {
	char *name;
	struct source *source;
	int64_t set_at, old_at; /* 0 before the first value */
	struct awaited *next;
};

/* A request that uses such a value. */
struct use {
	const struct exchange *exchange;
	int64_t passed_at;
	size_t count;
	struct awaited *secrets[];
};

static struct awaited *all;
static size_t count;

/* In milliseconds, SECONDS from now. A token ages while a laptop sleeps. */
static int64_t moment(int64_t seconds)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return (now.tv_sec + seconds) * 1000 + now.tv_nsec / 1000000;
}

static struct awaited *find(const char *name)
{
	struct awaited *secret = all;

	while (secret && !text_equal(secret->name, name))
		secret = secret->next;
	return secret;
}

static void end_run(struct source *source, const char *failure)
{
	snprintf(source->failure, sizeof(source->failure), "%s", failure);
	source->failed_at = moment(0);
	event_del(source->patience);
	exchanges_wake_held();
}

static void on_silence(int unused, short what, void *source)
{
	end_run(source, "`task` did not answer");
}

int awaited_add_command(const struct json *request, struct json *reply)
{
	const struct json *names = json_get(request, "names");
	struct source *source;

	if (!names || !names->first)
		return fail("the call needs the array \"names\"");
	json_for_each(name, names)
		if (!name->text || find(name->text) || count + names->count > gateway.policy.secrets.count)
			return fail("a name is no secret's, or has a command already");
	source = allocated(calloc(1, sizeof(*source)));
	source->topic.name = allocated(strdup(pool_printf("command %s", names->first->text)));
	source->patience = allocated(evtimer_new(gateway.events, on_silence, source));
	topic_add(&source->topic);
	json_for_each(name, names) {
		struct awaited *secret = allocated(malloc(sizeof(*secret)));

		*secret = (struct awaited){ allocated(strdup(name->text)), source, .next = all };
		all = secret;
		count++;
	}
	return 0;
}

int awaited_note_failure(const struct json *request, struct json *reply)
{
	const struct json *names = json_get(request, "names");
	struct awaited *secret = find(names && names->first ? names->first->text : NULL);

	if (!secret)
		return fail("the call needs the \"names\" of a command");
	end_run(secret->source, json_get_string(request, "error") ?: "no cause was given");
	return 0;
}

/* Seconds. A JWT says when it expires. */
static int64_t life_of(const char *value)
{
	const struct json *expiry =
		text_split(value, ".").count == 3 ? json_get(jwt_claims(value), "exp") : NULL;
	uint64_t expires;

	if (!expiry || !expiry->text ||
	    parse_unsigned(pool_copy(expiry->text, strcspn(expiry->text, ".")), INT64_MAX, &expires) < 0)
		return AGE_SECONDS_MAX;
	return MIN((int64_t)expires - time(NULL) - EXPIRY_MARGIN_SECONDS, AGE_SECONDS_MAX);
}

void awaited_note_value(const char *name, const char *value)
{
	struct awaited *secret = find(name);
	int64_t life;

	if (!secret)
		return;
	life = life_of(value);
	secret->set_at = moment(0);
	secret->old_at = moment(MAX(life, SECRET_COMMAND_PAUSE_SECONDS));
	end_run(secret->source, "");
}

static void ask_for_run(struct source *source)
{
	const struct timeval limit = { SECRET_COMMAND_PAUSE_SECONDS + SECRET_COMMAND_SECONDS +
		                       GATEWAY_CALL_SECONDS };
	struct json *event = json_add_object(NULL, NULL);

	json_add_string(event, "event", "wanted");
	topic_publish(&source->topic, event);
	gateway_await(source->patience, &limit);
}

static void await(struct exchange *exchange, const struct awaited *secret)
{
	struct source *source = secret->source;
	struct refusal refusal;

	if (*source->failure && source->failed_at > moment(-SECRET_COMMAND_PAUSE_SECONDS)) {
		refuse(&refusal, REFUSAL_UNREACHABLE,
		       "the command that gives %s its value failed on the host: %s. The user has its messages; it "
		       "can run again in %d seconds",
		       secret->name, source->failure, SECRET_COMMAND_PAUSE_SECONDS);
		exchange_refuse(exchange, &refusal);
	} else if (!evtimer_pending(source->patience, NULL)) {
		ask_for_run(source);
	}
}

static bool admit(struct exchange *exchange, void **state)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	struct use *use;

	if (!all || !exchange->admission.over_tls)
		return true;
	use = *state =
		*state ?: allocated(malloc(sizeof(*use) + gateway.policy.secrets.count * sizeof(void *)));
	*use = (struct use){ exchange, moment(0) };
	for (struct awaited *secret = all; secret; secret = secret->next) {
		if (!credentials_may_use(&exchange->request->head, &exchange->subject, secret->name))
			continue;
		if (secret->old_at <= use->passed_at) {
			await(exchange, secret);
			return false;
		}
		use->secrets[use->count++] = secret;
	}
	return true;
}

/* A refusal says nothing about a value that has been set since. */
static void release(void *state)
{
	struct use *use = state;

	for (size_t i = 0; use->exchange->status == STATUS_UNAUTHORIZED && i < use->count; i++) {
		struct awaited *secret = use->secrets[i];

		if (secret->set_at <= use->passed_at)
			secret->old_at = secret->set_at + SECRET_COMMAND_PAUSE_SECONDS * INT64_C(1000);
	}
	free(use);
}

const struct gate awaited_gate = { .admit = admit, .release = release };
