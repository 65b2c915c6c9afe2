/* agent-runc: reads the global options, and runs one command. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/library.h"
#include "base/log.h"
#include "base/nscall.h"
#include "base/pool.h"
#include "base/text.h"
#include "runtime/commands/commands.h"
#include "runtime/process/job.h"
#include "runtime/process/label.h"
#include "runtime/process/seccomp.h"
#include "runtime/seal.h"
#include "runtime/state/name_lookup.h"
#include "spec/oci/config.h"

/* clang-format off */
static const struct command *const commands[] = {
	&agent_command,
	&task_command,
	&apply_command,
	&trust_command,
	&home_list_command,
	&home_logout_command,
	&home_remove_command,
	&watch_command,
	&audit_command,
	&diff_command,
	&policy_check_command,
	&policy_pending_command,
	&policy_suggest_command,
	&policy_update_command,
	&secret_set_command,
	&metrics_command,
	&doctor_command,
	&create_command,
	&start_command,
	&run_command,
	&exec_command,
	&state_command,
	&list_command,
	&ps_command,
	&pause_command,
	&resume_command,
	&update_command,
	&events_command,
	&kill_command,
	&delete_command,
	&spec_command,
	&features_command,
};
/* clang-format on */

static struct globals globals;
static struct {
	const char *log, *log_format, *rootless;
	bool debug, version;
} given = { .log_format = "text", .rootless = "auto" };

static const struct cli_option global_options[] = {
	{ "root", 0, "DIR", "where container state is kept (default /run/agent-runc)",
	  .text = &globals.root },
	{ "log", 0, "FILE", "append messages to FILE", .text = &given.log },
	{ "log-format", 0, "FORMAT", "text or json", .text = &given.log_format },
	{ "debug", 0, NULL, "log each step", .flag = &given.debug },
	{ "systemd-cgroup", 0, NULL, "let systemd make the cgroup; cgroupsPath is slice:prefix:name",
	  .flag = &globals.systemd_cgroup },
	{ "rootless", 0, "WHEN", "do without cgroups that are denied: true, false or auto",
	  .text = &given.rootless },
	{ "policy", 0, "FILE", "the host file (default /etc/agent-runc/policy.json)",
	  .text = &globals.host_file },
	{ "version", 'v', NULL, "print the version", .flag = &given.version },
	{},
};

static int print_overview(void)
{
	strings cells = {};

	printf("Usage: agent-runc [OPTION...] COMMAND [ARGUMENT...]\n\n"
	       "An OCI container runtime that sandboxes AI-agent tasks.\n\nCommands:\n");
	array_for_each(command, commands) {
		strings_add(&cells, pool_printf("  %s", (*command)->name));
		strings_add(&cells, (*command)->summary);
	}
	cli_print_table(&cells, 2);
	cli_print_options(global_options);
	printf("\n\"agent-runc COMMAND --help\" describes one command.\n");
	return 0;
}

static int print_version(void)
{
	const char *libseccomp = seccomp_filter_library_version();

	printf("agent-runc version %s\nspec: %s\nlibseccomp: %s\n", PACKAGE_VERSION, OCI_VERSION,
	       libseccomp ?: "not found");
	return 0;
}

/* A command's name is one word, or two as in "policy check". Advances *WORDS past it. */
static const struct command *find_command(const char *const **words)
{
	const char *name = **words, *two_words = pool_printf("%s %s", name, (*words)[1] ?: "");
	strings names = {}, family = {};

	if (text_equal(name, "checkpoint") || text_equal(name, "restore")) {
		error_set(0, "%s is not supported by agent-runc; use runc for containers that need it", name);
		return NULL;
	}
	array_for_each(command, commands) {
		const char *known = (*command)->name;

		if (text_equal(known, name) || text_equal(known, two_words)) {
			*words += text_equal(known, name) ? 1 : 2;
			return *command;
		}
		strings_add(text_after(known, pool_printf("%s ", name)) ? &family : &names, known);
	}
	if (family.count)
		error_set(0, "%s needs a second word; write one of: %s", name, strings_join(&family, ", "));
	else
		error_set(0, "unknown command \"%s\"; did you mean \"%s\"?", name,
		          text_nearest(name, &names));
	return NULL;
}

static int open_log(void)
{
	const char *format = text_lower(given.log_format);

	if (!text_equal(format, "text") && !text_equal(format, "json"))
		return fail("--log-format: unknown format \"%s\"; write text or json", format);
	return log_open(given.log, text_equal(format, "json"), given.debug);
}

static int choose_root(bool host_root)
{
	const char *runtime_directory = getenv("XDG_RUNTIME_DIR");
	struct stat status;

	if (geteuid() == 0 || !text_empty(runtime_directory)) {
		globals.root =
			pool_printf("%s/agent-runc",
		                    host_root || text_empty(runtime_directory) ? "/run" : runtime_directory);
		return 0;
	}
	/* A user without a session. Anybody could have made this name first. */
	globals.root = pool_printf("/tmp/agent-runc-%u", geteuid());
	mkdir(globals.root, 0700);
	if (lstat(globals.root, &status) < 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
	    status.st_mode & 077)
		return fail("%s is not a private directory of yours; set XDG_RUNTIME_DIR, or pass --root",
		            globals.root);
	return 0;
}

static int complete_globals(void)
{
	const char *rootless = text_lower(given.rootless);
	bool host_root = geteuid() == 0 && !in_user_namespace();
	char directory[PATH_MAX];

	if (!text_equal(rootless, "true") && !text_equal(rootless, "false") && !text_equal(rootless, "auto"))
		return fail("--rootless: unknown value \"%s\"; write true, false or auto", rootless);
	globals.rootless = text_equal(rootless, "auto") ? !host_root : text_equal(rootless, "true");

	if (host_root && label_leave_profile() < 0)
		return -1;

	globals.root_is_given = !text_empty(globals.root);
	if (!globals.root_is_given && choose_root(host_root) < 0)
		return -1;
	if (*globals.root == '/')
		return 0;
	if (!getcwd(directory, sizeof(directory)))
		return fail_errno("find the current directory");
	globals.root = pool_printf("%s/%s", directory, globals.root);
	return 0;
}

static int run(const struct command *command, const char *const *arguments, char **argv)
{
	strings operands;
	int result = cli_parse(command->options, command->options_first, arguments, &operands);

	if (result > 0)
		cli_print_help(command);
	if (result != 0)
		return result < 0 ? -1 : 0;
	if (operands.count < command->min_operands || operands.count > command->max_operands)
		return fail("wrong number of arguments; usage: agent-runc %s %s", command->name,
		            command->operands ?: "");
	if (command->enters_container && seal_executable(argv, &globals.program) < 0)
		return -1;
	job_inherit_signals();
	if (!globals.program && !(globals.program = realpath("/proc/self/exe", pool_alloc(PATH_MAX))))
		return fail_errno("find agent-runc itself");
	library_program = globals.program;
	if (complete_globals() < 0 || (command->lookup && operands.count &&
	                               container_resolve_name(&globals, command->lookup, operands.items) < 0))
		return -1;
	return command->run(&globals, &operands);
}

static int dispatch(char **argv, const struct command **ret_command)
{
	const char *const *rest;
	bool asks_for_help;
	strings words;
	int result = cli_parse(global_options, true, (const char *const *)argv + 1, &words);

	if (result < 0 || open_log() < 0)
		return -1;
	if (given.version)
		return print_version();
	if (result > 0 || !words.count || (words.count == 1 && text_equal(words.items[0], "help")))
		return print_overview();
	asks_for_help = text_equal(words.items[0], "help");
	rest = words.items + asks_for_help;
	*ret_command = find_command(&rest);
	if (!*ret_command)
		return -1;
	return run(*ret_command, asks_for_help ? (const char *const[]){ "--help", NULL } : rest, argv);
}

int main(int argc, char **argv)
{
	const struct command *command = NULL;
	int status;

	/* Otherwise a file of ours would take the number, and pass for stdio. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			return EXIT_FAILURE;

	status = argc > 0 ? dispatch(argv, &command) : fail("no arguments");
	if (status >= 0 && fflush(stdout) != 0)
		status = fail_errno("write to standard output");
	job_end_like_command(status);
	if (status >= 0)
		return status;
	log_error("%s", error_text());
	return command && command->failure_status ? command->failure_status : EXIT_FAILURE;
}
