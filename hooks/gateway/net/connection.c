/*
 * Reads and writes one socket, through TLS if it has any.
 *
 * The socket is watched until it has something to read that nobody wants, and a short read counts as having
 * emptied it. So a message costs one read and one write. A long turn ends the same way, even within OpenSSL,
 * which reads on for as long as records come that hold no data. OpenSSL writes its records into a buffer:
 * SSL_write never has to be repeated, and many records leave in one call.
 */
#include "hooks/gateway/net/connection.h"

#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/pool.h"
#include "hooks/gateway/budget.h"
#include "hooks/gateway/gateway.h"

/* Before other connections get their turn. */
#define TURN_SIZE (1 << 20)
/* With its header, it fills one of libevent's blocks. */
#define NARROW_BACKLOG 8000

static ssize_t read_socket(struct connection *connection, char *data, int size)
{
	ssize_t count;

	if (connection->awaits_input) {
		errno = EAGAIN;
		return -1;
	}
	count = read(connection->fd, data, size);
	if (count == 0 && connection->was_reset) {
		errno = ECONNRESET;
		return -1;
	}
	if (count > 0)
		connection->read_in_turn += count;
	if (count > 0 && connection->traffic)
		connection->traffic->received += count;
	if ((count < 0 && errno == EAGAIN) ||
	    (count > 0 && (count < size || connection->read_in_turn >= TURN_SIZE))) {
		connection->awaits_input = true;
		gateway_await(connection->input_ready, NULL);
		errno = EAGAIN;
	}
	return count;
}

static bool write_socket(const struct connection *connection, struct evbuffer *data)
{
	int count = evbuffer_write(data, connection->fd);

	if (count > 0 && connection->traffic)
		connection->traffic->sent += count;
	return count >= 0;
}

static int bio_read(BIO *bio, char *data, int size)
{
	struct connection *connection = BIO_get_data(bio);
	ssize_t count;

	BIO_clear_retry_flags(bio);
	if (evbuffer_get_length(connection->early))
		return evbuffer_remove(connection->early, data, size);
	count = read_socket(connection, data, size);
	if (count < 0 && errno == EAGAIN)
		BIO_set_retry_read(bio);
	connection->ended |= count == 0;
	return (int)count;
}

static int bio_write(BIO *bio, const char *data, int size)
{
	return evbuffer_add(((struct connection *)BIO_get_data(bio))->ciphertext, data, size) < 0 ? -1 : size;
}

static long bio_control(BIO *bio, int command, long number, void *pointer)
{
	return command == BIO_CTRL_FLUSH ||
	       (command == BIO_CTRL_EOF && ((struct connection *)BIO_get_data(bio))->ended);
}

static void attach_tls(struct connection *connection)
{
	static BIO_METHOD *method;
	BIO *bio;

	if (!method) {
		method = allocated(BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "connection"));
		BIO_meth_set_read(method, bio_read);
		BIO_meth_set_write(method, bio_write);
		BIO_meth_set_ctrl(method, bio_control);
	}
	connection->early = allocated(evbuffer_new());
	connection->ciphertext = allocated(evbuffer_new());
	bio = allocated(BIO_new(method));
	BIO_set_data(bio, connection);
	BIO_set_init(bio, 1);
	SSL_set_bio(connection->tls, bio, bio);
	SSL_set_read_ahead(connection->tls, 1);
	/* Many peers just close. HTTP's framing shows whether anything is missing. */
	SSL_set_options(connection->tls, SSL_OP_IGNORE_UNEXPECTED_EOF);
}

static void resume_reading(struct connection *connection)
{
	connection->readable = true;
	connection->awaits_input = false;
	connection->read_in_turn = 0;
}

/* A full backlog makes a transfer quick, and so do TLS buffers that are kept. */
static void fit_budget(struct connection *connection)
{
	if (budget_is_spent())
		connection_cut(connection);
	connection->backlog = budget_is_ample() ? USUAL_BACKLOG : NARROW_BACKLOG;
	/* In HTTP/2, one read can open many streams before the budget is asked again. */
	if (budget_is_untouched() && !connection_speaks_http2(connection))
		connection->backlog = BACKLOG_MAX;
	if (connection->tls && !budget_is_ample())
		SSL_set_mode(connection->tls, SSL_MODE_RELEASE_BUFFERS);
}

static void on_event(int fd, short what, void *argument)
{
	struct connection *connection = argument;

	if (what & EV_READ && !connection->awaits_input)
		event_del(connection->input_ready);
	if (what & EV_READ)
		resume_reading(connection);
	connection->writable |= !!(what & EV_WRITE);
	if (connection->fd >= 0 && !connection->failed)
		fit_budget(connection);
	connection->callback(connection->owner);
}

void connection_init(struct connection *connection, void (*callback)(void *owner), void *owner)
{
	*connection = (struct connection){
		.input = allocated(evbuffer_new()),
		.output = allocated(evbuffer_new()),
		.backlog = NARROW_BACKLOG,
		.fd = -1,
		.callback = callback,
		.owner = owner,
		.wake = allocated(evtimer_new(gateway.events, on_event, connection)),
	};
}

void connection_open(struct connection *connection, int fd, SSL *tls, struct evbuffer *received)
{
	connection->fd = fd;
	connection->tls = tls;
	connection->readable = connection->writable = true;
	connection->input_ready =
		allocated(event_new(gateway.events, fd, EV_READ | EV_PERSIST, on_event, connection));
	connection->output_ready = allocated(event_new(gateway.events, fd, EV_WRITE, on_event, connection));
	if (tls)
		attach_tls(connection);
	if (received)
		evbuffer_add_buffer(tls ? connection->early : connection->input, received);
	connection_wake(connection);
}

int connection_release(struct connection *connection)
{
	if (connection->tls) {
		/* Else OpenSSL would no longer resume the session. */
		SSL_set_shutdown(connection->tls, SSL_SENT_SHUTDOWN);
		SSL_free(connection->tls);
		evbuffer_free(connection->early);
		evbuffer_free(connection->ciphertext);
	}
	if (connection->fd >= 0) {
		event_free(connection->input_ready);
		event_free(connection->output_ready);
	}
	event_free(connection->wake);
	evbuffer_free(connection->input);
	evbuffer_free(connection->output);
	return connection->fd;
}

void connection_cut(struct connection *connection)
{
	connection->ended = connection->failed = connection->write_closed = true;
	evbuffer_drain(connection->input, SIZE_MAX);
	shutdown(connection->fd, SHUT_RDWR);
	connection_wake(connection);
}

void connection_wake(struct connection *connection)
{
	if (connection)
		event_active(connection->wake, EV_TIMEOUT, 0);
}

enum handshake connection_handshake(struct connection *connection)
{
	int result;

	ERR_clear_error();
	result = SSL_do_handshake(connection->tls);
	connection_flush(connection);
	if (result == 1)
		return HANDSHAKE_DONE;
	return SSL_get_error(connection->tls, result) == SSL_ERROR_WANT_READ ? HANDSHAKE_RUNNING
	                                                                     : HANDSHAKE_FAILED;
}

bool connection_speaks_http2(const struct connection *connection)
{
	const unsigned char *protocol = NULL;
	unsigned length = 0;

	if (connection->tls)
		SSL_get0_alpn_selected(connection->tls, &protocol, &length);
	return length == strlen("h2") && memcmp(protocol, "h2", length) == 0;
}

/* Like read(2). */
static ssize_t receive(struct connection *connection, char *data, int size)
{
	int count, error;

	if (!connection->tls)
		return read_socket(connection, data, size);
	/* Looking is much cheaper than clearing. */
	if (ERR_peek_error())
		ERR_clear_error();
	count = SSL_read(connection->tls, data, size);
	if (count > 0)
		return count;
	error = SSL_get_error(connection->tls, count);
	if (error == SSL_ERROR_ZERO_RETURN)
		return 0;
	/* After a fatal error OpenSSL must neither write nor shut down. */
	connection->write_closed |= error != SSL_ERROR_WANT_READ;
	errno = error == SSL_ERROR_WANT_READ ? EAGAIN : EPROTO;
	return -1;
}

static bool wants_input(const struct connection *connection)
{
	/* Reading can make TLS write, as for a key update, and the peer may never take that. */
	return connection->readable && !connection->ended &&
	       evbuffer_get_length(connection->input) < connection->backlog &&
	       (!connection->tls ||
	        evbuffer_get_length(connection->ciphertext) < 4 * MAX(connection->backlog, USUAL_BACKLOG));
}

/* Reads until BLOCK is full or the socket has no more, and returns the size. */
static size_t fill(struct connection *connection, char *block)
{
	size_t filled = 0;

	while (filled < connection->backlog && wants_input(connection)) {
		ssize_t size = receive(connection, block + filled, (int)(connection->backlog - filled));

		if (size > 0) {
			filled += size;
		} else if (size < 0 && errno == EAGAIN) {
			connection->readable = false;
		} else {
			connection->ended = true;
			connection->failed = size < 0;
		}
	}
	return filled;
}

static void free_block(const void *data, size_t size, void *block)
{
	free(block);
}

void connection_begin_turn(struct connection *connection)
{
	connection_flush(connection);
	while (wants_input(connection)) {
		char *block = gateway.spare_block = gateway.spare_block ?: allocated(malloc(BACKLOG_MAX));
		size_t size = fill(connection, block);

		if (size < USUAL_BACKLOG / 2) {
			if (size)
				evbuffer_add(connection->input, block, size);
			continue;
		}
		/* A large piece is handed on, which saves a copy. */
		gateway.spare_block = NULL;
		block = allocated(realloc(block, size));
		allocated(evbuffer_add_reference(connection->input, block, size, free_block, block) == 0
		                  ? block
		                  : NULL);
	}
}

void connection_end_turn(struct connection *connection)
{
	connection_flush(connection);
	if (wants_input(connection))
		connection_wake(connection);
}

bool connection_is_congested(const struct connection *connection)
{
	return evbuffer_get_length(connection->output) >= connection->backlog;
}

/* Reading resumes, since the peer may have sent its reason before it closed. */
static void close_for_writing(struct connection *connection)
{
	connection->write_closed = true;
	resume_reading(connection);
	connection_wake(connection);
}

/* Small pieces are joined. A large one is not worth the copy. */
static int next_record_size(const struct evbuffer *output)
{
	size_t piece = evbuffer_get_contiguous_space(output);

	return MIN(piece >= SSL3_RT_MAX_PLAIN_LENGTH / 4 ? piece : evbuffer_get_length(output),
	           SSL3_RT_MAX_PLAIN_LENGTH);
}

static void encrypt_output(struct connection *connection)
{
	while (evbuffer_get_length(connection->output) &&
	       evbuffer_get_length(connection->ciphertext) < 2 * connection->backlog) {
		int size = next_record_size(connection->output);

		if (SSL_write(connection->tls, allocated(evbuffer_pullup(connection->output, size)), size) !=
		    size) {
			close_for_writing(connection);
			return;
		}
		evbuffer_drain(connection->output, size);
	}
}

bool connection_flush(struct connection *connection)
{
	struct evbuffer *leaving = connection->tls ? connection->ciphertext : connection->output;
	bool was_congested = connection_is_congested(connection);

	while (connection->writable && !connection->write_closed) {
		if (connection->tls)
			encrypt_output(connection);
		if (!evbuffer_get_length(leaving))
			break;
		if (write_socket(connection, leaving))
			continue;
		if (errno != EAGAIN) {
			connection->was_reset = errno != EPIPE;
			close_for_writing(connection);
			break;
		}
		connection->writable = false;
		gateway_await(connection->output_ready, NULL);
	}
	if (connection->write_closed) {
		evbuffer_drain(connection->output, SIZE_MAX);
		evbuffer_drain(leaving, SIZE_MAX);
	}
	if (was_congested && !connection_is_congested(connection))
		connection_wake(connection);
	return !evbuffer_get_length(connection->output) && !evbuffer_get_length(leaving);
}

void connection_shut(struct connection *connection)
{
	if (!connection_flush(connection) || connection->write_closed)
		return;
	if (connection->tls && !(SSL_get_shutdown(connection->tls) & SSL_SENT_SHUTDOWN)) {
		SSL_shutdown(connection->tls);
		if (!connection_flush(connection))
			return;
	}
	shutdown(connection->fd, SHUT_WR);
	connection->write_closed = true;
}
