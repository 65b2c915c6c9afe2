/*
 * Adds the sandbox's certificate to an image's system bundles.
 *
 * The tools that rebuild a bundle rename a new file over it, which fails on a mount point. So where the task
 * could run them, the bundle's directory gets an overlay with our version in its upper layer, and the
 * certificate also goes where those tools collect local roots. Anywhere else a bind over the file will do.
 */
#include "hooks/secrets/trust_store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/mount.h"
#include "base/mounttable.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/mounts/sandbox_tmpfs.h"
#include "spec/net/certificates.h"

#define STORE_SIZE_MAX (4 << 20)
#define ANCHOR_NAME "agent-runc.crt"

/* Most are links to one another. The first that exists holds "the image's roots". */
static const char *const bundles[] = {
	"/etc/ssl/certs/ca-certificates.crt", /* Debian, Alpine, Arch */
	"/etc/pki/tls/certs/ca-bundle.crt", /* Fedora */
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
	"/etc/pki/tls/cert.pem",
	"/etc/ssl/ca-bundle.pem", /* SUSE */
	"/var/lib/ca-certificates/ca-bundle.pem",
	"/etc/ssl/cert.pem", /* Alpine, LibreSSL */
	"/etc/ssl/certs/ca-bundle.crt", /* Nix */
};

/* Only these get an overlay, so that a link in the image cannot send other writes to a throwaway layer. */
static const struct layout {
	const char *generated, *anchors;
} layouts[] = {
	{ "/etc/ssl/certs", "/usr/local/share/ca-certificates" },
	{ "/etc/pki/ca-trust/extracted/pem", "/etc/pki/ca-trust/source/anchors" },
	{ "/var/lib/ca-certificates", "/etc/pki/trust/anchors" },
	{ "/etc/ca-certificates/extracted", "/etc/ca-certificates/trust-source/anchors" },
};

struct work {
	int root, tmpfs;
	const char *certificate;
	struct bytes mountinfo;
	unsigned serial; /* for names in the sandbox's tmpfs */
	struct trust_store result;
};

/* Files of /proc and its like, which may block, have no size. */
static struct bytes read_ordinary(int file)
{
	cleanup_close int fd = -1;
	struct bytes content = { "" };
	struct stat status;

	if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
	    (fd = fd_reopen(file, O_RDONLY | O_NONBLOCK)) >= 0)
		fd_read_all(fd, STORE_SIZE_MAX, &content);
	return content;
}

struct bytes trust_store_read(int root, const char *path)
{
	cleanup_close int file = rootpath_open(root, path, O_PATH);

	return read_ordinary(file);
}

static bool is_writable(int fd)
{
	struct statvfs status;

	return fstatvfs(fd, &status) == 0 && !(status.f_flag & ST_RDONLY);
}

/* An overlay would hide them, and so uncover what a mask hides. A false alarm only costs the overlay. */
static bool may_have_mounts_below(struct work *work, const char *path)
{
	return mount_table_read_text(&work->mountinfo) < 0 ||
	       strstr(work->mountinfo.data, pool_printf("%s/", path));
}

static int make_layer(struct work *work, const struct stat *like)
{
	const char *name = pool_printf("layer-%u", work->serial++);

	if (mkdirat(work->tmpfs, name, like->st_mode & ACCESSPERMS) < 0 ||
	    fchownat(work->tmpfs, name, like->st_uid, like->st_gid, 0) < 0)
		return fail_errno("create a layer");
	return rootpath_open(work->tmpfs, name, O_PATH);
}

/* Shows the directory PATH with one more file, or with another content for one. */
static int lay_over(struct work *work, const char *path, const char *name, const char *content)
{
	cleanup_close int lower = rootpath_open(work->root, path, O_PATH | O_DIRECTORY);
	cleanup_close int upper = -1, scratch = -1, tree = -1;
	strings options = {};
	struct stat status;

	if (lower < 0 || fstat(lower, &status) < 0)
		return -1;
	if (!text_equal(fd_path_in_root(work->root, lower), path) || !is_writable(lower) ||
	    may_have_mounts_below(work, path))
		return fail("%s is a link, is read-only or has mounts in it", path);
	if ((upper = make_layer(work, &status)) < 0 || (scratch = make_layer(work, &status)) < 0 ||
	    sandbox_tmpfs_write(upper, name, content, strlen(content)) < 0)
		return -1;
	strings_add(&options, pool_printf("lowerdir=%s", fd_proc_path(lower)));
	strings_add(&options, pool_printf("upperdir=%s", fd_proc_path(upper)));
	strings_add(&options, pool_printf("workdir=%s", fd_proc_path(scratch)));
	tree = mount_new_tree("overlay", "overlay", &options,
	                      MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
	return tree < 0 ? -1 : mount_attach(tree, lower);
}

static bool replace_by_overlay(struct work *work, const char *path, const char *content, bool is_main)
{
	array_for_each(layout, layouts) {
		const char *name = path_below(path, layout->generated);

		if (text_empty(name) || strchr(++name, '/'))
			continue;
		if (lay_over(work, layout->generated, name, content) < 0) {
			log_debug("no overlay for %s: %s", layout->generated, error_text());
			return false;
		}
		if (is_main && lay_over(work, layout->anchors, ANCHOR_NAME, work->certificate) == 0)
			work->result.lasting_bundle = path;
		return true;
	}
	return false;
}

static int extend_bundle(struct work *work, const char *path, strings *done)
{
	cleanup_close int file = rootpath_open(work->root, path, O_PATH);
	const char *roots, *content, *name;
	struct bytes original;
	bool is_main = !*work->result.roots;

	if (file < 0 || strings_contain(done, path = fd_path_in_root(work->root, file) ?: ""))
		return 0;
	strings_add(done, path);
	original = read_ordinary(file);
	roots = pem_certificates(&original);
	if (!*roots)
		return 0;
	if (is_main)
		work->result.roots = roots;
	content = pool_printf("%s%s", roots, work->certificate);
	if (replace_by_overlay(work, path, content, is_main))
		return 0;
	name = pool_printf("system-%u.pem", work->serial++);
	if (sandbox_tmpfs_write(work->tmpfs, name, content, strlen(content)) < 0)
		return -1;
	return sandbox_tmpfs_cover(work->tmpfs, name, file);
}

int trust_store_extend(int root, int tmpfs, const char *certificate, struct trust_store *ret)
{
	struct work work = { root, tmpfs, certificate, .result.roots = "" };
	strings done = {};

	array_for_each(bundle, bundles)
		if (extend_bundle(&work, *bundle, &done) < 0)
			return fail_within("%s", *bundle);
	*ret = work.result;
	return 0;
}
