/* Copies the user's settings, without the files that hold a secret. */
#include "runtime/task/home/copy.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "runtime/task/places.h"
#include "spec/detect/credential_files.h"

#define COPY_SIZE_MAX (16 << 20)
#define COPY_DEPTH_MAX 32

struct copying {
	const struct task *task;
	const char *home, *target;
	strings above; /* the real directories that are being copied */
};

static int leave_out(const char *path, const char *why)
{
	log_warning("~%s is not copied into the task's home: %s", path, why);
	return 0;
}

static int make_directories(const struct copying *copying, const char *path)
{
	for (const char *rest = path; *rest;) {
		const char *made;

		rest = strchrnul(rest + 1, '/');
		made = pool_printf("%s%.*s", copying->target, (int)(rest - path), path);
		if ((mkdir(made, 0700) < 0 && errno != EEXIST) ||
		    lchown(made, copying->task->uid, copying->task->gid) < 0)
			return fail_errno("create %s", made);
	}
	return 0;
}

static int copy_file(const struct copying *copying, const char *path, const char *real, mode_t mode)
{
	cleanup_pool struct pool_block *scope = pool_mark();
	const char *made = pool_printf("%s%s", copying->target, path);
	enum credential_file_kind kind = credential_file_kind(path);
	struct bytes content;

	if (file_read(AT_FDCWD, real, COPY_SIZE_MAX, &content) < 0)
		return is_machine_fault(error_code()) ? -1 : leave_out(path, error_text());
	if (credential_file_holds_secret(kind ?: STORE_TEXT, &content))
		return leave_out(path, "it holds a secret");
	if (make_directories(copying, pool_copy(path, strrchr(path, '/') - path)) < 0 ||
	    file_replace(AT_FDCWD, made, content.data, content.size, (mode & S_IRWXU) | S_IRUSR | S_IWUSR) <
	            0)
		return -1;
	return lchown(made, copying->task->uid, copying->task->gid) < 0 ? fail_errno("create %s", made) : 0;
}

/* Links are followed, as dotfile managers make them; but not out of the workspace, where a task makes them.
 */
static int copy(struct copying *copying, const char *path)
{
	const char *source = pool_printf("%s%s", copying->home, path), *real = path_real(source);
	const char *parent = path_real(path_clean(pool_printf("%s/..", source)));
	struct stat status;
	strings names;

	if (!real || !parent || stat(real, &status) < 0 || strings_contain(&copying->above, real))
		return 0;
	if (credential_store_contains(path) || credential_store_contains(real))
		return leave_out(path, "it holds a secret");
	if (path_below(parent, copying->task->workspace) && !path_below(real, copying->task->workspace))
		return leave_out(path, "it is a link out of the workspace");
	if (!S_ISDIR(status.st_mode))
		return S_ISREG(status.st_mode) ? copy_file(copying, path, real, status.st_mode) : 0;
	if (copying->above.count >= COPY_DEPTH_MAX)
		return leave_out(path, "it lies too deep");
	if (directory_list(AT_FDCWD, real, &names) < 0)
		return leave_out(path, error_text());
	if (make_directories(copying, path) < 0)
		return -1;
	strings_add(&copying->above, real);
	strings_for_each(name, &names)
		if (copy(copying, pool_printf("%s/%s", path, name)) < 0)
			return -1;
	copying->above.items[--copying->above.count] = NULL;
	return 0;
}

int home_copy_into(const struct task *task, const char *directory)
{
	struct copying copying = { task, caller_home(), directory };

	strings_for_each(path, &task->copies)
		if (copying.home && copy(&copying, path) < 0)
			return -1;
	return 0;
}
