/*
 * Reads a review with libarchive.
 *
 * The tree has each path once, and only directories have children. A hard link names an earlier entry, never
 * a file of the host. So no entry can be reached through a link that another one made.
 */
#include "runtime/apply/reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/file.h"
#include "base/library.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/layers/tar.h"

#define END_MARK_SIZE 1024
#define DEPTH_MAX 512

#define FUNCTIONS(F) \
	F(archive_read_new) \
	F(archive_read_support_format_tar) \
	F(archive_read_open_fd) \
	F(archive_read_next_header) \
	F(archive_read_header_position) \
	F(archive_read_data_block) \
	F(archive_read_free) \
	F(archive_error_string) \
	F(archive_errno) \
	F(archive_entry_pathname) \
	F(archive_entry_symlink) \
	F(archive_entry_hardlink) \
	F(archive_entry_stat)
DEFINE_LINKABLE_LIBRARY(lib, "libarchive.so.13", FUNCTIONS)

static void free_archive(struct archive **archive)
{
	lib.archive_read_free(*archive);
}

#define cleanup_archive __attribute__((cleanup(free_archive)))

static int fail_archive(struct archive *archive)
{
	return fail("it is damaged, or not an uncompressed tar archive: %s",
	            lib.archive_error_string(archive) ?: "it ends too soon");
}

static int begin_at(struct archive *archive, int fd, off_t offset)
{
	if (lseek(fd, offset, SEEK_SET) < 0)
		return fail_errno("seek");
	lib.archive_read_support_format_tar(archive);
	return lib.archive_read_open_fd(archive, fd, 4096) < 0 ? fail_archive(archive) : 0;
}

/* 1, or 0 at the end. In the C locale a name that is not ASCII keeps its bytes, with a warning. */
static int next_header(struct archive *archive, struct archive_entry **ret)
{
	int result = lib.archive_read_next_header(archive, ret);

	if (result == ARCHIVE_OK || (result == ARCHIVE_WARN && lib.archive_errno(archive) == EILSEQ))
		return 1;
	return result == ARCHIVE_EOF ? 0 : fail_archive(archive);
}

static int copy_content(struct archive *archive, off_t size, int fd)
{
	const void *data;
	la_int64_t offset;
	size_t length;
	int result;

	while ((result = lib.archive_read_data_block(archive, &data, &length, &offset)) == ARCHIVE_OK) {
		if (offset < 0 || offset > size || length > (size_t)(size - offset))
			return fail("it has data past its end");
		if (lseek(fd, offset, SEEK_SET) < 0 || fd_write_all(fd, data, length) < 0)
			return fail_errno("write it");
	}
	if (result != ARCHIVE_EOF)
		return fail_archive(archive);
	return ftruncate(fd, size) < 0 ? fail_errno("write it") : 0;
}

int reader_extract(const struct reader *reader, const struct tar_entry *entry, int fd)
{
	cleanup_archive struct archive *archive = allocated(lib.archive_read_new());
	struct archive_entry *header;

	if (begin_at(archive, reader->fd, entry->offset) < 0 || next_header(archive, &header) != 1)
		return fail_archive(archive);
	return copy_content(archive, entry->state.status.st_size, fd);
}

/* Entries and pairs both start with their path. */
static int by_path(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct tar_entry *find(const struct reader *reader, const char *path)
{
	struct tar_entry **found = tfind(&path, &reader->index, by_path);

	return found ? *found : NULL;
}

const struct tar_entry *reader_find(const struct reader *reader, const char *path)
{
	return find(reader, path);
}

const char *reader_base(const struct reader *reader, const char *path)
{
	const pairs *bases = &reader->envelope.bases;
	const struct pair *base =
		bases->count ? bsearch(&path, bases->items, bases->count, sizeof(*base), by_path) : NULL;

	if (!reader->envelope.workspace)
		return NULL;
	return base ? base->value : FINGERPRINT_ABSENT;
}

static int split_path(const char *path, strings *ret)
{
	strings names = text_split(path, "/");

	*ret = (strings){};
	if (*path == '/' || strings_contain(&names, ".."))
		return fail("it leads out of the workspace");
	if (strlen(path) >= PATH_MAX || names.count > DEPTH_MAX)
		return fail("a path may have at most %d bytes and %d parts", PATH_MAX - 1, DEPTH_MAX);
	strings_for_each(name, &names)
		if (!text_equal(name, "."))
			strings_add(ret, name);
	return 0;
}

static struct tar_entry *new_entry(struct reader *reader, const char *path, const char *name)
{
	struct tar_entry *entry = pool_new(struct tar_entry);

	*entry = (struct tar_entry){ path, name, { .status.st_mode = S_IFDIR | 0755 }, .implied = true };
	entry->state.fingerprint = fingerprint_make(&entry->state.status, -1, NULL);
	allocated(tsearch(entry, &reader->index, by_path));
	return entry;
}

/* Moves *AT to its child NAME, which is implied if it is new. */
static int descend(struct reader *reader, struct tar_entry **at, const char *name)
{
	struct tar_entry *parent = *at;
	const char *path = workspace_join(parent->path, name);

	if (!S_ISDIR(parent->state.status.st_mode))
		return fail("it lies below %.200s, which is not a directory", parent->path);
	if (!*name || text_equal(name, ".") || text_equal(name, "..") || text_after(name, WHITEOUT_PREFIX) ||
	    strlen(name) > NAME_MAX)
		return fail("no file of a review can be named \"%.200s\"", name);
	if (!(*at = find(reader, path)))
		*vector_push(&parent->children) = *at = new_entry(reader, path, name);
	return 0;
}

static int read_hard_link(const struct reader *reader, struct tar_entry *entry, const char *target)
{
	struct tar_entry *other;
	strings names;

	if (split_path(target, &names) < 0)
		return -1;
	other = find(reader, strings_join(&names, "/"));
	if (!other || !other->state.status.st_mode || S_ISDIR(other->state.status.st_mode))
		return fail("it is a hard link to no earlier file of the archive");
	entry->original = other->original = other->original ?: other;
	entry->state = other->state;
	entry->target = other->target;
	entry->offset = other->offset;
	return 0;
}

static int read_file(struct archive *archive, struct archive_entry *header, struct tar_entry *entry)
{
	struct stat *status = &entry->state.status;
	const char *target = lib.archive_entry_symlink(header) ?: "";
	cleanup_close int content = -1;

	*status = *(struct stat *)allocated((void *)lib.archive_entry_stat(header));
	status->st_mode &= S_IFMT | ALLPERMS; /* tar's field has room for more */
	entry->offset = lib.archive_read_header_position(archive);
	entry->target = pool_strdup(target);
	if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode) && !S_ISLNK(status->st_mode) &&
	    !S_ISFIFO(status->st_mode))
		return fail("it is a device, or of an unknown type");
	if (S_ISLNK(status->st_mode) && (!*target || strlen(target) >= PATH_MAX))
		return fail("a link's target must have 1 to %d bytes", PATH_MAX - 1);
	if (status->st_size < 0 || status->st_size > FILE_SIZE_MAX)
		return fail("it is longer than 1 TiB");
	if (fingerprint_reads(status) && ((content = memory_file("entry", "", 0)) < 0 ||
	                                  copy_content(archive, status->st_size, content) < 0))
		return -1;
	entry->state.fingerprint = fingerprint_make(status, content, target);
	return entry->state.fingerprint ? 0 : -1;
}

static int add_entry(struct reader *reader, struct archive *archive, struct archive_entry *header,
                     const strings *names)
{
	const char *last = names->items[names->count - 1], *deleted = text_after(last, WHITEOUT_PREFIX);
	const char *link = lib.archive_entry_hardlink(header);
	struct tar_entry *entry = reader->top;

	/* A task may have found one that `apply` left, and must not spoil its review by touching it. */
	if (text_equal(text_after(names->items[0], WHITEOUT_PREFIX) ?: names->items[0], STAGING_DIRECTORY))
		return 0;
	for (size_t i = 0; i < names->count - 1; i++)
		if (descend(reader, &entry, names->items[i]) < 0)
			return -1;
	if (text_equal(last, OPAQUE_MARKER)) {
		entry->opaque = true;
		return entry == reader->top ? fail("it would empty the whole workspace") : 0;
	}
	if (descend(reader, &entry, deleted ?: last) < 0)
		return -1;
	if (!entry->implied)
		return fail("the archive has it twice");
	entry->implied = false;
	if (deleted)
		entry->state = (struct file_state){ .fingerprint = FINGERPRINT_ABSENT };
	else if ((link ? read_hard_link(reader, entry, link) : read_file(archive, header, entry)) < 0)
		return -1;
	return entry->children.count && !S_ISDIR(entry->state.status.st_mode)
	               ? fail("it is not a directory, and other entries lie below it")
	               : 0;
}

/* libarchive takes the end of the file, or one empty block, for the end of the archive. */
static int check_end(int fd, off_t at, off_t size)
{
	static const char zeros[END_MARK_SIZE];
	char block[END_MARK_SIZE];

	if (size - at < END_MARK_SIZE)
		return fail("it is cut short");
	for (ssize_t got; at < size; at += got) {
		got = pread(fd, block, size - at < END_MARK_SIZE ? size - at : END_MARK_SIZE, at);
		if (got <= 0 || memcmp(block, zeros, got) != 0)
			return fail("it is damaged: there is more after its end");
	}
	return 0;
}

static int read_entries(struct reader *reader, off_t size)
{
	cleanup_archive struct archive *archive = allocated(lib.archive_read_new());
	struct archive_entry *header;
	int more;

	if (begin_at(archive, reader->fd, 0) < 0)
		return -1;
	while ((more = next_header(archive, &header)) > 0) {
		const char *path = lib.archive_entry_pathname(header) ?: "";
		strings names;

		if (split_path(path, &names) < 0 ||
		    (names.count && add_entry(reader, archive, header, &names) < 0))
			return fail_within("%.300s", path);
	}
	return more < 0 ? -1 : check_end(reader->fd, lib.archive_read_header_position(archive), size);
}

int reader_open(int fd, struct reader *ret)
{
	pairs *bases = &ret->envelope.bases;
	struct stat status;
	off_t size;

	*ret = (struct reader){ fd };
	ret->top = new_entry(ret, "", "");
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return fail("it is not an ordinary file; name the archive that --review saved");
	if (lib_load() < 0 || envelope_read(fd, &ret->envelope, &size) < 0)
		return -1;
	if (bases->count)
		qsort(bases->items, bases->count, sizeof(*bases->items), by_path);
	return read_entries(ret, size);
}

int reader_open_path(const char *path, struct reader *ret)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0)
		return fail_errno("%s", path);
	return reader_open(fd, ret) < 0 ? fail_within("%s", path) : 0;
}

/* The entries are in the pool. */
static void keep(void *entry)
{
}

void reader_close(struct reader *reader)
{
	tdestroy(reader->index, keep);
	close_fd(&reader->fd);
}
