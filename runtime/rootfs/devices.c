/* Makes the nodes and links of a container's /dev. */
#include "runtime/rootfs/devices.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/mount.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"

static const struct device default_devices[] = {
	{ "/dev/null", S_IFCHR, { true, 1 }, { true, 3 } },
	{ "/dev/zero", S_IFCHR, { true, 1 }, { true, 5 } },
	{ "/dev/full", S_IFCHR, { true, 1 }, { true, 7 } },
	{ "/dev/random", S_IFCHR, { true, 1 }, { true, 8 } },
	{ "/dev/urandom", S_IFCHR, { true, 1 }, { true, 9 } },
	{ "/dev/tty", S_IFCHR, { true, 5 }, { true, 0 } },
};

static const struct pair default_links[] = {
	{ "fd", "/proc/self/fd" },       { "stdin", "/proc/self/fd/0" }, { "stdout", "/proc/self/fd/1" },
	{ "stderr", "/proc/self/fd/2" }, { "core", "/proc/kcore" },      { "ptmx", "pts/ptmx" },
};

static dev_t number_of(const struct device *device)
{
	return device->type == S_IFIFO ? 0 : makedev(device->major.value, device->minor.value);
}

static bool is_device(int fd, const struct device *device)
{
	struct stat status;

	return fstat(fd, &status) == 0 && (status.st_mode & S_IFMT) == device->type &&
	       status.st_rdev == number_of(device);
}

/* A user namespace cannot make nodes. The host's is bound read-only, which guards its owner and mode. */
static int bind_host_device(int root, const struct device *device)
{
	cleanup_close int source = open(device->path, O_PATH | O_CLOEXEC), target = -1;

	if (!is_device(source, device)) {
		close_fd(&source);
		source = open(pool_printf("/dev/%s/%u:%u", device->type == S_IFBLK ? "block" : "char",
		                          major(number_of(device)), minor(number_of(device))),
		              O_PATH | O_CLOEXEC);
	}
	if (!is_device(source, device))
		return fail(
			"it cannot be created here, and the host has no such node to bind; use the host's path");
	target = rootpath_make(root, device->path, ROOTPATH_FILE);
	return target < 0 ? -1 : mount_bind(source, target, MOUNT_ATTR_RDONLY);
}

static int create_device(int root, const struct device *device)
{
	mode_t mode = device->mode.set ? device->mode.value & ALLPERMS : 0666;
	cleanup_close int directory = -1, node = -1;
	struct stat status;
	const char *name;

	directory = rootpath_make_parent(root, device->path, &name);
	if (directory < 0)
		return -1;
	if (mknodat(directory, name, device->type | mode, number_of(device)) == 0) {
		if (!device->uid && !device->gid)
			return 0;
		node = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		if (!is_device(node, device) ||
		    fchownat(node, "", device->uid, device->gid, AT_EMPTY_PATH) < 0)
			return fail_errno("change its owner");
		return 0;
	}
	if (errno == EPERM)
		return bind_host_device(root, device);
	if (errno != EEXIST)
		return fail_errno("create it");

	node = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (is_device(node, device))
		return 0;
	/* An empty file is what an earlier container's bind leaves behind. */
	if (fstat(node, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
		return bind_host_device(root, device);
	return fail("another file is in its place; remove it, or mount a tmpfs on /dev");
}

/* Whether the config has its own idea of PATH. */
static bool is_configured(const struct config *config, const char *path)
{
	vector_for_each(device, &config->devices)
		if (text_equal(device->path, path) && !text_equal(path, "/dev/ptmx"))
			return true;
	mounts_for_each(mount, config)
		if (mount->bind && text_after(mount->destination, "/dev") &&
		    path_below(path, path_clean(mount->destination)))
			return true;
	return false;
}

static int create_links(const struct launch *launch)
{
	cleanup_close int dev = rootpath_make(launch->root_fd, "/dev", ROOTPATH_DIRECTORY);

	if (dev < 0)
		return -1;
	array_for_each(link, default_links) {
		if (is_configured(launch->config, pool_printf("/dev/%s", link->key)))
			continue;
		if (text_equal(link->key, "core") && access(link->value, F_OK) < 0)
			continue;
		/* A node for the multiplexer would hand out the terminals of another devpts. */
		if (text_equal(link->key, "ptmx"))
			unlinkat(dev, link->key, 0);
		if (symlinkat(link->value, dev, link->key) < 0 && errno != EEXIST)
			return fail_errno("create /dev/%s", link->key);
	}
	return 0;
}

int devices_create(struct launch *launch)
{
	const struct config *config = launch->config;

	vector_for_each(device, &config->devices) {
		int result =
			text_equal(device->path, "/dev/ptmx") ? 0 : create_device(launch->root_fd, device);

		if (result < 0)
			return fail_within("linux.devices[%td] (%s)", device - config->devices.items,
			                   device->path);
	}
	array_for_each(device, default_devices)
		if (!is_configured(config, device->path) && create_device(launch->root_fd, device) < 0)
			return fail_within("%s", device->path);
	return create_links(launch);
}
