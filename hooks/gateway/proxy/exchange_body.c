/* Passes the bodies and trailers of an exchange: uploads through the quota, downloads through redaction. */

#include "base/pool.h"
#include "hooks/gateway/http/buffer.h"
#include "hooks/gateway/http/inflater.h"
#include "hooks/gateway/proxy/exchange.h"
#include "hooks/gateway/proxy/request.h"
#include "hooks/gateway/secrets/body_framing.h"

static struct connection *receiver_of(const struct exchange *exchange, const struct body_stream *stream)
{
	return stream == &exchange->upload ? exchange->server : exchange->task;
}

static void redact_body(struct exchange *exchange, struct evbuffer *data)
{
	static struct evbuffer *redacted;

	redacted = redacted ?: allocated(evbuffer_new());
	if (!body_framing_feed(exchange->framing, data, redacted))
		exchange_break(exchange, 0);
	buffer_move(exchange->download.body, redacted);
}

/*
 * Decodes only as much as the task has room for, however far the data would inflate. So the server may end,
 * and leave, before the last of it is decoded.
 */
static void inflate_body(struct exchange *exchange)
{
	static struct evbuffer *piece;
	struct body_stream *download = &exchange->download;
	int size = 1;

	piece = piece ?: allocated(evbuffer_new());
	while (!exchange->broken && !body_stream_is_full(download) &&
	       (size = inflater_take(download->inflater, piece)) > 0)
		redact_body(exchange, piece);
	if (size < 0 || (size == 0 && download->ended && !inflater_is_whole(download->inflater)))
		exchange_break(exchange, 0);
	if (exchange->broken)
		download->ended = false;
	else if (size == 0 && download->ended)
		body_framing_end(exchange->framing, download->body);
	connection_wake(exchange->task);
}

static void put_compressed(struct exchange *exchange, struct evbuffer *data)
{
	inflater_put(exchange->download.inflater, data);
	inflate_body(exchange);
}

/* The server never gets the field's value, nor the end of the request. */
static bool admit_upload(struct exchange *exchange, struct evbuffer *data)
{
	struct refusal refusal;

	if (exchange->is_discarded)
		return false;
	if (!exchange->scans_form || !form_overrides_method(&exchange->form, data))
		return exchange_pay(exchange, evbuffer_get_length(data));
	refuse(&refusal, REFUSAL_FORBIDDEN,
	       "_method in the form would get around the rules for %s; leave it out",
	       exchange->subject.name.text);
	exchange_refuse(exchange, &refusal);
	return false;
}

/* The gates have their turn at what came earlier when the hold ends. */
static void put_upload(struct exchange *exchange, struct evbuffer *data, bool is_last)
{
	if (!exchange->is_held)
		passage_rewrite(&exchange->passage, exchange, data, is_last);
	if (exchange_has_failed(exchange))
		evbuffer_drain(data, SIZE_MAX);
	buffer_move(exchange->upload.body, data);
}

static void end_upload(struct exchange *exchange)
{
	static struct evbuffer *nothing;

	nothing = nothing ?: allocated(evbuffer_new());
	if (exchange->server && !exchange_has_failed(exchange))
		put_upload(exchange, nothing, true);
}

void exchange_put_body(struct exchange *exchange, struct body_stream *stream, struct evbuffer *data)
{
	struct connection *receiver = receiver_of(exchange, stream);

	if (!evbuffer_get_length(data))
		return;
	stream->size += evbuffer_get_length(data);
	if (stream == &exchange->download)
		exchange->audit.event.traffic.received += evbuffer_get_length(data);
	if ((!receiver && !exchange->is_held) || exchange_has_failed(exchange) ||
	    (stream == &exchange->upload && !admit_upload(exchange, data)))
		evbuffer_drain(data, SIZE_MAX);
	else if (stream == &exchange->upload)
		put_upload(exchange, data, false);
	else if (!exchange->framing)
		buffer_move(stream->body, data);
	else if (stream->inflater)
		put_compressed(exchange, data);
	else
		redact_body(exchange, data);
	connection_wake(receiver);
}

static void admit_trailers(struct exchange *exchange, const struct body_stream *stream,
                           struct http_fields *trailers)
{
	http_fields_remove_hop_by_hop(trailers, false);
	http_fields_remove(trailers, "Host");
	http_fields_remove(trailers, "Content-Length");
	if (stream == &exchange->upload)
		request_admit_trailers(trailers, &exchange->subject);
	else
		response_admit_trailers(trailers, &exchange->admission);
}

void exchange_put_end(struct exchange *exchange, struct body_stream *stream, struct header_block *trailers)
{
	if (stream == &exchange->upload)
		end_upload(exchange);
	if (stream == &exchange->download && exchange_has_failed(exchange)) {
		free(trailers);
		return;
	}
	if (stream == &exchange->download && exchange->framing && !stream->inflater)
		body_framing_end(exchange->framing, stream->body);
	if (trailers)
		admit_trailers(exchange, stream, &trailers->head.fields);
	if (trailers && stream == &exchange->upload &&
	    !exchange_pay(exchange, http_fields_size(&trailers->head.fields))) {
		free(trailers);
		return;
	}
	stream->trailers = trailers;
	stream->ended = true;
	if (stream->inflater)
		inflate_body(exchange);
	connection_wake(receiver_of(exchange, stream));
}

void exchange_made_room(struct exchange *exchange, const struct body_stream *stream)
{
	if (stream->inflater)
		inflate_body(exchange);
	if (!stream->ended)
		connection_wake(stream == &exchange->upload ? exchange->task : exchange->server);
}

size_t body_stream_waiting(const struct body_stream *stream)
{
	return evbuffer_get_length(stream->body) +
	       (stream->inflater ? inflater_backlog(stream->inflater) : 0);
}

bool body_stream_is_full(const struct body_stream *stream)
{
	return evbuffer_get_length(stream->body) >= stream->backlog;
}

bool body_stream_is_drained(const struct body_stream *stream)
{
	return stream->ended && !evbuffer_get_length(stream->body);
}

bool body_stream_is_empty(const struct body_stream *stream)
{
	return body_stream_is_drained(stream) && !stream->trailers;
}
