/* Gives a task a whole /proc, and keeps the host's root away from it. */
#include "runtime/task/nesting.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "hooks/policy/host_file.h"

/* Debian and systemd both leave this uid unassigned. */
#define ROOT_STAND_IN 65529U

bool nesting_is_asked(const struct globals *globals, const struct task *task)
{
	pairs annotations = {};
	struct host_file host;
	struct policy policy;

	json_for_each(annotation, task->annotations)
		if (text_equal(annotation->key, POLICY_PREFIX "nested") ||
		    text_equal(annotation->key, POLICY_PREFIX "profile"))
			*vector_push(&annotations) = (struct pair){ annotation->key, annotation->text };
	return host_file_load(globals->host_file, globals->rootless, &host) == 0 &&
	       policy_compose(&annotations, &host, &policy) == 0 && policy.nested;
}

/* In a new procfs uid 0 could write the kernel's settings. bubblewrap and Chromium refuse it too. */
uid_t nesting_uid(const struct task *task)
{
	return task->nested && task->uid == 0 ? ROOT_STAND_IN : task->uid;
}

static void uncover_proc(struct json *platform, const char *key)
{
	strings kept = {};

	json_for_each(path, json_get(platform, key))
		if (!path_below(path->text, "/proc"))
			strings_add(&kept, path->text);
	json_remove(platform, key);
	json_add_strings(platform, key, &kept);
}

static void add_range(struct json *mappings, uint32_t on_disk, uint32_t shown, uint32_t size)
{
	struct json *range = json_add_object(mappings, NULL);

	json_add_unsigned(range, "containerID", on_disk);
	json_add_unsigned(range, "hostID", shown);
	json_add_unsigned(range, "size", size);
}

/* Root's files look like the stand-in's, and what that makes is root's. Other owners stay as they are. */
static void map_root(struct json *mount)
{
	struct json *uids = json_add_array(mount, "uidMappings");

	add_range(uids, 0, ROOT_STAND_IN, 1);
	add_range(uids, 1, 1, ROOT_STAND_IN - 1);
	add_range(uids, ROOT_STAND_IN + 1, ROOT_STAND_IN + 1, UINT32_MAX - ROOT_STAND_IN - 1);
	add_range(json_add_array(mount, "gidMappings"), 0, 0, UINT32_MAX);
	json_add_string(json_get(mount, "options"), NULL, "ridmap");
}

static struct json *find_option(const struct json *mount, const char *name)
{
	json_for_each(option, json_get(mount, "options"))
		if (text_equal(option->text, name))
			return option;
	return NULL;
}

/* Most kernels cannot map an overlay, and one that is only read is mostly open to all. */
static bool needs_mapping(const struct json *mount, const strings *system)
{
	const char *source = json_get_string(mount, "source");
	struct statfs file_system;
	struct stat status;

	if (!text_equal(json_get_string(mount, "type"), "bind") || find_option(mount, "ro"))
		return false;
	return !find_option(mount, "rro") ||
	       (!strings_contain(system, source) && stat(source, &status) == 0 && status.st_uid == 0 &&
	        statfs(source, &file_system) == 0 && file_system.f_type != OVERLAYFS_SUPER_MAGIC);
}

static void stand_in_for_root(struct json *document)
{
	strings system = task_system_paths();

	json_get(json_get(json_get(document, "process"), "user"), "uid")->text =
		pool_printf("%u", ROOT_STAND_IN);
	json_for_each(mount, json_get(document, "mounts")) {
		struct json *owner = find_option(mount, "uid=0");

		if (owner)
			owner->text = pool_printf("uid=%u", ROOT_STAND_IN);
		if (needs_mapping(mount, &system))
			map_root(mount);
	}
}

/* The kernel mounts a new procfs only where nothing covers a part of the old one. */
void nesting_adapt_config(const struct task *task, struct json *document)
{
	uncover_proc(json_get(document, "linux"), "maskedPaths");
	uncover_proc(json_get(document, "linux"), "readonlyPaths");
	if (nesting_uid(task) != task->uid)
		stand_in_for_root(document);
}
