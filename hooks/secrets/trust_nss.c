/*
 * Lists the sandbox's NSS database among the modules of the user's own.
 *
 * NSS reads no variable, only the pkcs11.txt beside a database. A mount over that file adds ours as a second,
 * read-only one, so the user's keeps its certificates and never gets the sandbox's. Where the file is
 * missing, an empty one is made to mount on, but only in a file system that ends with the container.
 */
#include "hooks/secrets/trust_nss.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/compat.h"
#include "base/log.h"
#include "base/passwd.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/mounts/sandbox_tmpfs.h"
#include "hooks/secrets/trust_store.h"

#define DATABASE "nssdb"
#define MODULES "pkcs11.txt"

static bool has_nss(int root)
{
	static const char *const directories[] = { "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu", "lib64",
		                                   "lib" };

	array_for_each(directory, directories) {
		cleanup_close int fd =
			rootpath_open(root, pool_printf("/usr/%s/libnss3.so", *directory), O_PATH);

		if (fd >= 0)
			return true;
	}
	return false;
}

/* 0 if it is not known. */
static dev_t device_of(int directory, const char *name)
{
	struct stat status;

	return fstatat(directory, name, &status, AT_EMPTY_PATH) < 0 ? 0 : status.st_dev;
}

/* An engine's layer or our own, as opposed to a directory that merely lies in an overlay. */
static bool is_layer(int root)
{
	dev_t above = device_of(root, "..");

	return (fd_is_on(root, OVERLAYFS_SUPER_MAGIC) || fd_is_on(root, FUSE_SUPER_MAGIC)) && above &&
	       above != device_of(root, "");
}

static bool ends_with_container(const struct hook_context *context, int directory)
{
	int root = context->creation->root_fd;
	dev_t device = device_of(directory, "");

	/* A layer may be committed to an image, so it gets nothing that no program in it could read. */
	if (device == device_of(root, ""))
		return is_layer(root) && has_nss(root);
	mounts_for_each(mount, context->config) {
		cleanup_close int fd = -1;

		if (!mount->bind && text_equal(mount->type, "tmpfs") &&
		    (fd = rootpath_open(root, mount->destination, O_PATH)) >= 0 && device &&
		    device == device_of(fd, ""))
			return true;
	}
	return false;
}

/* Makes NAME in the directory at PATH for the container's user, unless it is there. */
static int provide(const struct hook_context *context, const char *path, const char *name, mode_t mode)
{
	const struct user *user = &context->launch->process->user;
	cleanup_close int directory = rootpath_open(context->creation->root_fd, path, O_PATH | O_DIRECTORY);

	if (directory < 0)
		return -1;
	if (faccessat(directory, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return 0;
	if (!ends_with_container(context, directory))
		return fail("%s is not ours to write to", path);
	if ((S_ISDIR(mode) ? mkdirat(directory, name, mode) : mknodat(directory, name, mode, 0)) < 0 ||
	    fchownat(directory, name, user->uid, user->gid, AT_SYMLINK_NOFOLLOW) < 0)
		return fail_errno("create %s in %s", name, path);
	return 0;
}

/* Shows the list in the database at PATH with MODULE at its end, by way of the file NAME in TMPFS. */
static int extend_list(int root, const char *path, const char *module, int tmpfs, const char *name)
{
	const char *list = pool_printf("%s/" MODULES, path), *content;
	cleanup_close int file = rootpath_open(root, list, O_PATH | O_NOFOLLOW);
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0 || !S_ISREG(status.st_mode))
		return fail("%s is no regular file", list);
	content = trust_store_read(root, list).data;
	if (strstr(content, module))
		return 0;
	content = pool_printf("%s%s%s", content, *content ? "\n\n" : "", module);
	if (sandbox_tmpfs_write(tmpfs, name, content, strlen(content)) < 0)
		return -1;
	return sandbox_tmpfs_cover(tmpfs, name, file);
}

/* Chromium takes ~/.pki if that is there. Otherwise newer versions follow XDG. */
static int extend_home(const struct hook_context *context, const char *module, int tmpfs)
{
	const struct process *process = context->launch->process;
	const char *home = environment_get(&process->env, "HOME");
	const char *data = environment_get(&process->env, "XDG_DATA_HOME"), *pki, *database;
	int root = context->creation->root_fd;
	bool follows_xdg;

	if (text_empty(home) && passwd_home(root, process->user.uid, &home) < 0)
		return -1;
	home = home ?: "/";
	data = text_empty(data) ? pool_printf("%s/.local/share", home) : data;
	pki = pool_printf("%s/.pki", home);
	database = pool_printf("%s/" DATABASE, pki);
	follows_xdg =
		extend_list(root, pool_printf("%s/pki/" DATABASE, data), module, tmpfs, "xdg-" MODULES) == 0;
	if (!follows_xdg && (provide(context, home, ".pki", S_IFDIR | 0700) < 0 ||
	                     provide(context, pki, DATABASE, S_IFDIR | 0700) < 0 ||
	                     provide(context, database, MODULES, S_IFREG | 0600) < 0))
		return -1;
	return extend_list(root, database, module, tmpfs, "home-" MODULES) < 0 && !follows_xdg ? -1 : 0;
}

int trust_nss_install(const struct hook_context *context, int tmpfs, const struct bytes *database)
{
	const char *module = pool_printf("library=libsoftokn3.so\nname=agent-runc\n"
	                                 "parameters=configdir='sql:%s/" DATABASE "' "
	                                 "tokenDescription='agent-runc' flags=readOnly,noKeyDB\n\n",
	                                 sandbox_tmpfs_path(context->config));

	if (mkdirat(tmpfs, DATABASE, 0755) < 0)
		return fail_errno("create " DATABASE);
	if (sandbox_tmpfs_write(tmpfs, DATABASE "/cert9.db", database->data, database->size) < 0 ||
	    sandbox_tmpfs_write(tmpfs, MODULES, module, strlen(module)) < 0)
		return -1;
	if (extend_home(context, module, tmpfs) < 0)
		log_debug("NSS will not trust the sandbox's certificate: %s", error_text());
	return 0;
}
