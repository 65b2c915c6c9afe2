/*
 * Keeps the open questions, and tells followers and the audit record of each.
 *
 * An answer is a change of policy, so nothing here allows anything: who waited is judged again. Questions,
 * their rate and those who wait are all limited, and what is over a limit is refused at once.
 */
#include "hooks/gateway/questions.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "base/clock.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/gateway/audit.h"
#include "hooks/gateway/followers.h"
#include "hooks/gateway/gateway.h"

#define QUESTIONS_MAX 32
#define QUESTION_SECONDS 60
/* After the first QUESTIONS_MAX. One that gets a yes is not counted. */
#define SECONDS_PER_QUESTION 6
/* Each answer is an entry of the policy, and each new policy is recorded whole. */
#define ANSWERS_MAX 500
#define WAITERS_MAX 256
#define SHOWN_LENGTH_MAX 300

struct open_question {
	uint64_t number;
	struct hostname name; /* may be empty */
	struct address address;
	struct target target; /* points at those two */
	char *destination, *method, *path; /* the last two may be NULL */
	time_t expires;
	struct event *deadline;
	LIST_HEAD(, question_wait) waiters;
	TAILQ_ENTRY(open_question) link;
};

static void replay(struct follower *follower);

static struct topic topic = { "questions", replay };
static TAILQ_HEAD(, open_question) questions = TAILQ_HEAD_INITIALIZER(questions);
static size_t question_count, answer_count, waiter_count;
/* When the questions so far would have been asked, at the steady rate. */
static time_t paid_until;

static const char *destination_of(const struct target *target)
{
	return verdict_needs(&(struct verdict){ .reason = VERDICT_ASK }, target);
}

/* Without an ANSWER, the question itself. */
static struct json *describe(const struct open_question *question, const char *answer)
{
	struct json *entry = audit_entry(answer ? "answer" : "question");
	const struct target *target = &question->target;

	json_add_unsigned(entry, "question", question->number);
	json_add_string(entry, "destination", question->destination);
	json_add_string(entry, "name", target->name);
	if (target->address)
		json_add_string(entry, "address", pool_strdup(address_format(target->address).text));
	json_add_unsigned(entry, "port", target->port);
	json_add_string(entry, "method", question->method);
	json_add_string(entry, "path", question->path);
	json_add_string(entry, "answer", answer);
	if (!answer)
		json_add_unsigned(entry, "seconds", MAX(question->expires - clock_seconds(), 0));
	return entry;
}

static void replay(struct follower *follower)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	struct open_question *question;

	TAILQ_FOREACH(question, &questions, link)
		follower_tell(follower, describe(question, NULL));
}

static void announce(const struct open_question *question, const char *answer)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	const struct json *entry = describe(question, answer);

	audit_write(entry);
	topic_publish(&topic, entry);
}

void questions_open(void)
{
	topic_add(&topic);
}

void questions_close(void)
{
	struct open_question *question;

	TAILQ_FOREACH(question, &questions, link)
		announce(question, "ended");
}

void question_leave(struct question_wait *wait)
{
	if (!wait->is_waiting)
		return;
	LIST_REMOVE(wait, link);
	wait->is_waiting = false;
	waiter_count--;
}

static void conclude(struct open_question *question, const char *answer, const struct refusal *refusal)
{
	struct question_wait *wait;

	announce(question, answer);
	TAILQ_REMOVE(&questions, question, link);
	question_count--;
	while ((wait = LIST_FIRST(&question->waiters))) {
		question_leave(wait);
		wait->done(wait->argument, refusal);
	}
	event_free(question->deadline);
	free(question->destination);
	free(question->method);
	free(question->path);
	free(question);
}

/* The usual refusal of TARGET, with what became of its question in place of the verdict. */
static bool refuse_unanswered(const struct target *target, const char *cause, struct refusal *ret)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	const char *needs = destination_of(target);

	judge(target, ret);
	snprintf(ret->text, sizeof(ret->text),
	         "%s is not allowed, and %s; try again later, or add \"%s\" to " POLICY_PREFIX "egress.allow",
	         needs, cause, needs);
	return false;
}

static void on_deadline(int unused, short what, void *argument)
{
	struct open_question *question = argument;
	struct refusal refusal;

	refuse_unanswered(&question->target, "nobody answered the question about it in time", &refusal);
	conclude(question, "timeout", &refusal);
}

/* Returns whether the policy has answered it. */
static bool settle(struct open_question *question, bool is_kept)
{
	struct refusal refusal;
	const struct verdict verdict = judge(&question->target, &refusal);

	if (verdict.reason == VERDICT_ASK)
		return false;
	answer_count++;
	if (verdict.allowed) {
		paid_until -= SECONDS_PER_QUESTION;
		judge_note_yes(&question->target);
		conclude(question, is_kept ? "always" : "yes", NULL);
	} else {
		snprintf(refusal.text, sizeof(refusal.text),
		         "%s was asked about, and the answer is no; do without it", question->destination);
		conclude(question, "no", &refusal);
	}
	return true;
}

/* Who waited may open new questions, so the walk begins anew after each answer. */
void questions_settle(bool is_kept)
{
	struct open_question *question = TAILQ_FIRST(&questions);

	while (question)
		question = settle(question, is_kept) ? TAILQ_FIRST(&questions) : TAILQ_NEXT(question, link);
}

static char *shown_part(const char *text)
{
	const char *printable = audit_printable(text);

	return allocated(strdup(pool_printf("%.*s%s", SHOWN_LENGTH_MAX, printable,
	                                    strlen(printable) > SHOWN_LENGTH_MAX ? "..." : "")));
}

static struct open_question *question_new(const struct target *target, const char *destination,
                                          const struct http_head *request)
{
	static uint64_t last_number;
	struct open_question *question = allocated(calloc(1, sizeof(*question)));

	question->number = ++last_number;
	question->destination = allocated(strdup(destination));
	question->target.port = target->port;
	if (target->name && hostname_parse(target->name, strlen(target->name), &question->name))
		question->target.name = question->name.text;
	if (target->address)
		question->target.address =
			memcpy(&question->address, target->address, sizeof(struct address));
	if (request) {
		question->method = shown_part(request->method);
		question->path = shown_part(pool_copy(request->path, strcspn(request->path, "?#")));
	}
	question->expires = clock_seconds() + QUESTION_SECONDS;
	question->deadline = allocated(evtimer_new(gateway.events, on_deadline, question));
	gateway_await(question->deadline, &(struct timeval){ QUESTION_SECONDS });
	TAILQ_INSERT_TAIL(&questions, question, link);
	question_count++;
	paid_until = MAX(paid_until, clock_seconds()) + SECONDS_PER_QUESTION;
	announce(question, NULL);
	return question;
}

static bool may_ask_another(void)
{
	return question_count < QUESTIONS_MAX && question_count + answer_count < ANSWERS_MAX &&
	       paid_until - clock_seconds() <= (time_t)(QUESTIONS_MAX - 1) * SECONDS_PER_QUESTION;
}

bool question_refuse_excess(const struct target *target, struct refusal *ret)
{
	audit_note_limit("questions", "the task asked for more than a person could answer");
	return refuse_unanswered(target, "the task has asked for too much", ret);
}

bool question_ask(const struct target *target, const struct http_head *request, struct question_wait *wait,
                  struct refusal *ret_refusal)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	const char *destination = destination_of(target);
	struct open_question *question;

	TAILQ_FOREACH(question, &questions, link)
		if (text_equal(question->destination, destination))
			break;
	if (!question && may_ask_another())
		question = question_new(target, destination, request);
	if (!question || waiter_count == WAITERS_MAX)
		return question_refuse_excess(target, ret_refusal);
	wait->is_waiting = true;
	waiter_count++;
	LIST_INSERT_HEAD(&question->waiters, wait, link);
	return true;
}
