/* Writes the document of SUPERVISOR_WATCH: where a file's next version may come from, and who may read it. */
#include "hooks/secrets/file_watch.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/ipc/supervisor_call.h"
#include "hooks/ipc/supervisor_protocol.h"
#include "hooks/mounts/host_mount.h"
#include "hooks/mounts/sandbox_tmpfs.h"
#include "hooks/scrub/scrub.h"

int watched_namespaces_open(const struct hook_context *context, struct watched_namespaces *ret)
{
	ret->user = hook_open_namespace(context, "user");
	ret->mount = hook_open_namespace(context, "mnt");
	return ret->user < 0 || ret->mount < 0 ? -1 : 0;
}

/* A file that is bound by itself is looked for in its directory, or through the link of a Kubernetes volume.
 */
static int open_top(const struct secret_file *file, struct json *document)
{
	const char *version = strstr(file->real_path, "/..2"), *name = strrchr(file->real_path, '/');
	const char *end = version && version < name ? version : name;
	int fd;

	json_add_boolean(document, "alone", !*file->inside);
	json_add_boolean(document, "cross_mounts", file->is_recursive || !*file->inside);
	if (*file->inside) {
		json_add_string(document, "inside", file->inside);
		fd = fcntl(file->source, F_DUPFD_CLOEXEC, 0);
	} else {
		json_add_string(document, "inside",
		                end == name ? name : pool_printf("/..data%s", strchr(end + 1, '/')));
		fd = open(pool_copy(file->real_path, end + 1 - file->real_path), O_PATH | O_CLOEXEC);
	}
	return fd < 0 ? fail_errno("open its directory") : fd;
}

/* The places below the mount that the container was not shown, and to which no link may lead. */
static int add_hidden(const struct hook_context *context, const struct secret_file *file,
                      const strings *all_paths, struct json *document)
{
	struct json *list = json_add_array(document, "hidden");
	strings paths = strings_copy(&file->covered);
	removals scrubbed;

	if (scrub_read_removals(context->state_fd, &scrubbed) < 0)
		return -1;
	vector_for_each(removal, &scrubbed)
		if (*removal->name == '/')
			strings_add(&paths, removal->name);
	strings_for_each(path, all_paths)
		strings_add(&paths, path);
	strings_for_each(path, &paths) {
		const char *inside =
			path_below(path_unaliased(path), path_unaliased(file->mount_destination));

		if (!text_empty(inside) && !text_equal(path, file->path) &&
		    !strings_contain(&file->other_paths, path))
			json_add_string(list, NULL, inside);
	}
	return 0;
}

static void add_rights(struct json *document, struct file_rights rights)
{
	struct json *object = json_add_object(document, "rights"), *groups = json_add_array(object, "groups");

	json_add_unsigned(object, "uid", rights.uid);
	json_add_unsigned(object, "gid", rights.gid);
	json_add_unsigned(object, "capabilities", rights.capabilities);
	vector_for_each(group, &rights.groups)
		json_add_unsigned(groups, NULL, *group);
}

static struct json *describe(const struct hook_context *context, const char *name,
                             const struct secret_file *file, size_t number)
{
	struct json *document = json_add_object(NULL, NULL);
	struct json *placeholders = json_add_object(document, "placeholders");
	strings shown = strings_copy(&file->other_paths);

	json_add_string(document, "name", name);
	/* By now each value has been overwritten. */
	vector_for_each(field, &file->content.all)
		if (field->key)
			json_add_string(placeholders, field->key, field->value);
	if (!strings_contain(&shown, file->path))
		strings_add(&shown, file->path);
	json_add_strings(document, "shown", &shown);
	json_add_string(
		document, "cover",
		pool_printf("%s/%s", sandbox_tmpfs_path(context->config), secret_file_cover_name(number)));
	json_add_boolean(document, "nested", context->creation->anchors_mounts || context->has_guest);
	json_add_unsigned(document, "first_inode", file->status.st_ino);
	add_rights(document, secret_file_rights(file, context->launch->process));
	return document;
}

int file_watch_ask(const struct hook_context *context, const char *name, const struct secret_file *file,
                   size_t number, const strings *all_paths, struct watched_namespaces namespaces)
{
	struct json *document = describe(context, name, file, number);
	cleanup_close int top = open_top(file, document), document_fd = -1, socket = -1;
	struct message request = { SUPERVISOR_WATCH, .fd_count = WATCH_FD_COUNT };

	if (top < 0 || add_hidden(context, file, all_paths, document) < 0 ||
	    (document_fd = json_memory_file("watch", document)) < 0 ||
	    (socket = supervisor_connect(context->state_fd, context->id)) < 0)
		return -1;
	request.fds[WATCH_FD_DOCUMENT] = document_fd;
	request.fds[WATCH_FD_TOP] = top;
	request.fds[WATCH_FD_USER] = namespaces.user;
	request.fds[WATCH_FD_MOUNT] = namespaces.mount;
	return supervisor_ask(socket, &request, NULL);
}
