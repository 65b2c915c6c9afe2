/*
 * Writes and reads format 2 of a review:
 *
 *	a global pax header, whose comment names the format
 *	the tar entries, and their end
 *	the workspace, then each path and its base, each ended by a NUL; then more NULs
 *	the workspace's offset in 20 digits, and the digest of all that comes before it
 *
 * The bases are not in the header, since readers refuse one of more than 1 MiB. The header is what tells a
 * review that was cut short from one of format 1. libarchive can neither write nor show it.
 */
#include "hooks/layers/envelope.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <tar.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/file.h"
#include "base/number.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/layers/digest.h"

#define BLOCK 512
#define RECORD (20 * BLOCK)
#define COMMENT " comment=agent-runc review "
#define FORMAT "31" COMMENT "2\n"
#define OFFSET_LENGTH 20
#define FOOTER_LENGTH (OFFSET_LENGTH + DIGEST_LENGTH)
#define BASES_SIZE_MAX (1 << 30)

struct ustar_header {
	char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8], type, link[100], magic[6],
		version[2], rest[247];
};

struct head {
	struct ustar_header header;
	char records[BLOCK];
};

int envelope_begin(int fd)
{
	struct head head = { { "pax_global_header",
		               "0000644",
		               "0000000",
		               "0000000",
		               "",
		               "00000000000",
		               "       ",
		               'g',
		               "",
		               TMAGIC,
		               { '0', '0' } },
		             FORMAT };
	unsigned sum = ' ';

	sprintf(head.header.size, "%011zo", strlen(FORMAT));
	for (size_t i = 0; i < BLOCK; i++)
		sum += ((unsigned char *)&head)[i];
	sprintf(head.header.checksum, "%07o", sum);
	return fd_write_all(fd, &head, sizeof(head));
}

int envelope_end(int fd, const struct envelope *envelope)
{
	cleanup_close int reader = fd_reopen(fd, O_RDONLY);
	off_t start = lseek(fd, 0, SEEK_CUR);
	size_t size = strlen(envelope->workspace) + 2 + FOOTER_LENGTH;
	const char *digest;
	char *data, *at;

	if (reader < 0)
		return -1;
	vector_for_each(base, &envelope->bases)
		size += strlen(base->key) + strlen(base->value) + 2;
	size = roundup(start + size, RECORD) - start - DIGEST_LENGTH;
	data = pool_alloc(size + 1);
	at = stpcpy(data, envelope->workspace) + 1;
	vector_for_each(base, &envelope->bases)
		at = stpcpy(stpcpy(at, base->key) + 1, base->value) + 1;
	sprintf(data + size - OFFSET_LENGTH, "%0*jd", OFFSET_LENGTH, (intmax_t)start);
	if (fd_write_all(fd, data, size) < 0 || !(digest = digest_file(reader, start + size)))
		return -1;
	return fd_write_all(fd, digest, DIGEST_LENGTH);
}

static const char *read_part(int fd, off_t start, size_t size)
{
	/* With two NULs, so that a path at the very end still has a base. */
	char *data = pool_alloc(size + 2);

	return pread(fd, data, size, start) == (ssize_t)size ? data : NULL;
}

static int read_bases(int fd, off_t start, off_t end, struct envelope *ret)
{
	const char *data, *at;

	if (end - start > BASES_SIZE_MAX)
		return fail("its list of files is longer than 1 GiB");
	if (!(data = read_part(fd, start, end - start)))
		return fail_errno("read it");
	if (!text_equal(path_clean(data), data))
		return fail("its workspace is not an absolute path");
	ret->workspace = data;
	for (at = data + strlen(data) + 1; at < data + (end - start) && *at; at += strlen(at) + 1) {
		const char *path = at;

		at += strlen(at) + 1;
		*vector_push(&ret->bases) = (struct pair){ path, at };
	}
	return 0;
}

int envelope_read(int fd, struct envelope *ret, off_t *ret_size)
{
	const struct head *head = (const struct head *)read_part(fd, 0, sizeof(*head));
	off_t size = *ret_size = lseek(fd, 0, SEEK_END);
	const char *footer, *digest;
	uint64_t start;

	*ret = (struct envelope){};
	if (!head || head->header.type != 'g' || !strstr(pool_copy(head->records, BLOCK), COMMENT))
		return 0;
	if (memcmp(head->records, FORMAT, strlen(FORMAT)) != 0)
		return fail("it is damaged, or a later agent-runc wrote it; use that one");
	if (!(digest = digest_file(fd, size - DIGEST_LENGTH)))
		return -1;
	footer = read_part(fd, size - FOOTER_LENGTH, FOOTER_LENGTH);
	if (!footer || !text_equal(footer + OFFSET_LENGTH, digest) ||
	    parse_unsigned(pool_copy(footer, OFFSET_LENGTH), size - FOOTER_LENGTH, &start) < 0)
		return fail("it is damaged or cut short: its digest does not match");
	*ret_size = (off_t)start;
	return read_bases(fd, *ret_size, size - FOOTER_LENGTH, ret);
}
