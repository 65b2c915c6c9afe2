/* Whether what a task sent as a credential is more than a placeholder. */
#pragma once

#include "hooks/gateway/secrets/vault.h"

bool holds_placeholder(const char *text, const struct secret *secret);
/* TEXT itself if it holds none. */
const char *without_placeholders(const char *text);

bool is_foreign(const char *credential);
/* PAIR is "user:password". */
bool is_foreign_pair(const char *pair);
bool is_foreign_path(const char *path);
