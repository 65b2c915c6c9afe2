/*
 * Finds the base of each change.
 *
 * The directory under a layer still has the files that the task read, unless the user has changed them
 * meanwhile. A file's change time tells that. A file that is gone leaves no trace, hence the list of names.
 */
#include "runtime/apply/baseline.h"

#include <fcntl.h>
#include <fts.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"

int baseline_take(const char *workspace, struct baseline *ret)
{
	cleanup_spare struct pool_block *scope = pool_mark();
	char *const tops[] = { (char *)workspace, NULL };
	FTS *walk = fts_open(tops, FTS_PHYSICAL | FTS_NOSTAT | FTS_NOCHDIR | FTS_XDEV, NULL);

	*ret = (struct baseline){};
	if (!walk)
		return fail_errno("list %s", workspace);
	clock_gettime(CLOCK_REALTIME, &ret->start);
	for (FTSENT *file; (file = fts_read(walk));)
		if (file->fts_level > FTS_ROOTLEVEL && file->fts_info != FTS_DP)
			strings_add(&ret->paths, pool_strdup(path_below(file->fts_path, workspace) + 1));
	fts_close(walk);
	strings_sort(&ret->paths);
	return 0;
}

static bool changed_meanwhile(const struct baseline *baseline, const char *path, const struct stat *status)
{
	const struct timespec *start = &baseline->start, *changed = &status->st_ctim;

	if (sorted_strings_contain(&baseline->paths, path) != (status->st_mode != 0))
		return true;
	return !S_ISDIR(status->st_mode) &&
	       (changed->tv_sec > start->tv_sec ||
	        (changed->tv_sec == start->tv_sec && changed->tv_nsec > start->tv_nsec));
}

/* What cannot be examined becomes a conflict: that must not cost the review. */
static void add_base(const struct baseline *baseline, int lower, const char *path, bool with_content,
                     pairs *bases)
{
	struct file_state state;
	strings names = {};

	if (fingerprint_take(lower, path, &state) < 0 || changed_meanwhile(baseline, path, &state.status))
		state.fingerprint = FINGERPRINT_UNKNOWN;
	else if (sorted_strings_contain(&baseline->conflicts, path))
		state.fingerprint = reader_base(baseline->resumed, path);
	if (!text_equal(state.fingerprint, FINGERPRINT_ABSENT))
		*vector_push(bases) = (struct pair){ path, state.fingerprint };
	if (with_content && S_ISDIR(state.status.st_mode)) {
		cleanup_close int fd = workspace_open(lower, path, O_PATH | O_DIRECTORY);

		directory_list(fd, ".", &names);
	}
	strings_for_each(name, &names)
		add_base(baseline, lower, workspace_join(path, name), true, bases);
}

static bool leaves_directory(const struct change *change)
{
	cleanup_close int fd = change->kind == CHANGE_DELETED ? -1 : change_open(change);
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
}

pairs baseline_bases(const struct baseline *baseline, const struct held_layers *layers,
                     const struct changes *changes)
{
	pairs bases = {};

	vector_for_each(change, &changes->list)
		add_base(baseline, layers->lower, path_below(change->path, layers->only) + 1,
		         !leaves_directory(change), &bases);
	return bases;
}
