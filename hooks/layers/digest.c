/* Hashes with libcrypto, which only the commands that need it load. */
#include "hooks/layers/digest.h"

/* EVP would read openssl.cnf, which can name libraries, and bring all of OpenSSL into a portable build. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/error.h"
#include "base/library.h"
#include "base/pool.h"
#include "base/text.h"

#define FUNCTIONS(F) F(SHA256_Init) F(SHA256_Update) F(SHA256_Final)
DEFINE_LINKABLE_LIBRARY(lib, "libcrypto.so.3", FUNCTIONS)

static int hash(int fd, off_t size, unsigned char *ret)
{
	static char buffer[1 << 16];
	SHA256_CTX context;
	bool good = lib.SHA256_Init(&context);
	ssize_t got = 1;

	for (off_t at = 0; good && got && at < size; at += got) {
		got = pread(fd, buffer, MIN((off_t)sizeof(buffer), size - at), at);
		if (got < 0)
			return fail_errno("read it");
		good = lib.SHA256_Update(&context, buffer, got);
	}
	return good && lib.SHA256_Final(ret, &context) ? 0 : fail("OpenSSL gives no SHA-256");
}

const char *digest_file(int fd, off_t size)
{
	unsigned char sum[DIGEST_LENGTH / 2];

	return lib_load() < 0 || hash(fd, size, sum) < 0 ? NULL : text_hex(sum, sizeof(sum));
}
