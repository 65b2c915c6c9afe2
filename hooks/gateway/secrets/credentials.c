/*
 * Swaps placeholders for secrets in a request, and refuses other credentials.
 *
 * Each place that can carry a credential is judged by what the task put there. A placeholder is swapped if
 * its secret is bound to this host, and is harmless text if not. Anything else could be the key to somebody
 * else's account on the same host, and so a way out for the task's data. The places where a placeholder
 * is swapped are few and listed. Those that are guarded are all whose names could mean a credential.
 */
#include "hooks/gateway/secrets/credentials.h"

#include <ctype.h>

#include "base/percent.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/gateway/gateway.h"
#include "hooks/gateway/http/meaning.h"
#include "hooks/gateway/secrets/files.h"
#include "hooks/gateway/secrets/foreign.h"
#include "hooks/gateway/secrets/issued.h"
#include "hooks/gateway/secrets/vault.h"
#include "spec/net/patterns.h"

static const char *const credential_headers[] = {
	"Authorization",   "X-Api-Key",
	"Api-Key",         "Apikey",
	"X-Goog-Api-Key",  "Private-Token",
	"Job-Token",       "Deploy-Token",
	"X-Auth-Token",    "X-Access-Token",
	"X-Vault-Token",   "X-NuGet-ApiKey",
	"X-JFrog-Art-Api", "Ocp-Apim-Subscription-Key",
};

struct credential_context {
	VECTOR(const struct binding *) bindings; /* of this host */
	bool shared;
	struct admission *admission;
};

/* A header, a query parameter, or without a name the path. */
struct place {
	const char *name;
	bool in_query;
};

/* CGI and its heirs cannot tell X_Api_Key from X-Api-Key. */
static bool same_header(const char *a, const char *b)
{
	for (; b && *a && *b; a++, b++)
		if (tolower((unsigned char)*a) != tolower((unsigned char)*b) &&
		    !(strchr("-_", *a) && strchr("-_", *b)))
			return false;
	return b && *a == *b;
}

static bool binding_covers(const struct binding *binding, struct place place)
{
	if (!place.name)
		return binding->in_path;
	if (place.in_query)
		return text_equal(binding->parameter, place.name);
	array_for_each(header, credential_headers)
		if (same_header(place.name, *header))
			return true;
	return same_header(place.name, binding->header);
}

/* With a NULL SECRET: whether the place carries credentials at all. */
static bool belongs(const struct credential_context *context, const struct secret *secret, struct place place)
{
	if (secret && !files_let_go(secret, context->admission->bound_host))
		return false;
	vector_for_each(binding, &context->bindings)
		if ((!secret || text_equal(secret->name, (*binding)->name)) &&
		    (*binding)->kind == CREDENTIAL_TOKEN && binding_covers(*binding, place))
			return true;
	return false;
}

static bool means_credential(const struct credential_context *context, const struct http_field *field)
{
	vector_for_each(binding, &context->bindings)
		if (field_is_called(field, (*binding)->header) ||
		    field_is_called(field, (*binding)->parameter))
			return true;
	return field_is_credential(field);
}

static bool is_cookie(const struct http_field *field)
{
	return field_is_called(field, "Cookie");
}

static bool is_basic(const char *value)
{
	return strncasecmp(value, "Basic ", strlen("Basic ")) == 0;
}

static void note_use(struct admission *admission, const struct secret *secret)
{
	admission->secret_used = admission_keep(admission, secret->name);
	if (secret->is_alias)
		redactor_add(admission->redactor, secret->value, secret->placeholder);
}

static const char *swap(struct credential_context *context, const char *text, struct place place)
{
	for (const struct secret *secret = NULL;
	     context->admission->over_tls && (secret = vault_next(secret));) {
		if (!belongs(context, secret, place) || !holds_placeholder(text, secret))
			continue;
		text = text_replace_first(text, secret->placeholder, secret->value);
		note_use(context->admission, secret);
	}
	return text;
}

/* These return the value to send, or NULL for a foreign credential. */

static const char *admit_basic(struct credential_context *context, const char *value, const char *encoded,
                               struct place place)
{
	const char *pair = base64_decode(encoded), *swapped;

	if (!pair || (!context->shared && is_foreign_pair(pair)))
		return context->shared ? value : NULL;
	swapped = swap(context, pair, place);
	if (swapped == pair)
		return value;
	swapped = base64_encode(swapped);
	redactor_add(context->admission->redactor, swapped, encoded);
	return pool_printf("Basic %s", swapped);
}

/* A client's own cookies are dropped rather than refused: scripts and old jars hold many that do not matter.
 */
static const char *known_cookies(const char *host, const char *header)
{
	strings cookies = text_split(header, ";"), known = {};

	strings_for_each(cookie, &cookies) {
		const char *value = text_trim(text_after(strchrnul(cookie, '='), "=") ?: cookie);

		if ((*value && !strpbrk(value, "=, \t") && !is_foreign(value)) || issued_cookie(host, cookie))
			strings_add(&known, text_trim(cookie));
	}
	return strings_join(&known, "; ");
}

static const char *admit_header(struct credential_context *context, const struct http_field *field)
{
	struct place place = { field->name };
	const char *value = field->value;

	if (!context->shared && is_cookie(field))
		return swap(context, known_cookies(context->admission->bound_host, value), place);
	/* npm's _auth is a whole encoded pair, and so is its placeholder. */
	if (is_basic(value) && without_placeholders(value) == value)
		return admit_basic(context, value, text_trim(value + strlen("Basic ")), place);
	if (!context->shared && strcasecmp(text_trim(value), "Bearer") != 0 && is_foreign(value))
		return NULL;
	return swap(context, value, place);
}

static const char *admit_parameter(struct credential_context *context, const char *parameter)
{
	size_t name_length = strcspn(parameter, "=");
	struct place place = { percent_decode(pool_copy(parameter, name_length)), true };
	const char *value = percent_decode(text_after(parameter + name_length, "=") ?: ""), *swapped;

	if (!belongs(context, NULL, place))
		return parameter;
	if (!context->shared && is_foreign(value))
		return NULL;
	swapped = swap(context, value, place);
	return swapped == value ? parameter : pool_printf("%s=%s", place.name, percent_encode(swapped));
}

static bool refuse_foreign(const struct credential_context *context, const char *place,
                           struct refusal *ret_refusal)
{
	const struct binding *binding = context->bindings.items[0];

	if (oauth_endpoint_named(&gateway.policy.oauth, binding->name))
		return refuse(
			ret_refusal, REFUSAL_FORBIDDEN,
			"%.64s carries a credential that is not from a login in the sandbox; log in again, or admit others with #shared in " POLICY_PREFIX
			"secrets.oauth",
			place);
	refuse(ret_refusal, REFUSAL_FORBIDDEN,
	       "%.64s carries a credential that is not the placeholder of %s; send that, or admit others "
	       "with %s@%s#shared in " POLICY_PREFIX "secrets",
	       place, binding->name, binding->name, binding->text);
	ret_refusal->key = "secrets";
	return false;
}

static const char *foreign_parameter(const struct credential_context *context, const char *target)
{
	http_parameters parameters = target_parameters(target);

	vector_for_each(parameter, &parameters)
		if (means_credential(context, parameter) && is_foreign(parameter->value))
			return pool_printf("the parameter %s", text_escape(parameter->name));
	return NULL;
}

/* A download may be redirected to a URL that the host has signed. Its query is not judged. */
static bool is_signed_download(const struct http_head *request, const char *host)
{
	bool only_reads = text_equal(request->method, "GET") || text_equal(request->method, "HEAD");

	return only_reads && issued_query(host, strchr(request->path, '?'));
}

static bool admit_query(struct credential_context *context, struct http_head *request,
                        struct refusal *ret_refusal)
{
	char *rest = pool_strdup(request->path), *path = strsep(&rest, "?");
	bool is_signed = rest && is_signed_download(request, context->admission->bound_host);
	const char *foreign = foreign_parameter(context, is_signed ? path : request->path);
	struct credential_context for_query = *context;
	strings parameters = {};

	if (foreign && !context->shared)
		return refuse_foreign(context, foreign, ret_refusal);
	if (!rest)
		return true;
	for_query.shared |= is_signed;
	for (const char *parameter; (parameter = strsep(&rest, "&"));) {
		parameter = admit_parameter(&for_query, parameter);
		if (!parameter)
			return refuse_foreign(context, "the query", ret_refusal);
		strings_add(&parameters, parameter);
	}
	request->path = admission_keep(context->admission,
	                               pool_printf("%s?%s", path, strings_join(&parameters, "&")));
	return true;
}

/* Escapes only what a path cannot hold, since a host may compare the text as it stands. */
static const char *spelt_for_path(const char *value)
{
	strings parts = {};

	for (const char *c = value; *c; c++)
		strings_add(&parts,
		            strchr("!$&'()*+,;=:@/", *c) ? pool_copy(c, 1) : percent_encode(pool_copy(c, 1)));
	return strings_join(&parts, "");
}

static bool admit_path(struct credential_context *context, struct http_head *request,
                       struct refusal *ret_refusal)
{
	const char *query = strchrnul(request->path, '?'), *path;

	if (!belongs(context, NULL, (struct place){}))
		return true;
	path = pool_copy(request->path, query - request->path);
	if (!context->shared && is_foreign_path(percent_decode(path)))
		return refuse_foreign(context, "the path", ret_refusal);
	for (const struct secret *secret = NULL;
	     context->admission->over_tls && (secret = vault_next(secret));) {
		const char *spelt = holds_placeholder(path, secret) ? secret->placeholder
		                                                    : percent_encode(secret->placeholder);

		if (!belongs(context, secret, (struct place){}) || !strstr(path, spelt))
			continue;
		path = text_replace_first(path, spelt, spelt_for_path(secret->value));
		note_use(context->admission, secret);
	}
	request->path = admission_keep(context->admission, pool_printf("%s%s", path, query));
	return true;
}

static struct credential_context context_for(const struct route *route)
{
	struct credential_context context = {};
	bool takes_secret = false;

	vector_for_each(binding, &gateway.policy.secrets) {
		if (!destinations_match(&binding->host, route->name.text, route->port))
			continue;
		*vector_push(&context.bindings) = binding;
		context.shared |= binding->shared;
		takes_secret = true;
	}
	vector_for_each(binding, &gateway.policy.oauth.bindings) {
		if (!destinations_match(&binding->host, route->name.text, route->port))
			continue;
		*vector_push(&context.bindings) = binding;
		context.shared |= binding->shared;
		takes_secret |= binding->kind != CREDENTIAL_GRANT;
	}
	/* A host that only issues tokens takes whatever a login needs. */
	context.shared |= !takes_secret;
	return context;
}

/* Covers every secret of the host, used in this request or not: the host may echo an earlier one. */
static struct redactor *make_redactor(const struct credential_context *context)
{
	strings names = {};

	vector_for_each(binding, &context->bindings)
		if (!strings_contain(&names, (*binding)->name))
			strings_add(&names, (*binding)->name);
	return vault_redactor(&names);
}

static bool is_guarded(const struct credential_context *context, const struct http_field *field)
{
	return belongs(context, NULL, (struct place){ field->name }) || means_credential(context, field) ||
	       is_cookie(field) || strncasecmp(field->value, "Bearer ", strlen("Bearer ")) == 0;
}

/* An object's metadata is the task's data, whatever it is called. */
static bool is_settled_by_signature(const struct http_field *field)
{
	return strcasecmp(field->name, "Authorization") == 0 ||
	       strncasecmp(field->name, "x-amz-meta-", strlen("x-amz-meta-")) == 0;
}

static bool is_empty_cookie(const struct http_field *field)
{
	return !*field->value && is_cookie(field);
}

bool credentials_are_bound(const struct route *route)
{
	cleanup_pool struct pool_block *scope = pool_mark();

	return context_for(route).bindings.count;
}

static bool mentions(const struct http_head *request, const struct secret *secret)
{
	bool found = holds_placeholder(percent_decode(request->path), secret);

	for (size_t i = 0; i < request->fields.count && !found; i++) {
		const char *value = request->fields.items[i].value;
		const char *pair =
			is_basic(value) ? base64_decode(text_trim(value + strlen("Basic "))) : NULL;

		found = holds_placeholder(value, secret) || (pair && holds_placeholder(pair, secret));
	}
	return found;
}

bool credentials_may_use(const struct http_head *request, const struct route *route, const char *name)
{
	struct credential_context context = context_for(route);
	bool is_bound = false, is_unseen = false;

	/* No head shows that a key has signed it, nor what a form for a token endpoint holds. */
	vector_for_each(binding, &context.bindings) {
		bool is_own = text_equal((*binding)->name, name);

		is_bound |= is_own;
		is_unseen |= (is_own && (*binding)->kind == CREDENTIAL_SIGV4) ||
		             ((*binding)->kind == CREDENTIAL_GRANT && text_equal(request->method, "POST"));
	}
	if (is_bound && is_unseen)
		return true;
	for (const struct secret *secret = NULL; is_bound && (secret = vault_next(secret));)
		if (text_equal(secret->name, name) && mentions(request, secret))
			return true;
	return false;
}

bool credentials_admit(struct http_head *request, const struct route *route, struct admission *admission,
                       struct refusal *ret_refusal)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	struct credential_context context = context_for(route);

	if (!context.bindings.count)
		return true;
	context.admission = admission;
	admission->redactor = make_redactor(&context);
	admission->bound_host = admission_keep(admission, route->name.text);
	for (size_t i = 0; i < request->fields.count; i++) {
		struct http_field *field = &request->fields.items[i];
		const char *value;

		if (!is_guarded(&context, field) ||
		    (admission->is_signed_again && is_settled_by_signature(field)))
			continue;
		value = admit_header(&context, field);
		if (!value)
			return refuse_foreign(&context, field->name, ret_refusal);
		field->value = admission_keep(admission, value);
	}
	http_fields_remove_if(&request->fields, is_empty_cookie);
	return admit_query(&context, request, ret_refusal) && admit_path(&context, request, ret_refusal);
}

void credentials_drop(struct http_fields *trailers, const struct route *route)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	struct credential_context context = context_for(route);

	for (size_t i = trailers->count; context.bindings.count && i-- > 0;)
		if (i < trailers->count && is_guarded(&context, &trailers->items[i]))
			http_fields_remove(trailers, trailers->items[i].name);
}
