/* Finding and removing header fields. */
#include "hooks/gateway/http/head.h"
#include "base/vector.h"

#include <string.h>

size_t http_fields_find(const struct http_fields *fields, const char *name, const char **ret_value)
{
	size_t found = 0;

	for (size_t i = 0; i < fields->count; i++) {
		if (strcasecmp(fields->items[i].name, name) != 0)
			continue;
		found++;
		if (ret_value)
			*ret_value = fields->items[i].value;
	}
	return found;
}

void http_fields_remove(struct http_fields *fields, const char *name)
{
	size_t kept = 0;

	for (size_t i = 0; i < fields->count; i++)
		if (strcasecmp(fields->items[i].name, name) != 0)
			fields->items[kept++] = fields->items[i];
	fields->count = kept;
}

const struct http_field *http_fields_find_if(const struct http_fields *fields, field_test *test)
{
	for (size_t i = 0; i < fields->count; i++)
		if (test(&fields->items[i]))
			return &fields->items[i];
	return NULL;
}

void http_fields_remove_if(struct http_fields *fields, field_test *test)
{
	size_t kept = 0;

	for (size_t i = 0; i < fields->count; i++)
		if (!test(&fields->items[i]))
			fields->items[kept++] = fields->items[i];
	fields->count = kept;
}

bool refuse_large_head(struct refusal *ret)
{
	return refuse(ret, REFUSAL_TOO_LARGE, "the headers exceed %d KiB or %d fields", HEAD_SIZE_MAX >> 10,
	              HTTP_FIELDS_MAX);
}

void http_fields_remove_hop_by_hop(struct http_fields *fields, bool keeps_upgrade)
{
	static const char *const names[] = { "Connection", "Keep-Alive", "Proxy-Connection",
		                             "Transfer-Encoding" };
	const char *codings = "";
	size_t count = http_fields_find(fields, "TE", &codings);

	array_for_each(name, names)
		http_fields_remove(fields, *name);
	if (count > 1 || (count && strcasecmp(codings, "trailers") != 0))
		http_fields_remove(fields, "TE");
	if (!keeps_upgrade)
		http_fields_remove(fields, "Upgrade");
}

size_t http_fields_size(const struct http_fields *fields)
{
	size_t size = strlen("\r\n");

	for (size_t i = 0; i < fields->count; i++)
		size += strlen(fields->items[i].name) + strlen(fields->items[i].value) + strlen(": \r\n");
	return size;
}
