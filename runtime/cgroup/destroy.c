/* Removes a container's cgroups. Nearly always they are empty by now, and one rmdir each is all it takes. */
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/pidfd.h"
#include "base/pool.h"
#include "runtime/cgroup/directory.h"
#include "runtime/cgroup/helper.h"
#include "runtime/cgroup/owner.h"
#include "runtime/cgroup/processes.h"
#include "runtime/cgroup/systemd/bus.h"

#define TIMEOUT_S 10
#define ROUND_MS 100
#define HOLD_ATTEMPTS 8

/* A process leaves the list a moment before it lets go of the cgroup, and nothing signals that moment. */
static int kill_and_wait(const struct cgroup *cgroup, const struct cgroup_directory *directory)
{
	cleanup_close int pidfd = -1;
	pid_list processes;

	if (processes_signal(cgroup, directory, SIGKILL) < 0 || processes_list(directory, &processes) < 0)
		return -1;
	if (processes.count)
		pidfd = pidfd_open(processes.items[processes.count - 1], 0);
	if (pidfd >= 0)
		pidfd_wait(pidfd, ROUND_MS);
	else
		poll(NULL, 0, 1);
	return 0;
}

static int remove_directory(const struct cgroup *cgroup, const struct cgroup_directory *directory)
{
	time_t deadline;

	if (rmdir(directory->path) == 0)
		return 0;
	/* A path that could not be made fails in many ways, such as on a read-only mount. */
	if (cgroup_is_out_of_reach(pool_printf("%s/.", directory->path), F_OK))
		return 0;
	for (deadline = clock_seconds() + TIMEOUT_S; cgroup_remove_tree(directory->path) < 0;) {
		cleanup_pool struct pool_block *scope = pool_mark();
		int cause = error_code();

		/* A new owner marks the cgroup before its processes enter, so they are never killed here. */
		if (owner_is_another(cgroup, directory))
			return 0;
		if (cause == EBUSY && clock_seconds() > deadline)
			return fail_advising("its processes did not end within %d s of SIGKILL", TIMEOUT_S);
		if (cause != EBUSY || kill_and_wait(cgroup, directory) < 0)
			return -1;
	}
	return 0;
}

int cgroup_destroy(struct cgroup *cgroup)
{
	cgroup_remove_waiting_place(cgroup);
	/* A helper that is still there is killed with the rest. */
	cgroup->helper.pid = 0;
	/* An absent cgroup is made to be locked, or a newcomer's could be removed before it is marked. */
	for (int attempt = 0; attempt < HOLD_ATTEMPTS && !cgroup_hold(cgroup); attempt++)
		mkdir(cgroup->directories.items[0].path, 0755);
	/* Last to first, since the last is the v2 hierarchy, where killing is one write. */
	for (size_t i = cgroup->directories.count; i-- > 0;)
		if (remove_directory(cgroup, &cgroup->directories.items[i]) < 0)
			return -1;
	cgroup_release(cgroup);
	for (size_t i = cgroup->new_parents.count; i-- > 0;)
		rmdir(cgroup->new_parents.items[i]);
	/* Last, since with processes left systemd would signal them gently and wait. */
	if (cgroup->unit.name && bus_remove_unit(&cgroup->unit) < 0)
		return fail_within("stop %s", cgroup->unit.name);
	return 0;
}
