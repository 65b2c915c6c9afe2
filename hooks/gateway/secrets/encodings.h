/* The texts that stand for a value, although they do not show its characters. */
#pragma once

#include "hooks/gateway/secrets/lexicon.h"

/* Turns VALUE into PLACEHOLDER, also where a server has encoded it. */
struct lexicon *encodings_of(const char *value, const char *placeholder);

/* In the pool. Decoding gives NULL for what is not base64, or holds a NUL. */
char *base64_encode(const char *text);
char *base64_decode(const char *text);
