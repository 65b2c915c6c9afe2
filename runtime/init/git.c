/*
 * Tells git to leave masked files alone. They stay unreadable, so whatever fails here, none is committed
 * changed.
 *
 * A tracked one gets the index's skip-worktree bit, and the others are ignored. git is asked inside the
 * sandbox, since a repository's config can run programs. The bits are listed in the repository, and the last
 * task there to end clears them, also for one that was killed.
 */
#include "runtime/init/git.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spec/policy/variables.h"

#define PATHS_MAX 4096
#define REPOSITORIES_MAX 64
#define SCRIPT_SECONDS 10
#define LOCK_TRIES 200
#define LOCK_PAUSE_MICROSECONDS 10000
#define EXCLUDES "/dev/shm/.git-masked"

/* $0 is the working tree. `mark` waits for the index's lock. */
#define PROLOGUE \
	"PATH=/usr/local/bin:/usr/bin:/bin:$PATH; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE;" \
	"git() { command git --literal-pathspecs -c core.fsmonitor= -c core.hooksPath=/dev/null \"$@\"; };" \
	"mark() { for try in 1 2 3 4 5 6 7 8; do" \
	"  printf '%s\\n' \"$2\" | git update-index $1 --stdin && return; sleep 0.2; done; false; };" \
	"cd \"$0\" && record=$(git rev-parse --git-path agent-runc-masked) || exit;"

/* The first pattern of ours follows the user's own, since git takes only one such file. */
static const char pass_over[] = PROLOGUE
	"if git ls-files -o --directory --exclude-standard -- \"$@\" | grep -q .; then"
	"  [ -e " EXCLUDES " ] ||"
	"    cat \"$(git config --path core.excludesFile || echo ~/.config/git/ignore)\" >" EXCLUDES ";"
	"  printf '\\n/%s' \"$@\" | sed 's/[][*?\\\\ ]/\\\\&/g' >>" EXCLUDES "; fi;"
	"names=$(git ls-files -t -- \"$@\" | sed -n 's/^H //p');"
	"[ -n \"$names\" ] && printf '%s\\n' \"$names\" >>\"$record\" && mark --skip-worktree \"$names\"";

static const char restore[] =
	PROLOGUE "[ -f \"$record\" ] && listed=$(git ls-files -t) || exit;"
		 "names=$(printf '%s\\n' \"$listed\" | sed -n 's/^S //p' | grep -Fxf \"$record\");"
		 "{ [ -z \"$names\" ] || mark --no-skip-worktree \"$names\"; } && rm \"$record\"";

static struct repository {
	char *top;
	int lock; /* on its .git, shared by the tasks that need the bits */
} repositories[REPOSITORIES_MAX];
static size_t repository_count;

/* WORDS has room for three words before the working tree and the paths. */
static void run_script(const char *script, const char **words)
{
	pid_t child = fork();
	sigset_t none;

	if (child == 0) {
		int null = open("/dev/null", O_RDWR | O_CLOEXEC);

		for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
			if (null < 0 || dup2(null, stream) < 0)
				_exit(EXIT_FAILURE);
		memcpy(words, (const char *[]){ "sh", "-c", script }, 3 * sizeof(*words));
		setsid();
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		alarm(SCRIPT_SECONDS);
		execv("/bin/sh", (char **)words);
		_exit(EXIT_FAILURE);
	}
	if (child > 0 && waitpid(child, NULL, 0) == child)
		kill(-child, SIGKILL);
}

/* The list has \xNN for commas and control characters. */
static char *unescaped(char *name)
{
	char *end = name;

	for (const char *c = name; *c; c++) {
		bool is_escape = c[0] == '\\' && c[1] == 'x' && strspn(c + 2, "0123456789abcdef") >= 2;

		*end++ = (char)(is_escape ? strtol((char[]){ c[2], c[3], '\0' }, NULL, 16) : *c);
		c += is_escape ? 3 : 0;
	}
	*end = '\0';
	return name;
}

/* Cuts PATH after the working tree that holds it, and yields the rest; or NULL. */
static char *split_at_top(char *path)
{
	char marker[PATH_MAX];

	for (char *slash = strrchr(path, '/'); slash && slash > path;
	     slash = memrchr(path, '/', slash - path)) {
		snprintf(marker, sizeof(marker), "%.*s/.git", (int)(slash - path), path);
		if (access(marker, F_OK) == 0) {
			*slash = '\0';
			return slash + 1;
		}
	}
	return NULL;
}

static int lock_shared(const char *top)
{
	char marker[PATH_MAX];
	int fd;

	snprintf(marker, sizeof(marker), "%s/.git", top);
	fd = open(marker, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	for (int tries = 0; fd >= 0 && tries < LOCK_TRIES && flock(fd, LOCK_SH | LOCK_NB) < 0; tries++)
		usleep(LOCK_PAUSE_MICROSECONDS);
	return fd;
}

/* Takes the paths that share the first one's working tree out of TOPS. */
static void pass_over_in(char **tops, size_t count)
{
	static const char *words[4 + PATHS_MAX + 1];
	char *top = tops[0];
	size_t length = 3;

	words[length++] = top;
	for (size_t i = 0; i < count; i++)
		if (tops[i] && strcmp(tops[i], top) == 0) {
			words[length++] = tops[i] + strlen(top) + 1;
			tops[i] = NULL;
		}
	words[length] = NULL;
	repositories[repository_count++] = (struct repository){ top, lock_shared(top) };
	run_script(pass_over, words);
}

void git_pass_over_masks(void)
{
	static char list[64 << 10], parameters[4096], *tops[PATHS_MAX];
	const char *earlier = getenv("GIT_CONFIG_PARAMETERS");
	size_t count = 0;

	snprintf(list, sizeof(list), "%s,%s", getenv(SCRUBBED_VARIABLE) ?: "",
	         getenv(PLACEHOLDER_FILES_VARIABLE) ?: "");
	unsetenv(PLACEHOLDER_FILES_VARIABLE);
	for (char *rest = list, *name; count < PATHS_MAX && (name = strsep(&rest, ","));)
		if (*name == '/' && split_at_top(unescaped(name)))
			tops[count++] = name;
	for (size_t i = 0; i < count && repository_count < REPOSITORIES_MAX; i++)
		if (tops[i])
			pass_over_in(tops + i, count - i);
	if (count && access(EXCLUDES, F_OK) == 0 &&
	    snprintf(parameters, sizeof(parameters), "'core.excludesFile=" EXCLUDES "'%s%s",
	             earlier ? " " : "", earlier ?: "") < (int)sizeof(parameters))
		setenv("GIT_CONFIG_PARAMETERS", parameters, true);
}

void git_restore(void)
{
	for (size_t i = 0; i < repository_count; i++)
		if (flock(repositories[i].lock, LOCK_EX | LOCK_NB) == 0)
			run_script(restore, (const char *[]){ NULL, NULL, NULL, repositories[i].top, NULL });
}
