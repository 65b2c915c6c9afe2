/*
 * The real values of secrets.
 *
 * A placeholder stays while the value behind it changes, to any length. Every value of a name is redacted
 * from the responses of the hosts that the name is bound to, also from those that are running. One that was
 * replaced or removed is redacted for a while longer, and then wiped.
 */
#pragma once

#include <time.h>

#include "base/vector.h"
#include "hooks/gateway/secrets/encodings.h"
#include "hooks/gateway/secrets/redactor.h"

#define SECRETS_MAX 256
/* A replaced value stays until it expires, within these bounds, or until so many of its name have followed.
 */
#define RETIRED_SECONDS_MIN 60
#define RETIRED_SECONDS_MAX 3600
#define RETIRED_PER_NAME_MAX 32

/* Any change to the vault may free it. Across events, keep a copy of the placeholder instead. */
struct secret {
	char *name, *placeholder, *value;
	time_t expires; /* by time(), or 0. It is used even after that, until its room is needed */
	bool is_alias; /* a second placeholder, of another length, for the same value */
};

/*
 * For a value that a container is started with. Returns its placeholder, which is as long as PROPOSAL: one
 * that NAME has for it already, else PROPOSAL. A value that has been replaced stands for its successor, and a
 * placeholder for itself. NULL on failure.
 */
const char *vault_add(const char *name, const char *value, const char *proposal);

/* Adds a secret, or replaces the value behind PLACEHOLDER. All is copied. Fails at SECRETS_MAX unexpired. */
int vault_put(const char *name, const char *placeholder, const char *value, time_t expires);
/* Replaces the value behind PLACEHOLDER, or with NULL behind all of NAME's. Fails if there is none. */
int vault_set(const char *name, const char *placeholder, const char *value);
/* Fails as vault_set would, and changes nothing. */
int vault_check_set(const char *name, const char *placeholder, const char *value);
void vault_remove(const char *placeholder);

/* NULL if there is none. */
const struct secret *vault_find(const char *placeholder);
/* The secret after PREVIOUS, or the first after NULL; NULL after the last. */
const struct secret *vault_next(const struct secret *previous);

/* Removes the values of NAMES: those of now for as long as it lives, and later ones while the vault has them.
 */
struct redactor *vault_redactor(const strings *names);
/* TEXT with placeholders for all values that stand in it literally. */
const char *vault_conceal(const char *text);
/* Wipes the replaced values whose time is over at NOW. A timer calls it. */
void vault_sweep(time_t now);
