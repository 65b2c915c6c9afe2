/* Swaps placeholders in a request for a token, and tokens in its answer. Both are written anew from their
 * fields. */
#include "hooks/gateway/oauth/grant.h"

#include "base/pool.h"
#include "base/text.h"
#include "hooks/gateway/audit.h"
#include "hooks/gateway/gateway.h"
#include "hooks/gateway/http/head.h"
#include "hooks/gateway/http/meaning.h"
#include "hooks/gateway/oauth/ledger.h"
#include "hooks/gateway/secrets/files.h"
#include "hooks/gateway/secrets/vault.h"
#include "spec/net/patterns.h"
#include "spec/oauth/account.h"

/* No other field is swapped: a server may store it, or show it elsewhere. */
static const char *const credential_fields[] = {
	"refresh_token", "client_secret", "client_assertion", "subject_token",
	"actor_token",   "assertion",     "password",
};

/* Else a task could have the tokens of its own account taken for the refresh of a login that others use. */
static int check_unambiguous(const struct json *fields, const char *target, const char *name)
{
	http_parameters parameters = target_parameters(target);

	vector_for_each(parameter, &parameters)
		if (field_is_called(parameter, name))
			return fail("%s is in the URL; put it in the body", name);
	json_for_each(field, fields)
		if (field_is_called(&(struct http_field){ field->key }, name) &&
		    (field != json_get(fields, name) || field->type != JSON_STRING))
			return fail("%s is repeated, misspelt or no string; send it once", name);
	return 0;
}

int grant_read(struct grant *grant, const char *target, const struct bytes *body)
{
	const struct json *fields;

	if (token_message_parse(body, &grant->request) < 0)
		return -1;
	fields = grant->request.fields;
	if (check_unambiguous(fields, target, "grant_type") < 0 ||
	    check_unambiguous(fields, target, "refresh_token") < 0)
		return -1;
	grant->refreshed = json_get_string(fields, "refresh_token");
	if (!text_empty(grant->refreshed) &&
	    !text_equal(json_get_string(fields, "grant_type"), "refresh_token"))
		return fail("it has a refresh_token, but another grant_type; leave one out");
	if (text_empty(grant->refreshed))
		grant->refreshed = NULL;
	if (strcasestr(grant->endpoint->path, "revo") && !json_get(fields, "grant_type"))
		grant->revoked = json_get_string(fields, "token");
	return 0;
}

struct login *grant_login(const struct grant *grant, const logins *list)
{
	struct login *login = NULL;
	const struct login_token *token =
		grant->refreshed ? logins_find(list, grant->refreshed, &login) : NULL;

	return token && names_refresh_token(token->name) && text_equal(login->endpoint, grant->endpoint->name)
	               ? login
	               : NULL;
}

static bool is_bound_here(const struct grant *grant, const struct binding *binding)
{
	return destinations_match(&binding->host, grant->route->name.text, grant->route->port);
}

/* A token of this endpoint's, or a secret that is bound to its host. NULL for any other text. */
static const char *real_value(const struct grant *grant, const struct json *field)
{
	struct login *login = NULL;
	const struct login_token *token = logins_find(ledger_logins(), field->text, &login);
	const struct secret *secret = vault_find(field->text);

	/* Any other use of a refresh token could spend it, with no place for its successor. */
	if (token && text_equal(login->endpoint, grant->endpoint->name) &&
	    names_refresh_token(token->name) == text_equal(field->key, "refresh_token"))
		return token->value;
	vector_for_each(binding, &gateway.policy.secrets)
		if (secret && text_equal(binding->name, secret->name) && binding->kind == CREDENTIAL_TOKEN &&
		    is_bound_here(grant, binding) && files_let_go(secret, grant->route->name.text))
			return secret->value;
	return NULL;
}

/* A revocation has an endpoint of its own, on the host that issued the token. */
static struct login_token *revoked_token(const struct grant *grant, const logins *list,
                                         struct login **ret_login)
{
	struct login_token *token = grant->revoked ? logins_find(list, grant->revoked, ret_login) : NULL;
	const char *name = grant->endpoint->name;

	return token && strncmp((*ret_login)->endpoint, name, strcspn(name, "/") + 1) == 0 ? token : NULL;
}

const char *grant_swap(const struct grant *grant)
{
	const struct token_message sent = { json_add_copy(NULL, NULL, grant->request.fields),
		                            grant->request.is_form };
	struct login *login;
	const struct login_token *revoked = revoked_token(grant, ledger_logins(), &login);

	if (revoked)
		json_get(sent.fields, "token")->text = revoked->value;
	if (grant->refreshed && !real_value(grant, json_get(sent.fields, "refresh_token")))
		return NULL;
	json_for_each(field, sent.fields)
		array_for_each(name, credential_fields)
			if (field->type == JSON_STRING && text_equal(field->key, *name))
				field->text = real_value(grant, field) ?: field->text;
	return token_message_format(&sent);
}

static char *redacted(const struct grant *grant, const char *text)
{
	struct redactor *redactor;
	strings names = {};
	char *copy;

	strings_add(&names, grant->endpoint->name);
	strings_add(&names, grant->endpoint->refresh_name);
	vector_for_each(binding, &gateway.policy.secrets)
		if (is_bound_here(grant, binding))
			strings_add(&names, binding->name);
	redactor = vault_redactor(&names);
	copy = pool_strdup(redactor_rewrite(redactor, pool_strdup(text)));
	redactor_free(redactor);
	return copy;
}

static void deliver(const struct grant *grant, const struct token_message *answer, struct bytes *ret_body,
                    const char **ret_type)
{
	ret_body->data = redacted(grant, token_message_format(answer));
	ret_body->size = strlen(ret_body->data);
	*ret_type = token_message_type(answer);
}

/* An error may quote a token that the gateway has never seen. */
static void mask_tokens(const struct grant *grant, struct json *node)
{
	char *text = redacted(grant, node->text);
	bool is_named = node_is_token(node) && !strchr(text, ' ');

	for (size_t at = 0, length; text[at]; at += length ?: 1) {
		length = strspn(text + at, TOKEN_CHARACTERS);
		if (is_named ||
		    (word_looks_random(pool_copy(text + at, length)) && !text_after(text + at, "//")))
			memset(text + at, '*', length);
	}
	node->text = text;
}

static int take_error(const struct grant *grant, const struct token_message *answer)
{
	json_nodes texts = json_strings_below(answer->fields);
	logins list = ledger_copy();
	struct login *login = grant_login(grant, &list);

	pointers_for_each(struct json, node, &texts)
		mask_tokens(grant, node);
	if (!login || !text_equal(json_get_string(answer->fields, "error"), "invalid_grant"))
		return 0;
	login_expire(login);
	return ledger_write(&list) < 0 ? fail_within("the file of logins") : 0;
}

static int take_revocation(const struct grant *grant)
{
	logins list = ledger_copy();
	struct login *login;
	const struct login_token *token = revoked_token(grant, &list, &login);

	if (!token || !names_refresh_token(token->name))
		return 0;
	login_end(&list, login);
	return ledger_write(&list) < 0 ? fail_within("the file of logins") : 0;
}

static void conceal(const struct login *login, const json_nodes *tokens)
{
	pointers_for_each(struct json, node, tokens) {
		const struct login_token *token = login_token_named(login, json_path(node));

		node->text = token ? token->placeholder : "";
	}
}

static struct login *add_login(const struct grant *grant, logins *list)
{
	const char *subject = json_get_string(grant->request.fields, "subject_token");
	struct login login = { grant->endpoint->name }, *origin = NULL;
	const struct login_token *token;

	logins_drop_expired(list);
	token = subject ? logins_find(list, subject, &origin) : NULL;
	if (token && origin) {
		login.subject = token->placeholder;
		login.account = origin->account;
	}
	return memcpy(vector_push(list), &login, sizeof(login));
}

static int take_tokens(const struct grant *grant, const struct token_message *answer,
                       const json_nodes *tokens)
{
	logins list = ledger_copy();
	struct login *login = grant_login(grant, &list);
	const char *event = login ? "refresh" : "login";

	login = login ?: add_login(grant, &list);
	login->account = answer_account(answer->fields) ?: login->account;
	login->answer = token_message_format(answer);
	if (login_learn(login, answer->fields, tokens) < 0)
		return -1;
	if (ledger_write(&list) < 0)
		return fail_within("the file of logins");
	audit_note(&(struct audit_event){ event, grant->route, .secret = grant->endpoint->name });
	conceal(login, tokens);
	return 0;
}

int grant_take_answer(const struct grant *grant, int status, const struct bytes *body, struct bytes *ret_body,
                      const char **ret_type)
{
	bool is_success = status < STATUS_REDIRECTION;
	struct token_message answer = { json_add_object(NULL, NULL) };
	json_nodes tokens = {};
	int result;

	if (!is_success && status < STATUS_ERROR)
		return fail("it is a redirection");
	if (is_success && grant->revoked)
		result = take_revocation(grant);
	else if (token_message_parse(body, &answer) < 0)
		return -1;
	else if (json_get(answer.fields, "error") &&
	         (!is_success || !json_get(answer.fields, "access_token")))
		result = take_error(grant, &answer);
	else if (is_success && tokens_find(answer.fields, &tokens) < 0)
		result = -1;
	else if (tokens.count)
		result = take_tokens(grant, &answer, &tokens);
	else
		result = fail("it is neither a token nor an error of OAuth");
	if (result == 0)
		deliver(grant, &answer, ret_body, ret_type);
	return result;
}

int grant_repeat_answer(const struct grant *grant, const struct login *login, struct bytes *ret_body,
                        const char **ret_type)
{
	const struct bytes body = { pool_strdup(login->answer), strlen(login->answer) };
	struct token_message answer;
	json_nodes tokens;

	if (token_message_parse(&body, &answer) < 0 || tokens_find(answer.fields, &tokens) < 0)
		return -1;
	conceal(login, &tokens);
	deliver(grant, &answer, ret_body, ret_type);
	return 0;
}
