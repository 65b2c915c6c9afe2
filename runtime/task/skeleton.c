/* The root of a task that has no image: a few files around the host's own programs. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "runtime/task/nesting.h"
#include "runtime/task/task.h"

/* Most of these are links into /usr. */
static const char top_directories[] = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /opt /nix/store";

/* /etc is shown by a list of what programs need, never by a list of what is secret. */
static const char settings[] =
	"/etc/{alternatives,ld.so.cache,ld.so.conf,ld.so.conf.d,localtime,timezone,locale.alias,os-release,"
	"debian_version,protocols,services,mime.types,magic,terminfo,inputrc,fonts,ssl/certs,ssl/openssl.cnf,"
	"ssl/cert.pem,pki/ca-trust,pki/java,pki/tls/certs,pki/tls/cert.pem,pki/tls/openssl.cnf,crypto-policies,"
	"ca-certificates/extracted,python3*,perl,java-*-openjdk,java,maven/m2.conf,maven/logging,chromium.d}";

static bool is_link(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool task_is_system_top(const char *path)
{
	strings tops = text_split(top_directories, " ");

	return strings_contain(&tops, path);
}

strings task_system_paths(void)
{
	static strings paths;
	strings tops = text_split(top_directories, " ");
	glob_t found;

	if (paths.count)
		return paths;
	strings_for_each(path, &tops)
		if (!is_link(path) && access(path, F_OK) == 0)
			strings_add(&paths, path);
	if (glob(settings, GLOB_BRACE, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			if (access(found.gl_pathv[i], F_OK) == 0)
				strings_add(&paths, pool_strdup(found.gl_pathv[i]));
	globfree(&found);
	return paths;
}

static int copy_links(int root)
{
	strings tops = text_split(top_directories, " ");

	strings_for_each(path, &tops) {
		char target[PATH_MAX] = "";

		if (readlink(path, target, sizeof(target) - 1) > 0 && symlinkat(target, root, path + 1) < 0 &&
		    errno != EEXIST && errno != ENOENT)
			return fail_errno("link %s", path);
	}
	return 0;
}

static int write_settings(const struct task *task, int root)
{
	const struct passwd *user = getpwuid(nesting_uid(task));
	const char *name = user ? user->pw_name : "task";
	const char *const files[][2] = {
		{ "etc/passwd",
		  pool_printf("%s:x:%u:%u::%s:/bin/sh\n", name, nesting_uid(task), task->gid, task->home) },
		{ "etc/group", pool_printf("%s:x:%u:\n", name, task->gid) },
		{ "etc/hosts", "127.0.0.1 localhost\n::1 localhost\n" },
		{ "etc/resolv.conf", "nameserver 127.0.0.1\n" },
		{ "etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n" },
	};

	if (mkdirat(root, "etc", 0755) < 0 && errno != EEXIST)
		return fail_errno("create etc");
	array_for_each(file, files)
		if (file_replace(root, (*file)[0], (*file)[1], strlen((*file)[1]), 0644) < 0)
			return -1;
	return 0;
}

/* One whose name is taken, or that a bind covers, is left out. */
static int write_links(const struct task *task, int root)
{
	vector_for_each(link, &task->links) {
		const char *name;
		cleanup_close int parent = rootpath_make_parent(root, link->key, &name);

		if (parent < 0 || (symlinkat(link->value, parent, name) < 0 && errno != EEXIST))
			return fail_errno("link %s", link->key);
	}
	return 0;
}

int task_write_skeleton(const struct task *task, const char *directory)
{
	mode_t mask = umask(0);
	cleanup_close int root =
		directory_make(directory, 0755) < 0 ? -1 : open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int result = root < 0 ? fail_errno("create it") : copy_links(root);

	if (result == 0)
		result = write_settings(task, root);
	if (result == 0)
		result = write_links(task, root);
	umask(mask);
	return result < 0 ? fail_within("%s", directory) : 0;
}
