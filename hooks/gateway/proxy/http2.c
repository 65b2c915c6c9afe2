/*
 * Receives the frames of an HTTP/2 connection, and feeds each stream's exchange.
 *
 * A stream with a malformed message is reset, and neither the fault nor its end reaches the exchange.
 *
 * The connection's window is reopened at once, and a stream's only when its bytes have left the exchange. So
 * a stalled stream holds at most its window, and stalls no other.
 */
#include "hooks/gateway/proxy/http2.h"

#include <stdlib.h>

#include "base/pool.h"
#include "base/text.h"
#include "hooks/gateway/budget.h"

/* A long transfer from afar needs a wide window. Few get one, which bounds the memory. */
#define WIDE_WINDOW (1 << 20)
#define WIDE_STREAMS_MAX 8
/* Frames that the peer has provoked, and does not read. */
#define QUEUED_FRAMES_MAX 2000

static size_t wide_streams;

struct stream *stream_new(struct http2 *http2)
{
	struct stream *stream = allocated(malloc(sizeof(*stream)));

	*stream = (struct stream){ http2, http2->streams, &http2->streams };
	stream->message.is_request = http2->side->faces_task;
	if (stream->next)
		stream->next->link = &stream->next;
	http2->streams = stream;
	http2->stream_count++;
	return stream;
}

static struct header_block *take_draft(struct http2 *http2)
{
	struct header_block *draft = http2->draft;

	http2->draft = NULL;
	http2->drafting = NULL;
	return draft;
}

void stream_free(struct stream *stream)
{
	if (stream->http2->drafting == stream)
		free(take_draft(stream->http2));
	*stream->link = stream->next;
	if (stream->next)
		stream->next->link = stream->link;
	stream->http2->stream_count--;
	wide_streams -= stream->is_wide;
	free(stream);
}

/* Returns IS_WELL_FORMED. */
static bool require(struct stream *stream, bool is_well_formed)
{
	if (is_well_formed)
		return true;
	if (stream->http2->drafting == stream)
		free(take_draft(stream->http2));
	stream->is_malformed = true;
	http2_reset(stream, NGHTTP2_PROTOCOL_ERROR);
	return false;
}

/* NULL for a stream that takes no more. */
static struct stream *receiving_stream(nghttp2_session *session, int32_t id)
{
	struct stream *stream = nghttp2_session_get_stream_user_data(session, id);

	return stream && !stream->is_malformed ? stream : NULL;
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *argument)
{
	struct http2 *http2 = argument;
	struct stream *stream = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);

	if (!stream && http2->side->faces_task && frame->headers.cat == NGHTTP2_HCAT_REQUEST) {
		/* A 503 holds its request until the task takes it. A reset holds nothing. */
		if (exchanges_overflow()) {
			nghttp2_submit_rst_stream(session, 0, frame->hd.stream_id, NGHTTP2_REFUSED_STREAM);
			return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
		}
		stream = stream_new(http2);
		stream->id = frame->hd.stream_id;
		stream->exchange = http2->side->open(stream);
		stream->in = &stream->exchange->upload;
		stream->out = &stream->exchange->download;
		nghttp2_session_set_stream_user_data(session, stream->id, stream);
	}
	free(take_draft(http2));
	/* Fields are kept as long as the exchange, and a few bytes can stand for many. So blocks must be few.
	 */
	if (!stream || stream->is_malformed ||
	    !require(stream, http2_message_may_take_block(&stream->message,
	                                                  frame->hd.flags & NGHTTP2_FLAG_END_STREAM)) ||
	    exchange_has_failed(stream->exchange))
		return 0;
	http2->drafting = stream;
	http2->draft = header_block_new();
	http2->draft_size = 0;
	return 0;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name_bytes,
                     size_t name_size, const uint8_t *value_bytes, size_t value_size, uint8_t flags,
                     void *argument)
{
	struct http2 *http2 = argument;
	const char *name = (const char *)name_bytes, *value;
	struct admission *admission;
	struct http_head *head;

	if (!http2->draft)
		return 0;
	head = &http2->draft->head;
	http2->draft_size += name_size + value_size + strlen(": \r\n");
	if (head->fields.count == HTTP_FIELDS_MAX)
		http2->draft_size += HEAD_SIZE_MAX;
	if (http2->draft_size > HEAD_SIZE_MAX ||
	    !require(http2->drafting, http2_message_field(&http2->drafting->message, name_bytes, name_size,
	                                                  value_bytes, value_size)))
		return 0;
	admission = &http2->drafting->exchange->admission;
	value = admission_keep(admission, (const char *)value_bytes);
	if (*name != ':')
		head->fields.items[head->fields.count++] =
			(struct http_field){ admission_keep(admission, name), value };
	else if (text_equal(name, ":method"))
		head->method = value;
	else if (text_equal(name, ":authority"))
		head->authority = value;
	else if (text_equal(name, ":path"))
		head->path = value;
	else if (text_equal(name, ":status"))
		head->status = (int)strtol(value, NULL, 10);
	return 0;
}

static void refuse_draft(struct stream *stream)
{
	struct refusal refusal;

	free(take_draft(stream->http2));
	stream->message.has_head = true;
	refuse_large_head(&refusal);
	if (stream->http2->side->faces_task)
		exchange_refuse(stream->exchange, &refusal);
	else
		exchange_fail_response(stream->exchange, refusal.text);
}

/* Returns it if it is trailers. */
static struct header_block *finish_draft(struct stream *stream, bool ends_stream)
{
	struct http2 *http2 = stream->http2;
	struct http2_message *message = &stream->message;
	const char *method = message->is_request ? NULL : stream->exchange->request->head.method;
	bool is_trailers = message->has_head;

	if (http2->draft_size > HEAD_SIZE_MAX) {
		refuse_draft(stream);
		return NULL;
	}
	if (!require(stream, http2_message_block(message, &http2->draft->head, method) &&
	                             (!ends_stream || http2_message_may_end(message))))
		return NULL;
	if (is_trailers)
		return take_draft(http2);
	http2->side->take_head(stream, take_draft(http2));
	return NULL;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *argument)
{
	struct http2 *http2 = argument;
	struct stream *stream = receiving_stream(session, frame->hd.stream_id);
	bool ends_stream = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
	struct header_block *trailers = NULL;

	http2->is_greeted = true;
	if (!stream || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
		return 0;
	if (frame->hd.type == NGHTTP2_HEADERS && http2->drafting == stream)
		trailers = finish_draft(stream, ends_stream);
	if (ends_stream && !stream->is_malformed && require(stream, http2_message_may_end(&stream->message)))
		exchange_put_end(stream->exchange, stream->in, trailers);
	else
		free(trailers);
	return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data, size_t size,
                   void *argument)
{
	struct http2 *http2 = argument;
	struct stream *stream = receiving_stream(session, id);

	nghttp2_session_consume_connection(session, size);
	if (!stream || !require(stream, http2_message_data(&stream->message, size)))
		return 0;
	stream->unacknowledged += size;
	evbuffer_add(http2->received, data, size);
	exchange_put_body(stream->exchange, stream->in, http2->received);
	return 0;
}

static void close_stream(struct stream *stream, uint32_t error_code)
{
	stream->http2->side->close(stream, error_code);
	stream_free(stream);
}

static int on_stream_close(nghttp2_session *session, int32_t id, uint32_t error_code, void *argument)
{
	struct stream *stream = nghttp2_session_get_stream_user_data(session, id);

	/* A malformed last frame closes the stream before our reset can. */
	if (stream)
		close_stream(stream, stream->is_malformed ? NGHTTP2_PROTOCOL_ERROR : error_code);
	return 0;
}

static nghttp2_session *session_new(struct http2 *http2)
{
	nghttp2_session_callbacks *callbacks = NULL;
	nghttp2_session *session = NULL;
	nghttp2_option *options = NULL;

	nghttp2_session_callbacks_new(&callbacks);
	nghttp2_session_callbacks_set_on_begin_headers_callback(allocated(callbacks), on_begin_headers);
	nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
	nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
	nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
	nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
	nghttp2_option_new(&options);
	nghttp2_option_set_no_auto_window_update(allocated(options), 1);
	nghttp2_option_set_no_closed_streams(options, 1);
	nghttp2_option_set_max_send_header_block_length(options, 2 * (size_t)HEAD_SIZE_MAX);
	nghttp2_option_set_no_http_messaging(options, 1);
	(http2->side->faces_task ? nghttp2_session_server_new2
	                         : nghttp2_session_client_new2)(&session, callbacks, http2, options);
	nghttp2_option_del(options);
	nghttp2_session_callbacks_del(callbacks);
	return allocated(session);
}

struct http2 *http2_new(const struct http2_side *side, void *owner, struct connection *connection)
{
	const nghttp2_settings_entry for_task = { NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, STREAMS_MAX },
				     for_server = { NGHTTP2_SETTINGS_ENABLE_PUSH, 0 };
	struct http2 *http2 = allocated(malloc(sizeof(*http2)));

	*http2 = (struct http2){ NULL, side, owner, connection, .received = allocated(evbuffer_new()) };
	http2->session = session_new(http2);
	nghttp2_submit_settings(http2->session, 0, side->faces_task ? &for_task : &for_server, 1);
	nghttp2_session_set_local_window_size(http2->session, 0, 0, 4 * WIDE_STREAMS_MAX * WIDE_WINDOW);
	return http2;
}

void http2_free(struct http2 *http2)
{
	for (struct stream *stream = http2->streams, *next; stream; stream = next) {
		next = stream->next;
		close_stream(stream, NGHTTP2_INTERNAL_ERROR);
	}
	nghttp2_session_del(http2->session);
	evbuffer_free(http2->received);
	free(http2);
}

static void reopen_window(struct stream *stream)
{
	nghttp2_session *session = stream->http2->session;
	size_t waiting = body_stream_waiting(stream->in);

	if (stream->unacknowledged <= waiting)
		return;
	nghttp2_session_consume_stream(session, stream->id, stream->unacknowledged - waiting);
	stream->unacknowledged = waiting;
	if (stream->is_wide || stream->in->size < USUAL_BACKLOG / 2 || wide_streams == WIDE_STREAMS_MAX ||
	    !budget_is_ample())
		return;
	stream->is_wide = true;
	wide_streams++;
	nghttp2_session_set_local_window_size(session, 0, stream->id, WIDE_WINDOW);
}

static bool receive(struct http2 *http2)
{
	struct evbuffer *input = http2->connection->input;

	while (evbuffer_get_length(input)) {
		struct evbuffer_iovec piece;

		evbuffer_peek(input, -1, NULL, &piece, 1);
		if (nghttp2_session_mem_recv(http2->session, piece.iov_base, piece.iov_len) < 0 ||
		    nghttp2_session_get_outbound_queue_size(http2->session) > QUEUED_FRAMES_MAX)
			return false;
		evbuffer_drain(input, piece.iov_len);
	}
	return true;
}

bool http2_advance(struct http2 *http2)
{
	bool is_sound = receive(http2);

	if (!is_sound)
		nghttp2_session_terminate_session(http2->session, NGHTTP2_ENHANCE_YOUR_CALM);
	for (struct stream *stream = http2->streams; stream; stream = stream->next) {
		reopen_window(stream);
		if (!stream->is_reset)
			http2->side->tend(stream);
	}
	return http2_send(http2) && is_sound && !http2->connection->ended &&
	       !(http2->connection->write_closed && !http2->connection->readable) &&
	       (nghttp2_session_want_read(http2->session) || nghttp2_session_want_write(http2->session));
}
