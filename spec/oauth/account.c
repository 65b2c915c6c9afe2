/* Reads an address from an answer, or from the claims of its JWTs. */
#include "spec/oauth/account.h"

#include <resolv.h>

#include "base/pool.h"
#include "base/text.h"
#include "spec/oauth/tokens.h"

#define ACCOUNT_LENGTH_MAX 254

struct json *jwt_claims(const char *jwt)
{
	const char *start = strchr(jwt, '.') + 1;
	int length = (int)strcspn(start, ".=");
	char *encoded = pool_printf("%.*s%.*s", length, start, -length & 3, "==="),
	     *decoded = pool_alloc(length + 3);
	struct json *claims;

	for (char *c = encoded; (c = strpbrk(c, "-_"));)
		*c = *c == '-' ? '+' : '/';
	length = b64_pton(encoded, (unsigned char *)decoded, length + 2);
	return length > 0 && json_parse(decoded, length, &claims) == 0 ? claims : NULL;
}

const char *answer_account(struct json *answer)
{
	json_nodes all = json_strings_below(answer);

	pointers_for_each(struct json, node, &all) {
		const char *address = NULL;

		if (jwt_signature(node->text))
			address = json_get_string(jwt_claims(node->text), "email");
		else if (node->key && strcasestr(node->key, "email") && !node_is_token(node))
			address = node->text;
		if (address && strchr(address, '@') && strlen(address) <= ACCOUNT_LENGTH_MAX)
			return address;
	}
	return NULL;
}
