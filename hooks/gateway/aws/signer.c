/* Derives the signing key, and signs with it. */
#include "hooks/gateway/aws/signer.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <stdio.h>

#include "base/pool.h"
#include "base/text.h"

const char *sha256_of(const void *data, size_t size)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];

	return text_hex(allocated(SHA256(data, size, digest)), SHA256_DIGEST_LENGTH);
}

const char *sha256_of_buffer(struct evbuffer *buffer)
{
	size_t size = evbuffer_get_length(buffer);

	return sha256_of(size ? allocated(evbuffer_pullup(buffer, -1)) : "", size);
}

static const unsigned char *hmac(const void *key, size_t key_size, const char *text)
{
	return allocated(HMAC(EVP_sha256(), key, (int)key_size, (const unsigned char *)text, strlen(text),
	                      pool_alloc(SHA256_DIGEST_LENGTH), NULL));
}

void signer_start(struct signer *signer, const char *secret_key, const char *time, const char *scope)
{
	cleanup_pool struct pool_block *wiped = pool_mark();
	const void *key = pool_printf("AWS4%s", secret_key);
	size_t size = strlen(key);
	char *rest = pool_strdup(scope);

	for (const char *part; (part = strsep(&rest, "/")); size = SHA256_DIGEST_LENGTH)
		key = hmac(key, size, part);
	*signer = (struct signer){};
	snprintf(signer->time_and_scope, sizeof(signer->time_and_scope), "%s\n%s", time, scope);
	memcpy(signer->key, key, sizeof(signer->key));
}

static void sign(struct signer *signer, const char *algorithm, const char *subject)
{
	const char *text = pool_printf("%s\n%s\n%s", algorithm, signer->time_and_scope, subject);

	memcpy(signer->signature,
	       text_hex(hmac(signer->key, sizeof(signer->key), text), SHA256_DIGEST_LENGTH), SIGV4_DIGITS);
}

void signer_sign_request(struct signer *signer, const char *canonical_request)
{
	sign(signer, SIGV4_ALGORITHM, sha256_of(canonical_request, strlen(canonical_request)));
}

void signer_sign_chunk(struct signer *signer, const char *hash)
{
	sign(signer, SIGV4_ALGORITHM "-PAYLOAD",
	     pool_printf("%s\n%s\n%s", signer->signature, sha256_of("", 0), hash));
}

void signer_sign_trailer(struct signer *signer, const char *hash)
{
	sign(signer, SIGV4_ALGORITHM "-TRAILER", pool_printf("%s\n%s", signer->signature, hash));
}

bool signer_agrees(const struct signer *signer, const char *signature)
{
	return CRYPTO_memcmp(signer->signature, signature, SIGV4_DIGITS) == 0;
}
