/*
 * Chooses which directories below a workspace's top are searched, within a budget that keeps the start fast.
 *
 * The budget counts work and not time, so the same tree gives the same result. A directory waits the longer,
 * the deeper it lies, the more siblings it has and the larger it is. One data set or build tree therefore
 * cannot use up what apps/web needs.
 */
#include "hooks/scrub/nested.h"

#include <time.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/scrub/nested_entry.h"

/* In directory entries. Other work counts as the entries that take as long to read. */
#define BUDGET 50000
#define DIRECTORY_COST 30
#define FILE_COST 40
#define BYTES_PER_ENTRY 8
/* Only a cold disk or a remote file system comes near this. */
#define SECONDS_MAX 3

#define FINDINGS_MAX 1024
#define GAPS_MAX 32
#define RANKS 64
#define LATER_TOP_RANK 4
#define SMALL_DIRECTORY 4096

/* clang-format off */
/* Other people's code, caches, and tests' made-up keys. */
static const char *const skipped_names[] = {
	"node_modules", "bower_components", "vendor", "third_party", "site-packages", "dist-packages", ".venv",
	"__pycache__", ".tox", ".mypy_cache", ".pnpm-store", ".yarn", "Pods", ".hg", ".svn",
	"testdata", "test-data", "test_data", "fixtures", "__fixtures__", "__mocks__", NULL
};
/* Made-up keys and passwords are at home here too, but so is a developer's own .env. */
static const char *const sample_names[] = {
	"test", "tests", "__tests__", "testing", "spec", "e2e", "example", "examples", "sample", "samples",
	"doc", "docs", NULL
};
static const char *const git_data_names[] = { "objects", "refs", "logs", "hooks", "lfs", "rr-cache", NULL };
/* clang-format on */

struct directory {
	const char *path, *top;
	bool in_samples, in_git, weighed;
};

typedef VECTOR(struct directory) directories;

struct walk {
	struct search *search;
	directories waiting[RANKS];
	long budget;
	time_t deadline;
	size_t findings_before;
	strings unfinished;
};

static bool is_among(const char *name, const char *const *names)
{
	while (*names && !text_equal(name, *names))
		names++;
	return *names;
}

static unsigned doublings(size_t number)
{
	return number > 1 ? 1 + doublings(number / 2) : 0;
}

static void enqueue(struct walk *walk, unsigned rank, struct directory directory)
{
	*vector_push(&walk->waiting[rank < RANKS ? rank : RANKS - 1]) = directory;
}

/* A mount of the config's is a top of its own, or not one to search. */
static void enqueue_children(struct walk *walk, unsigned rank, const directories *children)
{
	vector_for_each(child, children)
		if (!strings_contain(&walk->search->binds, child->path))
			enqueue(walk, rank + 1 + doublings(children->count), *child);
}

static bool is_spent(const struct walk *walk)
{
	return walk->budget <= 0 || walk->search->reported.count - walk->findings_before >= FINDINGS_MAX ||
	       clock_seconds() > walk->deadline;
}

/* Names the directory at the top that holds it, or the top itself once the list is long. */
static void leave_unfinished(struct walk *walk, const struct directory *directory)
{
	const char *rest = path_below(directory->path, directory->top), *path = directory->top;

	if (*rest && walk->unfinished.count < GAPS_MAX)
		path = pool_copy(directory->path, strchrnul(rest + 1, '/') - directory->path);
	if (strings_contain(&walk->unfinished, path))
		return;
	strings_add(&walk->unfinished, path);
	search_note_gap(walk->search, path, "the search's budget ran out in it");
}

static enum credential_file_kind kind_of(const struct directory *directory, const nested_stores *stores,
                                         const struct dirent *entry)
{
	const char *name = entry->d_name;
	enum credential_file_kind kind = nested_store_kind(stores, name);

	if (directory->in_git && (text_equal(name, "config") || text_equal(name, "config.worktree")))
		return STORE_REPOSITORY;
	/* Too many files have "ssh" in their names to open each. */
	if (kind == STORE_SOCKET)
		return entry->d_type == DT_SOCK ? kind : STORE_NONE;
	return kind && directory->in_samples && kind != STORE_REPOSITORY ? STORE_TOKEN : kind;
}

static void add_child(directories *children, const struct directory *parent, const char *name)
{
	if (is_among(name, parent->in_git ? git_data_names : skipped_names))
		return;
	*vector_push(children) = (struct directory){
		path_join(parent->path, name),
		parent->top,
		.in_samples = parent->in_samples || is_among(name, sample_names),
		.in_git = parent->in_git || text_equal(name, ".git"),
	};
}

static int judge_entry(struct walk *walk, const struct directory *directory, const char *name,
                       enum credential_file_kind kind)
{
	ssize_t size =
		search_nested_file(walk->search, path_join(directory->path, name), directory->top, kind);

	walk->budget -= FILE_COST + size / BYTES_PER_ENTRY;
	return size < 0 ? -1 : 0;
}

static int read_entries(struct walk *walk, const struct directory *directory, DIR *stream,
                        directories *children)
{
	nested_stores stores = nested_stores_in(directory->path);

	for (struct dirent *entry; errno = 0, (entry = readdir(stream)); walk->budget--) {
		enum credential_file_kind kind;

		if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
			continue;
		if (is_spent(walk)) {
			leave_unfinished(walk, directory);
			return 0;
		}
		kind = kind_of(directory, &stores, entry);
		if (kind && judge_entry(walk, directory, entry->d_name, kind) < 0)
			return -1;
		if (kind != STORE_ALWAYS && entry_is_directory(dirfd(stream), entry))
			add_child(children, directory, entry->d_name);
	}
	if (errno)
		search_note_gap(walk->search, directory->path, "it cannot be listed");
	return 0;
}

static int visit(struct walk *walk, struct directory directory, unsigned rank)
{
	cleanup_closedir DIR *stream = NULL;
	directories children = {};
	struct stat status;
	int opened = search_open_directory(walk->search, directory.path, &stream, &status);

	walk->budget -= DIRECTORY_COST;
	if (opened <= 0)
		return opened;
	if (!directory.weighed && status.st_size > SMALL_DIRECTORY) {
		directory.weighed = true;
		enqueue(walk, rank + 2 * doublings(status.st_size / SMALL_DIRECTORY), directory);
		return 0;
	}
	if (read_entries(walk, &directory, stream, &children) < 0)
		return -1;
	enqueue_children(walk, rank, &children);
	return 0;
}

/* search_top has judged the files at the top, and listed the directories. */
static void begin_at(struct walk *walk, const char *top, unsigned rank)
{
	directories children = {};

	vector_for_each(subdirectory, &walk->search->subdirectories)
		if (text_equal(subdirectory->key, top))
			add_child(&children, &(struct directory){ top, top }, subdirectory->value);
	enqueue_children(walk, rank, &children);
}

int search_nested(struct search *search, const strings *tops)
{
	struct walk walk = { search, .budget = BUDGET, .deadline = clock_seconds() + SECONDS_MAX,
		             .findings_before = search->reported.count };

	strings_for_each(top, tops)
		begin_at(&walk, top, top == tops->items[0] ? 0 : LATER_TOP_RANK);
	for (unsigned rank = 0; rank < RANKS; rank++)
		for (size_t i = 0; i < walk.waiting[rank].count; i++)
			if (is_spent(&walk))
				leave_unfinished(&walk, &walk.waiting[rank].items[i]);
			else if (visit(&walk, walk.waiting[rank].items[i], rank) < 0)
				return -1;
	return 0;
}
