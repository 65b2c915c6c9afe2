/* Whose login a token endpoint's answer is. Needs libresolv, which only the gateway has. */
#pragma once

#include "base/json.h"

/* NULL if they are no JSON. JWT has a dot. */
struct json *jwt_claims(const char *jwt);
/* An e-mail address in the pool, or NULL. */
const char *answer_account(struct json *answer);
