/* Tells whether a mount's source or destination is a credential store. */
#include "hooks/scrub/mounts.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/mounts/host_mount.h"
#include "spec/detect/credential_files.h"
#include "spec/policy/scrub.h"

/* These return 1, 0 or -1. A source that is absent or denied is for the runtime to report. */

static int none_unless_fault(const char *path)
{
	return is_machine_fault(errno) ? fail_errno("examine %s", path) : 0;
}

/* The kubelet binds a subPath from POD/volume-subpaths/VOLUME/..., which does not tell the volume's kind. */
static int is_part_of_secret_volume(const char *source)
{
	static const char marker[] = "/volume-subpaths/";
	const char *found = strstr(source, marker), *volume, *volumes;
	strings kinds;

	if (!found)
		return 0;
	volume = found + strlen(marker);
	volumes = pool_printf("%.*s/volumes", (int)(found - source), source);
	if (directory_list(AT_FDCWD, volumes, &kinds) < 0)
		return none_unless_fault(volumes);
	strings_for_each(kind, &kinds) {
		const char *path =
			pool_printf("%s/%s/%.*s", volumes, kind, (int)strcspn(volume, "/"), volume);

		if (!credential_store_contains(path))
			continue;
		if (access(path, F_OK) == 0)
			return 1;
		if (none_unless_fault(path) < 0)
			return -1;
	}
	return 0;
}

static int source_is_store(const char *source, const char *destination, bool is_pointed_to)
{
	const char *written = path_clean(source), *real;
	int by_name = credential_store_contains(written) ? 1 : is_part_of_secret_volume(written);
	cleanup_close int fd = -1;
	struct stat status;

	if (by_name != 0)
		return by_name;
	fd = open(source, O_PATH | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) < 0 || !(real = fd_path(fd)))
		return none_unless_fault(source);
	if (credential_store_contains(real))
		return 1;
	if (S_ISSOCK(status.st_mode))
		return is_pointed_to || credential_file_kind(real) == STORE_SOCKET ||
		       credential_file_kind(destination) == STORE_SOCKET;
	return is_pointed_to && S_ISREG(status.st_mode);
}

int scrub_omits_mount(const struct policy *policy, const struct mount *mount, const strings *secret_files)
{
	const char *destination = path_clean(mount->destination);
	strings sources = mount_sources(mount);

	if ((!sources.count && !mount->copy_up) || scrub_keeps_path(policy, destination))
		return 0;
	if (credential_store_contains(destination))
		return 1;
	strings_for_each(source, &sources) {
		int is_store =
			source_is_store(source, destination, strings_contain(secret_files, destination));

		if (is_store != 0)
			return is_store;
	}
	return 0;
}
