/* Passes one request and its response between the two sides, through the rules and the quota. */
#include "hooks/gateway/proxy/exchange.h"

#include "base/number.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/gateway/budget.h"
#include "hooks/gateway/http/buffer.h"
#include "hooks/gateway/http/inflater.h"
#include "hooks/gateway/proxy/request.h"
#include "hooks/gateway/quota.h"
#include "hooks/gateway/secrets/body_framing.h"

#define EXCHANGES_MAX 2048
#define INTERIM_RESPONSES_MAX 64
#define ATTEMPTS_MAX 3

#define GATHERED_MAX (32 << 20)

static size_t exchange_count, gathered_size;
static LIST_HEAD(, exchange) held;

struct exchange *exchange_new(struct connection *task, const struct route *origin)
{
	struct exchange *exchange = allocated(malloc(sizeof(*exchange)));

	*exchange = (struct exchange){
		.task = task,
		.route = *origin,
		.subject = *origin,
		.upload = { allocated(evbuffer_new()), task->backlog },
		.download = { allocated(evbuffer_new()), task->backlog },
		.admission.over_tls = task->tls,
	};
	exchange_count++;
	return exchange;
}

bool exchanges_overflow(void)
{
	return exchange_count >= 2 * (size_t)EXCHANGES_MAX || budget_is_spent();
}

static void end_hold(struct exchange *exchange)
{
	if (!exchange->is_held)
		return;
	exchange->is_held = false;
	open_event_set_undecided(&exchange->audit, false);
	LIST_REMOVE(exchange, held);
	if (!exchange->gathered)
		return;
	gathered_size -= evbuffer_get_length(exchange->gathered);
	evbuffer_prepend_buffer(exchange->upload.body, exchange->gathered);
	evbuffer_free(exchange->gathered);
	exchange->gathered = NULL;
}

/* Every exchange ends here, whether finished, refused or broken. One that was malformed has no request. */
static void conclude(struct exchange *exchange)
{
	end_hold(exchange);
	open_event_end(&exchange->audit);
	passage_release(&exchange->passage);
	while (exchange->responses)
		free(exchange_take_response(exchange));
	free(exchange->request);
	free(exchange->upload.trailers);
	free(exchange->download.trailers);
	evbuffer_free(exchange->upload.body);
	evbuffer_free(exchange->download.body);
	inflater_free(exchange->download.inflater);
	body_framing_free(exchange->framing);
	admission_release(&exchange->admission);
	free(exchange);
	exchange_count--;
}

void exchange_leave_task(struct exchange *exchange)
{
	exchange->task = NULL;
	if (exchange->server)
		connection_wake(exchange->server);
	else
		conclude(exchange);
}

void exchange_leave_server(struct exchange *exchange)
{
	exchange->server = NULL;
	evbuffer_drain(exchange->upload.body, SIZE_MAX);
	if (exchange->task)
		connection_wake(exchange->task);
	else
		conclude(exchange);
}

void exchange_put_request(struct exchange *exchange, struct header_block *request)
{
	exchange->request = request;
	exchange->audit.event =
		(struct audit_event){ "request", &exchange->subject, .refusal = &exchange->refusal,
		                      .method = request->head.method ?: "",
		                      .target = request->head.path ?: "" };
	open_event_begin(&exchange->audit);
}

bool exchange_pay(struct exchange *exchange, size_t size)
{
	struct refusal refusal;

	if (!quota_spend(size, &refusal)) {
		exchange_refuse(exchange, &refusal);
		return false;
	}
	exchange->audit.event.traffic.sent += size;
	return true;
}

/* A body that is known not to fit is not begun. */
static bool quota_covers_body(const struct http_head *head, struct refusal *ret_refusal)
{
	const char *text;
	uint64_t length;

	return !http_fields_find(&head->fields, "Content-Length", &text) ||
	       parse_unsigned(text, UINT64_MAX, &length) < 0 || quota_covers(length, ret_refusal);
}

static bool pay_for_head(struct exchange *exchange)
{
	const struct http_head *head = &exchange->request->head;

	return exchange_pay(exchange, strlen(head->method) + strlen(head->path) + strlen(head->authority) +
	                                      strlen("  HTTP/1.1\r\nHost: \r\n") +
	                                      http_fields_size(&head->fields));
}

void exchange_admit(struct exchange *exchange)
{
	struct header_block *request = exchange->request;
	struct refusal refusal;

	passage_arrive(&exchange->passage, exchange);
	http_fields_remove_hop_by_hop(&request->head.fields, true);
	if (exchange_count > EXCHANGES_MAX) {
		refuse(&refusal, REFUSAL_BUSY, "%d requests are running already; wait for some",
		       EXCHANGES_MAX);
		audit_note_limit("requests", refusal.text);
	} else if (budget_admits(&refusal) &&
	           request_admit(&request->head, &exchange->subject, &exchange->admission, &refusal) &&
	           quota_covers_body(&request->head, &refusal)) {
		exchange->scans_form = exchange->admission.rule && request_has_form(&request->head);
		exchange->is_held = true;
		open_event_set_undecided(&exchange->audit, true);
		LIST_INSERT_HEAD(&held, exchange, held);
		return;
	}
	exchange_refuse(exchange, &refusal);
}

bool exchange_proceed(struct exchange *exchange)
{
	struct http_head *head = &exchange->request->head;
	struct refusal refusal;

	if (!passage_admit(&exchange->passage, exchange))
		return false;
	end_hold(exchange);
	if (!request_prepare(head, &exchange->subject, &exchange->admission, &refusal)) {
		exchange_refuse(exchange, &refusal);
		return false;
	}
	if (!exchange->admission.goes_to_proxy)
		exchange->route = exchange->subject;
	exchange->audit.event.rule = exchange->admission.rule ?: rule_allowing(&exchange->subject);
	exchange->audit.event.secret = exchange->admission.secret_used;
	exchange->wants_websocket = http_fields_find(&head->fields, "Upgrade", NULL);
	passage_finish(&exchange->passage, exchange);
	passage_rewrite(&exchange->passage, exchange, exchange->upload.body, exchange->upload.ended);
	return !exchange_has_failed(exchange) && pay_for_head(exchange);
}

void exchanges_wake_held(void)
{
	struct exchange *exchange;

	LIST_FOREACH(exchange, &held, held)
		connection_wake(exchange->task);
}

bool exchange_has_failed(const struct exchange *exchange)
{
	return exchange->refusal.status || exchange->broken;
}

static void queue_response(struct exchange *exchange, struct header_block *response)
{
	struct header_block **end = &exchange->responses;

	while (*end)
		end = &(*end)->next;
	*end = response;
	if (response->head.status >= STATUS_OK || exchange->switched)
		exchange->audit.event.status = exchange->status = response->head.status;
	connection_wake(exchange->task);
}

/* No server will tell a client that waits for it to send the body. */
static void invite_body(struct exchange *exchange)
{
	struct http_fields *fields = &exchange->request->head.fields;
	struct header_block *response;

	if (!http_fields_find(fields, "Expect", NULL))
		return;
	response = header_block_new();
	response->head.status = STATUS_CONTINUE;
	response->head.reason = "Continue";
	queue_response(exchange, response);
}

struct evbuffer *exchange_gather(struct exchange *exchange)
{
	size_t size = evbuffer_get_length(exchange->upload.body);
	struct refusal refusal;

	if (gathered_size + size > GATHERED_MAX) {
		refuse(&refusal, REFUSAL_BUSY,
		       "%d MiB of requests wait to be judged already; send fewer at once",
		       GATHERED_MAX >> 20);
		audit_note_limit("held", refusal.text);
		exchange_refuse(exchange, &refusal);
		return NULL;
	}
	if (!exchange->gathered) {
		exchange->gathered = allocated(evbuffer_new());
		invite_body(exchange);
	}
	gathered_size += size;
	buffer_move(exchange->gathered, exchange->upload.body);
	if (size)
		exchange_made_room(exchange, &exchange->upload);
	return exchange->gathered;
}

void exchange_discard(struct exchange *exchange)
{
	exchange->is_discarded = true;
}

static void admit_response(struct exchange *exchange, struct http_head *head)
{
	struct refusal refusal;

	if (head->status == STATUS_SWITCHING && !(exchange->wants_websocket && exchange->upload.ended))
		exchange_break(exchange, 0);
	else if (head->status < STATUS_CONTINUE)
		exchange_fail_response(exchange, "its status is below 100");
	else if (head->status < STATUS_OK && ++exchange->interim_responses > INTERIM_RESPONSES_MAX)
		exchange_fail_response(exchange, "too many informational responses");
	else if (!response_admit(head, &exchange->admission, &refusal))
		exchange_refuse(exchange, &refusal);
}

void exchange_put_response(struct exchange *exchange, struct header_block *response)
{
	struct http_head *head = &response->head;

	if (!exchange_has_failed(exchange))
		admit_response(exchange, head);
	if (exchange_has_failed(exchange)) {
		free(response);
		return;
	}
	exchange->audit.event.traffic.received += http_fields_size(&head->fields);
	exchange->switched = head->status == STATUS_SWITCHING;
	if (exchange->switched)
		exchange->upload.ended = false;
	http_fields_remove_hop_by_hop(&head->fields, exchange->switched);
	if (head->status < STATUS_OK || head->status == STATUS_NO_CONTENT)
		http_fields_remove(&head->fields, "Content-Length");
	queue_response(exchange, response);
	if (exchange->status && exchange->admission.redactor) {
		if (exchange_response_has_body(exchange))
			body_framing_drop_length(head, exchange->admission.redactor);
		exchange->framing = body_framing_new(head, exchange->admission.redactor);
	}
	if (exchange->admission.is_compressed)
		exchange->download.inflater = inflater_new();
}

struct header_block *exchange_take_response(struct exchange *exchange)
{
	struct header_block *response = exchange->responses;

	if (response)
		exchange->responses = response->next;
	return response;
}

void exchange_break(struct exchange *exchange, uint32_t reset_code)
{
	if (exchange_has_failed(exchange))
		return;
	end_hold(exchange);
	exchange->broken = true;
	exchange->reset_code = reset_code;
	connection_wake(exchange->task);
	connection_wake(exchange->server);
}

void exchange_answer(struct exchange *exchange, int status, const char *type, struct bytes body,
                     const struct refusal *refusal)
{
	static const struct constant reasons[] = {
		{ "OK", STATUS_OK },
		{ "Bad Request", REFUSAL_MALFORMED },
		{ "Unauthorized", REFUSAL_UNAUTHORIZED },
		{ "Forbidden", REFUSAL_FORBIDDEN },
		{ "Request Timeout", REFUSAL_TOO_SLOW },
		{ "Content Too Large", REFUSAL_BODY_TOO_LARGE },
		{ "Misdirected Request", REFUSAL_MISDIRECTED },
		{ "Request Header Fields Too Large", REFUSAL_TOO_LARGE },
		{ "Bad Gateway", REFUSAL_UNREACHABLE },
		{ "Service Unavailable", REFUSAL_BUSY },
		{},
	};
	cleanup_pool struct pool_block *scope = pool_mark();
	struct header_block *response = header_block_new();
	struct http_fields *fields = &response->head.fields;
	struct admission *admission = &exchange->admission;

	end_hold(exchange);
	if (!exchange->server)
		evbuffer_drain(exchange->upload.body, SIZE_MAX);
	if (refusal)
		exchange->refusal = *refusal;
	response->head.status = status;
	response->head.reason = constant_name(reasons, status);
	fields->items[fields->count++] =
		(struct http_field){ "Content-Type", admission_keep(admission, type) };
	fields->items[fields->count++] =
		(struct http_field){ "Content-Length",
		                     admission_keep(admission, pool_printf("%zu", body.size)) };
	queue_response(exchange, response);
	if (exchange_response_has_body(exchange))
		evbuffer_add(exchange->download.body, body.data, body.size);
	exchange->download.ended = true;
}

void exchange_refuse(struct exchange *exchange, const struct refusal *refusal)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	char *text = pool_printf("agent-runc: %s\n", refusal->text);
	const char *type = "text/plain";

	if (exchange->status || exchange_has_failed(exchange)) {
		exchange_break(exchange, 0);
		return;
	}
	if (!exchange->attempts)
		exchange->audit.event.secret = NULL;
	if (exchange->word_refusal)
		text = exchange->word_refusal(&exchange->request->head, refusal->status, text_trim(text),
		                              &type);
	exchange_answer(exchange, refusal->status, type, (struct bytes){ text, strlen(text) }, refusal);
	connection_wake(exchange->server);
}

void exchange_fail_response(struct exchange *exchange, const char *cause)
{
	struct refusal refusal;

	refuse(&refusal, REFUSAL_UNREACHABLE, "no valid response from %s: %s", exchange->route.name.text,
	       cause);
	exchange_refuse(exchange, &refusal);
}

bool exchange_is_abandoned(const struct exchange *exchange)
{
	return exchange_has_failed(exchange) ||
	       (!exchange->task && !(exchange->upload.ended && exchange->download.ended));
}

bool exchange_is_repeatable(const struct exchange *exchange)
{
	return !exchange_is_abandoned(exchange) && !exchange->status && exchange->attempts < ATTEMPTS_MAX &&
	       exchange->upload.size == evbuffer_get_length(exchange->upload.body);
}

bool exchange_response_has_body(const struct exchange *exchange)
{
	return exchange->status != STATUS_NO_CONTENT && exchange->status != STATUS_NOT_MODIFIED &&
	       !(exchange->request && text_equal(exchange->request->head.method, "HEAD"));
}
