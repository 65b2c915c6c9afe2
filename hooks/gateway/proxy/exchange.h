/*
 * One request and its response, apart from any version of HTTP. The task's side and the server's side each
 * put in what they read and take out what they write. They never call each other: a change wakes the other's
 * connection. What is put in passes the rules here, so nothing that can be taken out is unjudged or
 * unredacted.
 */
#pragma once

#include <sys/queue.h>

#include "base/file.h"
#include "hooks/gateway/http/form.h"
#include "hooks/gateway/http/header_block.h"
#include "hooks/gateway/net/connection.h"
#include "hooks/gateway/proxy/gate.h"

/* One direction's body. Its sender pauses while .backlog bytes wait, or the stream's window is used up. */
struct body_stream {
	struct evbuffer *body;
	size_t backlog;
	struct inflater *inflater; /* or NULL. It holds bytes only while .body is full */
	struct header_block *trailers;
	bool ended;
	uint64_t size; /* so far */
};

struct exchange {
	struct connection *task, *server; /* NULL while that side has no part in it */
	struct route route; /* where the request is sent */
	struct route subject; /* the host that it is for, which differs if it is sent to a proxy */
	struct header_block *request;
	struct body_stream upload, download;
	int status; /* of the final response, once there is one */

	bool wants_websocket;
	bool switched; /* to WebSocket: the body streams carry the rest of both connections */
	bool task_hung_up; /* after a whole request */
	struct refusal refusal; /* with a status, it has taken the response's place */
	bool broken; /* the response stops short */
	uint32_t reset_code; /* of HTTP/2, if broken; 0 if the server gave none */

	bool is_held; /* judged, and not yet through the gates */
	LIST_ENTRY(exchange) held;
	struct passage passage;
	struct evbuffer *gathered; /* the start of the body, while it is held; or NULL */
	bool is_discarded;
	/* Set by a gate whose clients would not show plain text. Returns the body of the answer. */
	char *(*word_refusal)(const struct http_head *request, int status, const char *text,
	                      const char **ret_type);

	struct exchange *next_waiting;
	unsigned attempts, interim_responses;
	struct header_block *responses;
	struct admission admission;
	struct body_framing *framing;
	bool scans_form;
	struct form_scan form;
	struct open_event audit;
};

struct exchange *exchange_new(struct connection *task, const struct route *origin);
/* Whether there are so many exchanges that not even a 503 can be afforded for another. */
bool exchanges_overflow(void);
/* The exchange is freed when both have left. */
void exchange_leave_task(struct exchange *exchange);
void exchange_leave_server(struct exchange *exchange);

/* Takes over REQUEST, which will be recorded whatever becomes of it. */
void exchange_put_request(struct exchange *exchange, struct header_block *request);
/* Judges .request, and holds it. If it is refused, that is the response. */
void exchange_admit(struct exchange *exchange);
/* Takes a held request as far through the gates as it can go. Returns whether it is now to be sent. */
bool exchange_proceed(struct exchange *exchange);
/* Has every held request try again, soon. */
void exchanges_wake_held(void);
/*
 * For a gate: all of the body that has come, to read only; .upload.ended tells whether that is the whole. The
 * task can send more after each call, so the gate sets the limit. NULL if the request had to be refused.
 */
struct evbuffer *exchange_gather(struct exchange *exchange);
/* For a gate that will refuse the request once it has ended: the rest of the body is dropped, unpaid. */
void exchange_discard(struct exchange *exchange);

/* Counts SIZE bytes against the quota. If that is used up, refuses the request and returns false. */
bool exchange_pay(struct exchange *exchange, size_t size);

/* These take over the header block, and drain DATA. TRAILERS may be NULL. */
void exchange_put_response(struct exchange *exchange, struct header_block *response);
void exchange_put_body(struct exchange *exchange, struct body_stream *stream, struct evbuffer *data);
void exchange_put_end(struct exchange *exchange, struct body_stream *stream, struct header_block *trailers);

/* The next head, informational or final, or NULL. The caller frees it. */
struct header_block *exchange_take_response(struct exchange *exchange);
/* Tells the sender that bytes were removed from STREAM. */
void exchange_made_room(struct exchange *exchange, const struct body_stream *stream);

/* Answers in the place of a server that has not been asked. With a REFUSAL, that is what is recorded. */
void exchange_answer(struct exchange *exchange, int status, const char *type, struct bytes body,
                     const struct refusal *refusal);
/* Answers with the refusal's text, or breaks the response if that has begun. */
void exchange_refuse(struct exchange *exchange, const struct refusal *refusal);
void exchange_fail_response(struct exchange *exchange, const char *cause);
void exchange_break(struct exchange *exchange, uint32_t reset_code);

/* Whether it was refused or broken. */
bool exchange_has_failed(const struct exchange *exchange);
/* Whether the server's side should give up. */
bool exchange_is_abandoned(const struct exchange *exchange);
/* Whether all that was sent to a server could be sent to another. */
bool exchange_is_repeatable(const struct exchange *exchange);
bool exchange_response_has_body(const struct exchange *exchange);

/* The bytes that have been put in, and not taken out. */
size_t body_stream_waiting(const struct body_stream *stream);
bool body_stream_is_full(const struct body_stream *stream);
/* Nothing remains or will come, but for trailers. */
bool body_stream_is_drained(const struct body_stream *stream);
bool body_stream_is_empty(const struct body_stream *stream);
