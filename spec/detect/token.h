/* Credentials that give themselves away by their shape. Each search takes time linear in the text. */
#pragma once

#include <stdbool.h>

/* The prefix that marks VALUE as a token of a known format, such as "ghp_", or NULL. */
const char *token_prefix(const char *value);

bool text_holds_token(const char *text);
bool text_holds_private_key(const char *text);

/* The "@" that ends the user's name and password in START, which follows "://"; or NULL. */
const char *url_user_end(const char *start);
/* TEXT without the passwords of its URLs, nor user names that are tokens. TEXT itself if it has none. */
const char *text_without_url_passwords(const char *text);
