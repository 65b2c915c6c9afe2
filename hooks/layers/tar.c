/*
 * Writes changes as a tar archive with whiteouts.
 *
 * Each file is opened once, as a path alone, and all that is written of it comes from that descriptor.
 */
#include "hooks/layers/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <locale.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/xattr.h>

#include "base/cleanup.h"
#include "base/library.h"
#include "base/log.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"

#define NOBODY 65534
/* libarchive must be handed a file's holes too, although it does not read them. */
#define ZEROS_SIZE (1 << 28)

#define FUNCTIONS(F) \
	F(archive_write_new) \
	F(archive_write_set_format_pax_restricted) \
	F(archive_write_set_options) \
	F(archive_write_open_fd) \
	F(archive_write_header) \
	F(archive_write_data) \
	F(archive_write_close) \
	F(archive_write_free) \
	F(archive_error_string) \
	F(archive_errno) \
	F(archive_entry_new) \
	F(archive_entry_clear) \
	F(archive_entry_free) \
	F(archive_entry_copy_pathname) \
	F(archive_entry_copy_stat) \
	F(archive_entry_copy_symlink) \
	F(archive_entry_size) \
	F(archive_entry_xattr_add_entry) \
	F(archive_entry_sparse_add_entry) \
	F(archive_entry_linkresolver_new) \
	F(archive_entry_linkresolver_set_strategy) \
	F(archive_entry_linkresolver_free) \
	F(archive_entry_linkify)
DEFINE_LINKABLE_LIBRARY(lib, "libarchive.so.13", FUNCTIONS)

struct writer {
	const struct changes *changes;
	const struct envelope *envelope; /* NULL for a plain layer */
	int fd;
	bool enveloped;
	struct archive *archive;
	struct archive_entry *entry;
	struct archive_entry_linkresolver *links;
	void *zeros;
	/* The last path, unless it was a directory: an entry below a link would be unpacked through it. */
	const char *dead_end;
	int left_out;
};

struct extent {
	off_t start, end;
};

typedef VECTOR(struct extent) extents;

static int fail_archive(const struct writer *writer)
{
	return fail_code(MAX(lib.archive_errno(writer->archive), 0), "%s",
	                 lib.archive_error_string(writer->archive) ?: "write the archive");
}

static int leave_out(struct writer *writer, const struct change *change, const char *reason)
{
	writer->left_out++;
	log_warning("%s: left out, since %s", text_escape(change->path), reason);
	return 0;
}

static uint32_t id_in_container(const id_mappings *mappings, uint32_t id)
{
	vector_for_each(mapping, mappings)
		if (id >= mapping->host_id && id - mapping->host_id < mapping->size)
			return id - mapping->host_id + mapping->container_id;
	return mappings->count ? NOBODY : id;
}

static void begin_entry(const struct writer *writer, const char *path, const struct stat *status)
{
	lib.archive_entry_clear(writer->entry);
	lib.archive_entry_copy_pathname(writer->entry, path);
	lib.archive_entry_copy_stat(writer->entry, status);
}

static int write_header(struct writer *writer)
{
	/* Only now, since some readers refuse a global header that no entry follows. */
	if (writer->envelope && !writer->enveloped && envelope_begin(writer->fd) < 0)
		return -1;
	writer->enveloped = writer->envelope;
	/* The warning is for a name that is not UTF-8, which is stored as it is. */
	return lib.archive_write_header(writer->archive, writer->entry) < ARCHIVE_WARN ? fail_archive(writer)
	                                                                               : 0;
}

static int write_marker(struct writer *writer, const char *path)
{
	begin_entry(writer, path, &(struct stat){ .st_mode = S_IFREG | 0644, .st_nlink = 1 });
	return write_header(writer);
}

static int add_xattrs(const struct writer *writer, int fd)
{
	static char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
	const char *path = fd_proc_path(fd);
	ssize_t length = listxattr(path, names, sizeof(names));

	if (length < 0 && errno == ENOTSUP)
		return 0;
	if (length < 0)
		return fail_errno("list its extended attributes");
	for (const char *name = names; name < names + length; name += strlen(name) + 1) {
		ssize_t size = getxattr(path, name, value, sizeof(value));

		if (size >= 0 && !text_after(name, "trusted.overlay.") && !text_after(name, "user.overlay."))
			lib.archive_entry_xattr_add_entry(writer->entry, name, value, size);
	}
	return 0;
}

/* The last extent ends with the file, and may be empty. */
static extents find_data(int fd, off_t size)
{
	extents found = {};

	for (off_t end = 0; end < size;) {
		off_t start = lseek(fd, end, SEEK_DATA);

		if (start < 0 || start > size)
			start = size;
		end = lseek(fd, start, SEEK_HOLE);
		if (end <= start || end > size)
			end = size;
		*vector_push(&found) = (struct extent){ start, end };
	}
	return found;
}

/* What FD does not yield, because it is -1 or the file has shrunk, is zeros. */
static int write_range(const struct writer *writer, int fd, off_t start, off_t end)
{
	static char buffer[1 << 16];

	while (start < end) {
		ssize_t got = fd < 0 ? 0 : pread(fd, buffer, MIN((off_t)sizeof(buffer), end - start), start);
		off_t size = got ?: MIN(ZEROS_SIZE, end - start);

		if (got < 0)
			return fail_errno("read it");
		if (lib.archive_write_data(writer->archive, got ? buffer : writer->zeros, size) < 0)
			return fail_archive(writer);
		start += size;
	}
	return 0;
}

static int write_with_content(struct writer *writer, int path_fd, off_t size)
{
	cleanup_close int fd = fd_reopen(path_fd, O_RDONLY | O_NONBLOCK);
	off_t position = 0;
	extents data;

	if (fd < 0)
		return -1;
	data = find_data(fd, size);
	vector_for_each(extent, &data)
		lib.archive_entry_sparse_add_entry(writer->entry, extent->start, extent->end - extent->start);
	if (write_header(writer) < 0)
		return -1;
	vector_for_each(extent, &data) {
		if (write_range(writer, -1, position, extent->start) < 0 ||
		    write_range(writer, fd, extent->start, extent->end) < 0)
			return -1;
		position = extent->end;
	}
	return 0;
}

static int write_file(struct writer *writer, const struct change *change, const char *path)
{
	cleanup_close int fd = change_open(change);
	struct archive_entry *entry = writer->entry, *spare;
	char target[PATH_MAX] = "";
	struct stat status;

	if (fd < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
		return fail_errno("open it");
	if (fd < 0 || fstat(fd, &status) < 0 || (S_ISCHR(status.st_mode) && !status.st_rdev))
		return leave_out(writer, change, "the task has just removed it");
	if (S_ISSOCK(status.st_mode))
		return leave_out(writer, change, "an archive cannot hold a socket");
	if (status.st_size > FILE_SIZE_MAX)
		return leave_out(writer, change, "it is longer than 1 TiB");
	status.st_uid = id_in_container(&writer->changes->uids, status.st_uid);
	status.st_gid = id_in_container(&writer->changes->gids, status.st_gid);
	begin_entry(writer, path, &status);
	if (S_ISLNK(status.st_mode)) {
		if (readlinkat(fd, "", target, sizeof(target) - 1) < 0)
			return fail_errno("read the link");
		lib.archive_entry_copy_symlink(entry, target);
	}
	if (add_xattrs(writer, fd) < 0)
		return -1;
	/* A further name of a file becomes a link, and loses its size. */
	lib.archive_entry_linkify(writer->links, &entry, &spare);
	if (S_ISREG(status.st_mode) && lib.archive_entry_size(entry))
		return write_with_content(writer, fd, status.st_size);
	if (write_header(writer) < 0)
		return -1;
	if (!S_ISDIR(status.st_mode))
		return 0;
	writer->dead_end = NULL;
	return change->opaque ? write_marker(writer, pool_printf("%s/" OPAQUE_MARKER, path)) : 0;
}

static int write_change(struct writer *writer, const struct change *change, const char *top)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	const char *rooted = path_below(change->path, top), *path = rooted + 1,
		   *name = strrchr(rooted, '/') + 1;

	if (change->implied)
		return 0;
	if (writer->dead_end && path_below(change->path, writer->dead_end)) {
		writer->left_out++;
		return 0;
	}
	writer->dead_end = change->path;
	if (text_after(name, WHITEOUT_PREFIX))
		return leave_out(writer, change,
		                 "a name that starts with " WHITEOUT_PREFIX " would delete another file");
	if (change->kind == CHANGE_DELETED)
		return write_marker(writer,
		                    pool_printf("%.*s" WHITEOUT_PREFIX "%s", (int)(name - path), path, name));
	return write_file(writer, change, path);
}

static int write_archive(struct writer *writer, const char *top)
{
	if (writer->zeros == MAP_FAILED)
		return fail_errno("map memory");
	lib.archive_entry_linkresolver_set_strategy(writer->links, ARCHIVE_FORMAT_TAR_PAX_RESTRICTED);
	if (lib.archive_write_set_format_pax_restricted(writer->archive) < 0 ||
	    lib.archive_write_set_options(writer->archive, "xattrheader=SCHILY") < 0 ||
	    lib.archive_write_open_fd(writer->archive, writer->fd) < 0)
		return fail_archive(writer);
	vector_for_each(change, &writer->changes->list)
		if (write_change(writer, change, top) < 0)
			return fail_within("%.300s", change->path);
	if (lib.archive_write_close(writer->archive) < 0)
		return fail_archive(writer);
	return writer->enveloped ? envelope_end(writer->fd, writer->envelope) : 0;
}

int tar_write(int fd, const struct changes *changes, const char *top, const struct envelope *envelope)
{
	struct writer writer = { changes, envelope, fd };
	int result;

	if (lib_load() < 0)
		return -1;
	/* libarchive takes names to be in the locale's encoding. */
	setlocale(LC_CTYPE, "C.UTF-8");
	writer.archive = allocated(lib.archive_write_new());
	writer.entry = allocated(lib.archive_entry_new());
	writer.links = allocated(lib.archive_entry_linkresolver_new());
	writer.zeros = mmap(NULL, ZEROS_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	result = write_archive(&writer, top);
	munmap(writer.zeros, ZEROS_SIZE);
	lib.archive_entry_linkresolver_free(writer.links);
	lib.archive_entry_free(writer.entry);
	lib.archive_write_free(writer.archive);
	return result < 0 ? -1 : writer.left_out;
}
