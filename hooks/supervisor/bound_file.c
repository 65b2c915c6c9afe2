/* Finds and opens a bound file, and passes it to the gateway unread. */
#include "hooks/supervisor/bound_file.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/ipc/gateway_protocol.h"
#include "hooks/ipc/netns.h"
#include "hooks/ipc/supervisor_protocol.h"

static int decode_groups(const struct json *value, const struct field *field, void *member)
{
	group_ids *groups = member;

	json_for_each(item, value) {
		uint64_t id;

		if (decode_expect(item, JSON_NUMBER) < 0 || parse_unsigned(item->text, UINT32_MAX, &id) < 0)
			return -1;
		*vector_push(groups) = id;
	}
	return 0;
}

static const struct schema rights_schema = {
	sizeof(struct file_rights),
	(const struct field[]){
		FIELD("uid", struct file_rights, uid, .required = true),
		FIELD("gid", struct file_rights, gid, .required = true),
		FIELD_WITH(decode_groups, "groups", struct file_rights, groups),
		FIELD("capabilities", struct file_rights, capabilities),
		{},
	},
};

static const struct schema file_schema = {
	sizeof(struct bound_file),
	(const struct field[]){
		FIELD("name", struct bound_file, name, .required = true),
		FIELD("inside", struct bound_file, inside, .required = true),
		FIELD("alone", struct bound_file, alone),
		FIELD("cross_mounts", struct bound_file, cross_mounts),
		FIELD("hidden", struct bound_file, hidden),
		FIELD("first_inode", struct bound_file, first_inode),
		OBJECT("rights", struct bound_file, rights, rights_schema, .required = true),
		FIELD("placeholders", struct bound_file, placeholders),
		FIELD("shown", struct bound_file, shown),
		FIELD("cover", struct bound_file, cover, .required = true),
		FIELD("nested", struct bound_file, nested),
		{},
	},
};

int bound_file_init(struct bound_file *file, struct message *request)
{
	struct json *document;
	int *fds = request->fds;

	if (request->fd_count != WATCH_FD_COUNT)
		return fail("the file to watch came without its descriptors");
	if (json_read_fd(fds[WATCH_FD_DOCUMENT], &document) < 0 || decode(document, &file_schema, file) < 0)
		return -1;
	file->top = take_fd(&fds[WATCH_FD_TOP]);
	file->mount_fd = take_fd(&fds[WATCH_FD_MOUNT]);
	file->user_fd = namespace_is_ours(fds[WATCH_FD_USER], "user") ? -1 : take_fd(&fds[WATCH_FD_USER]);
	return 0;
}

int bound_file_find(const struct bound_file *file, struct stat *ret_status, const char **ret_real)
{
	cleanup_close int fd = open_in_source(file->top, file->inside, file->cross_mounts);
	const char *top, *real;

	if (fd < 0 && errno == EXDEV)
		return fail("a link leads out of its directory");
	if (fd < 0 || fstat(fd, ret_status) < 0)
		return fail_errno("open the file");
	if (!(top = fd_path(file->top)) || !(real = fd_path(fd)))
		return -1;
	*ret_real = path_below(real, top);
	return *ret_real && ret_status->st_nlink ? take_fd(&fd) : fail_code(ENOENT, "open the file");
}

/* Each version of a Kubernetes volume has a directory of its own. */
static const char *without_version(const char *path)
{
	return text_after(path, "/..") ? strchrnul(path + 1, '/') : path;
}

static bool was_shown(const struct bound_file *file, const char *real)
{
	if (file->alone)
		return text_equal(without_version(real), without_version(file->inside));
	strings_for_each(path, &file->hidden)
		if (path_below(real, path) && !text_equal(real, file->inside))
			return false;
	return true;
}

int bound_file_open(const struct bound_file *file, int path_fd, const struct stat *status, const char *real)
{
	if (!S_ISREG(status->st_mode))
		return fail("not a regular file");
	if (!was_shown(file, real))
		return fail("a link leads to a file that the container was not given");
	if (status->st_nlink > 1 && status->st_ino != file->first_inode)
		return fail("the file has other hard links, and may be one that the container was not given");
	if (file_rights_check(&file->rights, file->user_fd, file->alone ? path_fd : file->top,
	                      file->alone ? "" : file->inside, status) < 0)
		return -1;
	return fd_reopen(path_fd, O_RDONLY | O_NONBLOCK);
}

/* The reply is not awaited: the gateway records the outcome, and must not be able to hold us up. */
int bound_file_hand_over(const struct bound_file *file, int fd)
{
	struct json *call = json_add_object(NULL, NULL),
		    *placeholders = json_add_object(call, "placeholders");
	cleanup_close int gateway = -1;
	const char *text;

	json_add_string(call, "call", "file");
	json_add_string(call, "name", file->name);
	json_add_string(call, "fault", fd < 0 ? error_text() : NULL);
	vector_for_each(placeholder, &file->placeholders)
		json_add_string(placeholders, placeholder->key, placeholder->value);
	text = json_format(call, JSON_COMPACT);
	gateway = unix_connect(SUPERVISOR_FD_STATE, GATEWAY_SOCKET, SOCK_STREAM | SOCK_NONBLOCK);
	return gateway < 0 ? -1 : unix_send(gateway, text, strlen(text), &fd, fd >= 0);
}
