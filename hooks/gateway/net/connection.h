/* A socket, with or without TLS, between two buffers. Its owner is called whenever there may be work. */
#pragma once

#include <event2/buffer.h>
#include <openssl/ssl.h>

#include "hooks/gateway/audit.h"

#define USUAL_BACKLOG (64 << 10)
#define BACKLOG_MAX (256 << 10)

struct connection {
	struct evbuffer *input, *output;
	bool ended, failed; /* reading */
	bool write_closed; /* nothing more can be written; output is dropped */
	size_t backlog; /* no buffer is filled further once it holds this much */
	SSL *tls;
	struct traffic *traffic; /* where the socket's bytes are counted, or NULL */

	int fd;
	void (*callback)(void *owner);
	void *owner;
	struct event *input_ready, *output_ready, *wake;
	struct evbuffer *early,
		*ciphertext; /* TLS records: read before the connection was opened, and not yet sent */
	bool readable, writable;
	bool awaits_input; /* the socket is not read before .input_ready; TLS may still hold something to read
	                    */
	bool was_reset; /* the kernel has told a write, and will show a read a plain end */
	size_t read_in_turn;
};

enum handshake {
	HANDSHAKE_RUNNING,
	HANDSHAKE_DONE,
	HANDSHAKE_FAILED,
};

void connection_init(struct connection *connection, void (*callback)(void *owner), void *owner);
/* Takes over TLS, and empties RECEIVED, which holds what was read from FD already. Both may be NULL. */
void connection_open(struct connection *connection, int fd, SSL *tls, struct evbuffer *received);
/* Returns the socket, or -1 if it was never opened. */
int connection_release(struct connection *connection);

/* Nothing more passes either way, and the owner finds that the connection has failed. */
void connection_cut(struct connection *connection);

/* Has the owner called soon, from the event loop. CONNECTION may be NULL. */
void connection_wake(struct connection *connection);

enum handshake connection_handshake(struct connection *connection);
bool connection_speaks_http2(const struct connection *connection);

/* The owner's callback begins with the first, which reads, and ends with the second, which writes. */
void connection_begin_turn(struct connection *connection);
void connection_end_turn(struct connection *connection);

bool connection_is_congested(const struct connection *connection);
/* Returns whether all output has left. */
bool connection_flush(struct connection *connection);
/* Ends the output if all of it has left, and with it all writing. */
void connection_shut(struct connection *connection);
