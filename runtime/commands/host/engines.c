/* Asks each engine what it has made of its settings, and starts no container. */
#include "runtime/commands/host/engines.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "base/pool.h"
#include "base/spawn.h"
#include "base/text.h"
#include "spec/oci/process.h"

#define COMMAND_SECONDS 20
#define DOCKER_SETTINGS "/etc/docker/daemon.json"
#define CONTAINERD_SETTINGS "/etc/containerd/config.toml"

#define unused(...) (error_set(0, __VA_ARGS__), CHECK_UNUSED)

static bool is_installed(const char *program)
{
	return programs_named(program, pool_printf("%s:" DEFAULT_PATH, getenv("PATH") ?: "")).count;
}

static int ask(const char *command, struct bytes *ret)
{
	return spawn_and_wait(&(struct spawn){
		.args = text_split(command, " "), .timeout_seconds = COMMAND_SECONDS, .output = ret });
}

static int check_program(const char *engine, const char *path)
{
	if (path && (strchr(path, '/') ? access(path, X_OK) == 0 : is_installed(path)))
		return 0;
	return fail("%s would run \"%s\", which is no program; correct the path", engine, path ?: "");
}

int check_podman(const struct globals *globals)
{
	struct bytes path;

	if (!is_installed("podman"))
		return unused("not installed");
	if (ask("podman --runtime agent-runc info --format {{.Host.OCIRuntime.Path}}", &path) < 0)
		return unused(
			"it does not take --runtime agent-runc; copy contrib/podman/50-agent-runc.conf to "
			"/etc/containers/containers.conf.d");
	return check_program("Podman", text_trim(path.data));
}

int check_docker(const struct globals *globals)
{
	struct json *settings = NULL, *entry;

	if (!is_installed("dockerd"))
		return unused("not installed");
	if (json_read_file(AT_FDCWD, DOCKER_SETTINGS, &settings) < 0 && error_code() != ENOENT)
		return -1;
	if (!(entry = json_get(json_get(settings, "runtimes"), "agent-runc")))
		return unused(
			"to use it, add \"runtimes\": {\"agent-runc\": {\"path\": \"%s\"}} to " DOCKER_SETTINGS,
			globals->program);
	return check_program("Docker", json_get_string(entry, "path"));
}

/* The value of KEY in the handler's tables. containerd's dump has one key to a line. */
static const char *handler_setting(const strings *lines, const char *key)
{
	bool is_ours = false;

	strings_for_each(line, lines) {
		const char *text = text_trim(line), *value = text_after(text, pool_printf("%s = ", key));

		if (*text == '[')
			is_ours = strstr(text, ".runtimes.agent-runc]") ||
			          strstr(text, ".runtimes.agent-runc.");
		else if (is_ours && value)
			return value;
	}
	return NULL;
}

int check_containerd(const struct globals *globals)
{
	const char *annotations;
	strings lines, program;
	struct bytes dump = { "" };

	if (!is_installed("containerd"))
		return unused("not installed");
	if (access(CONTAINERD_SETTINGS, F_OK) == 0 && ask("containerd config dump", &dump) < 0)
		return fail_advising("correct " CONTAINERD_SETTINGS);
	lines = text_split(dump.data, "\n");
	if (!(annotations = handler_setting(&lines, "pod_annotations")))
		return unused("for Kubernetes, run contrib/containerd/register");
	if (!strstr(annotations, "agent-runc"))
		return fail("its handler would drop the policy; set pod_annotations = [\"*agent-runc*\", "
		            "\"*agent-runc*/*\"]");
	program = text_split(handler_setting(&lines, "BinaryName") ?: "", "\"'");
	if (!program.count)
		return fail("its handler would run runc, with no sandbox; set BinaryName = \"%s\"",
		            globals->program);
	return check_program("containerd", program.items[0]);
}
