/* The checks that involve several parts of a config. */
#include "spec/oci/validate.h"

#include <limits.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"

/* As sysctl(8) has it: if a dot comes first, dots separate and a slash stands for a dot, as in eth0/100. */
const char *sysctl_path(const char *key)
{
	char *path = text_trim(key);

	if (path[strcspn(path, "./")] == '.')
		for (char *c = path; (c = strpbrk(c, "./")); c++)
			*c = *c == '.' ? '/' : '.';
	return path_clean(path) + 1;
}

enum namespace_type sysctl_namespace(const char *path)
{
	static const struct constant owners[] = {
		{ "net/", NAMESPACE_NETWORK },        { "fs/mqueue/", NAMESPACE_IPC },
		{ "kernel/msg", NAMESPACE_IPC },      { "kernel/sem", NAMESPACE_IPC },
		{ "kernel/shm", NAMESPACE_IPC },      { "kernel/domainname", NAMESPACE_UTS },
		{ "kernel/hostname", NAMESPACE_UTS }, { "user/", NAMESPACE_USER },
	};

	array_for_each(owner, owners)
		if (text_after(path, owner->name))
			return (enum namespace_type)owner->value;
	return NAMESPACE_COUNT;
}

static int need_namespace(const struct config *config, bool used, const char *property,
                          enum namespace_type type)
{
	if (!used || config_has_namespace(config, type))
		return 0;
	return fail("%s: needs a %s namespace; add one to linux.namespaces", property,
	            constant_name(namespace_names, type));
}

static int check_namespaces(const struct config *config)
{
	const struct {
		bool used;
		const char *property;
		enum namespace_type type;
	} needs[] = {
		{ !text_empty(config->hostname), "hostname", NAMESPACE_UTS },
		{ !text_empty(config->domainname), "domainname", NAMESPACE_UTS },
		{ config->uid_mappings.count > 0, "linux.uidMappings", NAMESPACE_USER },
		{ config->gid_mappings.count > 0, "linux.gidMappings", NAMESPACE_USER },
		{ config->time_offsets.count > 0, "linux.timeOffsets", NAMESPACE_TIME },
		{ config->net_devices.count > 0, "linux.netDevices", NAMESPACE_NETWORK },
		{ config->masked_paths.count > 0, "linux.maskedPaths", NAMESPACE_MOUNT },
		{ config->read_only_paths.count > 0, "linux.readonlyPaths", NAMESPACE_MOUNT },
	};

	array_for_each(need, needs)
		if (need_namespace(config, need->used, need->property, need->type) < 0)
			return -1;
	if (config->time_offsets.count && config->namespaces[NAMESPACE_TIME].path)
		return fail("linux.timeOffsets: a joined time namespace keeps its offsets; remove them");
	return 0;
}

static int check_sysctls(const struct config *config)
{
	vector_for_each(setting, &config->sysctl) {
		const char *property = pool_printf("linux.sysctl[\"%s\"]", setting->key);
		enum namespace_type type = sysctl_namespace(sysctl_path(setting->key));

		if (type == NAMESPACE_COUNT)
			return fail("%s: belongs to no namespace, so it would change the host; remove it",
			            property);
		if (need_namespace(config, true, property, type) < 0)
			return -1;
	}
	return 0;
}

static int check_mapped(const id_mappings *mappings, const char *property, uint32_t id)
{
	uint32_t host_id;

	if (!id_to_host(mappings, id, &host_id))
		return fail("%s: the container's id %u is not mapped; add a mapping for it", property, id);
	return 0;
}

static int check_id_mappings(const struct config *config)
{
	const struct user *user = config->process ? &config->process->user : &(struct user){};

	mounts_for_each(mount, config)
		if (mount->idmap && !mount->uid_mappings.count &&
		    !config_has_namespace(config, NAMESPACE_USER))
			return fail(
				"mounts[%zu]: idmap has no mapping to use; give uidMappings and gidMappings",
				mount->index);
	if (!config->namespaces[NAMESPACE_USER].create)
		return 0;
	if (check_mapped(&config->uid_mappings, "linux.uidMappings", user->uid) < 0 ||
	    check_mapped(&config->gid_mappings, "linux.gidMappings", user->gid) < 0)
		return -1;
	return 0;
}

static int check_names(const struct config *config)
{
	if (config->hostname && strlen(config->hostname) > HOST_NAME_MAX)
		return fail("hostname: longer than %d bytes; shorten it", HOST_NAME_MAX);
	if (config->domainname && strlen(config->domainname) > HOST_NAME_MAX)
		return fail("domainname: longer than %d bytes; shorten it", HOST_NAME_MAX);
	return 0;
}

static int check_intel_rdt(const struct config *config)
{
	const struct intel_rdt *rdt = config->intel_rdt;

	if (!rdt)
		return 0;
	if (rdt->clos_id && !text_equal(rdt->clos_id, "/") &&
	    (*rdt->clos_id == '.' || strchr(rdt->clos_id, '/')))
		return fail("linux.intelRdt.closID: \"%s\" is not a directory name; write one, or /",
		            rdt->clos_id);
	if (!text_empty(rdt->memory_bandwidth_schema) && !text_after(rdt->memory_bandwidth_schema, "MB:"))
		return fail("linux.intelRdt.memBwSchema: not a bandwidth schema; start it with MB:");
	if (rdt->memory_bandwidth_schema && strchr(rdt->memory_bandwidth_schema, '\n'))
		return fail("linux.intelRdt.memBwSchema: more than one line; list the others in schemata");
	strings_for_each(line, &rdt->schemata)
		if (strchr(line, '\n'))
			return fail("linux.intelRdt.schemata: an entry has more than one line; split it");
	return 0;
}

int config_validate(const struct config *config)
{
	static int (*const checks[])(const struct config *) = {
		check_namespaces, check_sysctls, check_id_mappings, check_names, check_intel_rdt,
	};

	array_for_each(check, checks)
		if ((*check)(config) < 0)
			return -1;
	return 0;
}
