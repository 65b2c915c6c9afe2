/* Reaches the files of a tree, and keeps the record of how they were at the start. */
#include "hooks/protect/tree.h"

#include <fcntl.h>
#include <linux/openat2.h>

#include "base/cleanup.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"

#define RECORD_FILE "protected.json"
#define RECORD_FORMAT 1
#define RESOLVE_IN_TREE (RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV)

static const struct schema file_schema = {
	sizeof(struct protected_file),
	(const struct field[]){
		FIELD("path", struct protected_file, path, .required = true),
		FIELD("mode", struct protected_file, mode),
		FIELD("identity", struct protected_file, identity),
		FIELD("version", struct protected_file, version),
		FIELD("text", struct protected_file, text),
		FIELD("sealed", struct protected_file, sealed),
		FIELD("copied", struct protected_file, copied),
		{},
	},
};

static const struct schema tree_schema = {
	sizeof(struct tree),
	(const struct field[]){
		FIELD("source", struct tree, source, .required = true),
		FIELD("destination", struct tree, destination, .required = true),
		FIELD("identity", struct tree, identity, .required = true),
		FIELD("copy_suffix", struct tree, copy_suffix, .required = true),
		FIELD("more", struct tree, more),
		FIELD("except", struct tree, except),
		ARRAY("files", struct tree, before, file_schema),
		{},
	},
};

static const struct schema protection_schema = {
	sizeof(struct protection),
	(const struct field[]){
		ARRAY("trees", struct protection, trees, tree_schema),
		FIELD("start", struct protection, start),
		FIELD("archives", struct protection, archives, .required = true),
		FIELD("trust_record", struct protection, trust_record),
		{},
	},
};

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct protected_file *)a)->path, ((const struct protected_file *)b)->path);
}

void tree_sort_before(struct tree *tree)
{
	if (tree->before.count)
		qsort(tree->before.items, tree->before.count, sizeof(*tree->before.items), by_path);
}

static void add_tree(struct json *object, const struct tree *tree)
{
	struct json *files = json_add_array(object, "files");

	json_add_string(object, "source", tree->source);
	json_add_string(object, "destination", tree->destination);
	json_add_string(object, "identity", tree->identity);
	json_add_string(object, "copy_suffix", tree->copy_suffix);
	json_add_strings(object, "more", &tree->more);
	json_add_strings(object, "except", &tree->except);
	vector_for_each(file, &tree->before) {
		struct json *entry = json_add_object(files, NULL);

		json_add_string(entry, "path", file->path);
		json_add_unsigned(entry, "mode", file->mode);
		json_add_string(entry, "identity", file->identity);
		json_add_string(entry, "version", file->version);
		json_add_string(entry, "text", file->text);
		json_add_boolean(entry, "sealed", file->sealed);
		json_add_boolean(entry, "copied", file->copied);
	}
}

int protection_write(int state_fd, const struct protection *protection)
{
	struct json *record = json_add_object(NULL, NULL), *trees = json_add_array(record, "trees");
	const char *text;

	json_add_unsigned(record, "format", RECORD_FORMAT);
	json_add_signed(record, "start", protection->start);
	json_add_string(record, "archives", protection->archives);
	json_add_string(record, "trust_record", protection->trust_record);
	vector_for_each(tree, &protection->trees)
		add_tree(json_add_object(trees, NULL), tree);
	text = json_format(record, JSON_EXACT);
	if (strlen(text) > JSON_SIZE_MAX)
		return fail("there are too many protected files to keep track of");
	return file_replace(state_fd, RECORD_FILE, text, strlen(text), 0600);
}

int protection_read(int state_fd, struct protection *ret)
{
	struct json *record, *format;

	*ret = (struct protection){};
	if (json_read_file(state_fd, RECORD_FILE, &record) < 0)
		return -1;
	format = json_get(record, "format");
	if (!format || !text_equal(format->text, pool_printf("%d", RECORD_FORMAT)))
		return fail(RECORD_FILE " was written by a later agent-runc; use that one");
	return decode(record, &protection_schema, ret);
}

const struct protected_file *tree_before(const struct tree *tree, const char *path)
{
	const struct protected_file wanted = { path };

	return tree->before.count
	               ? bsearch(&wanted, tree->before.items, tree->before.count, sizeof(wanted), by_path)
	               : NULL;
}

const char *tree_path(const char *top, const char *path)
{
	return *top && *path ? pool_printf("%s/%s", top, path) : pool_printf("%s%s", top, path);
}

int file_examine(int directory, const char *name, struct protected_file *file)
{
	struct statx status;
	struct statx_timestamp birth = {};

	if (statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME,
	          &status) < 0)
		return -1;
	/* A new file often gets the number of the one that was just removed. */
	if (status.stx_mask & STATX_BTIME)
		birth = status.stx_btime;
	else if (!S_ISDIR(status.stx_mode))
		birth = status.stx_ctime;
	file->mode = status.stx_mode;
	file->has_other_names = !S_ISDIR(status.stx_mode) && status.stx_nlink > 1;
	file->identity = pool_printf("%llu %lld.%u", status.stx_ino, birth.tv_sec, birth.tv_nsec);
	file->version = pool_printf("%llu %lld.%u", status.stx_ino, status.stx_ctime.tv_sec,
	                            status.stx_ctime.tv_nsec);
	return 0;
}

static int open_below(const struct tree *tree, const char *path)
{
	if (!*path)
		return fcntl(tree->fd, F_DUPFD_CLOEXEC, 0);
	return open_resolving(tree->fd, path, O_PATH | O_NOFOLLOW, RESOLVE_IN_TREE);
}

int tree_unlock(struct tree *tree, const char *path, mode_t needed)
{
	int fd = open_below(tree, path);
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && (status.st_mode & needed) != needed &&
	    status.st_uid == geteuid() && chmod(fd_proc_path(fd), status.st_mode | needed) == 0)
		*vector_push(&tree->unlocked) = (struct protected_file){ path, .mode = status.st_mode };
	return fd;
}

int tree_open_directory(struct tree *tree, const char *path)
{
	/* The dot asks for the right to search it too. */
	const char *inside = tree_path(path, ".");
	int fd = open_resolving(tree->fd, inside, O_RDONLY | O_DIRECTORY, RESOLVE_IN_TREE);

	if (fd >= 0 || errno != EACCES)
		return fd;
	fd = tree_unlock(tree, path, S_IRUSR | S_IXUSR);
	close_fd(&fd);
	return open_resolving(tree->fd, inside, O_RDONLY | O_DIRECTORY, RESOLVE_IN_TREE);
}

const char *tree_read_text(struct tree *tree, const char *path, size_t max)
{
	cleanup_close int fd = tree_unlock(tree, path, S_IRUSR);
	struct bytes content;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    file_read(AT_FDCWD, fd_proc_path(fd), max, &content) < 0)
		return NULL;
	return strlen(content.data) == content.size ? content.data : NULL;
}

int tree_open(struct tree *tree)
{
	struct protected_file top;

	tree->fd = open(tree->source, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (tree->fd < 0 || file_examine(tree->fd, "", &top) < 0)
		return fail_errno("open %s", tree->source);
	tree->identity = tree->identity ?: top.identity;
	if (text_equal(tree->identity, top.identity))
		return 0;
	close_fd(&tree->fd);
	return fail("%s is no longer the same directory", tree->source);
}

void tree_close(struct tree *tree)
{
	while (tree->unlocked.count) {
		const struct protected_file *file = &tree->unlocked.items[--tree->unlocked.count];
		cleanup_close int fd = open_below(tree, file->path);

		if (fd >= 0)
			chmod(fd_proc_path(fd), file->mode & (S_ISDIR(file->mode) ? ALLPERMS : ACCESSPERMS));
	}
	close_fd(&tree->fd);
}
