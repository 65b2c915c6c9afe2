/* The head of an HTTP message, apart from any version's framing. */
#pragma once

#include "hooks/gateway/refusal.h"

/* For a ClientHello or a request head. */
#define HEAD_SIZE_MAX (64 << 10)

#define HTTP_FIELDS_MAX 256

enum {
	STATUS_CONTINUE = 100,
	STATUS_SWITCHING = 101,
	STATUS_OK = 200,
	STATUS_NO_CONTENT = 204,
	STATUS_PARTIAL_CONTENT = 206,
	STATUS_REDIRECTION = 300,
	STATUS_NOT_MODIFIED = 304,
	STATUS_ERROR = 400,
};

struct http_field {
	const char *name, *value;
};

struct http_fields {
	size_t count;
	struct http_field items[HTTP_FIELDS_MAX];
};

struct http_head {
	/* Of a request. Authority is NULL if it names no host; it is never among the fields. */
	const char *method, *authority, *path;
	const char *scheme; /* "http://" or "https://" if the target was an absolute URL */
	/* Of a response. */
	int status;
	const char *reason;

	struct http_fields fields;
};

/* How many fields are called NAME, and the value of the last. RET_VALUE may be NULL. */
size_t http_fields_find(const struct http_fields *fields, const char *name, const char **ret_value);
void http_fields_remove(struct http_fields *fields, const char *name);

typedef bool field_test(const struct http_field *field);

/* The first for which TEST holds, or NULL. */
const struct http_field *http_fields_find_if(const struct http_fields *fields, field_test *test);
void http_fields_remove_if(struct http_fields *fields, field_test *test);

/* Returns false. */
bool refuse_large_head(struct refusal *ret);
/* Each side of a proxy says for itself how its connection is kept and its bodies are framed. */
void http_fields_remove_hop_by_hop(struct http_fields *fields, bool keeps_upgrade);
/* As HTTP/1.1 writes them, whichever version carries them. */
size_t http_fields_size(const struct http_fields *fields);
