/* Decodes a mount, and sorts its options. */
#include "spec/oci/mount.h"

#include "base/compat.h"
#include "base/pool.h"
#include "base/text.h"

const struct constant propagation_names[] = {
	{ "private", MS_PRIVATE },
	{ "rprivate", MS_PRIVATE | MS_REC },
	{ "shared", MS_SHARED },
	{ "rshared", MS_SHARED | MS_REC },
	{ "slave", MS_SLAVE },
	{ "rslave", MS_SLAVE | MS_REC },
	{ "unbindable", MS_UNBINDABLE },
	{ "runbindable", MS_UNBINDABLE | MS_REC },
	{},
};

/* Each also has a recursive form, with "r" in front. The atime modes are one field, not three bits. */
static const struct attribute_option {
	const char *name;
	struct mount_attributes change;
	uint64_t spares; /* the atime modes that it does not undo */
} attribute_options[] = {
	{ "ro", { .set = MOUNT_ATTR_RDONLY } },
	{ "rw", { .clear = MOUNT_ATTR_RDONLY } },
	{ "nosuid", { .set = MOUNT_ATTR_NOSUID } },
	{ "suid", { .clear = MOUNT_ATTR_NOSUID } },
	{ "nodev", { .set = MOUNT_ATTR_NODEV } },
	{ "dev", { .clear = MOUNT_ATTR_NODEV } },
	{ "noexec", { .set = MOUNT_ATTR_NOEXEC } },
	{ "exec", { .clear = MOUNT_ATTR_NOEXEC } },
	{ "nodiratime", { .set = MOUNT_ATTR_NODIRATIME } },
	{ "diratime", { .clear = MOUNT_ATTR_NODIRATIME } },
	{ "nosymfollow", { .set = MOUNT_ATTR_NOSYMFOLLOW } },
	{ "symfollow", { .clear = MOUNT_ATTR_NOSYMFOLLOW } },
	{ "noatime", { MOUNT_ATTR_NOATIME, MOUNT_ATTR__ATIME } },
	{ "atime", { MOUNT_ATTR_RELATIME, MOUNT_ATTR__ATIME }, MOUNT_ATTR_STRICTATIME },
	{ "relatime", { MOUNT_ATTR_RELATIME, MOUNT_ATTR__ATIME } },
	{ "norelatime", { MOUNT_ATTR_RELATIME, MOUNT_ATTR__ATIME }, MOUNT_ATTR__ATIME },
	{ "strictatime", { MOUNT_ATTR_STRICTATIME, MOUNT_ATTR__ATIME } },
	{ "nostrictatime", { MOUNT_ATTR_RELATIME, MOUNT_ATTR__ATIME }, MOUNT_ATTR_NOATIME },
};

static const struct constant switch_options[] = {
	{ "bind", offsetof(struct mount, bind) },
	{ "rbind", offsetof(struct mount, recursive) },
	{ "remount", offsetof(struct mount, remount) },
	{ "tmpcopyup", offsetof(struct mount, copy_up) },
	{ "idmap", offsetof(struct mount, idmap) },
	{ "ridmap", offsetof(struct mount, idmap_recursive) },
	{},
};

/*
 * True for those that fsconfig takes for any file system. The rest ask for the default, or for what each file
 * system now decides by itself.
 */
static const struct constant superblock_options[] = {
	{ "async", true },
	{ "sync", true },
	{ "dirsync", true },
	{ "lazytime", true },
	{ "nolazytime", true },
	{ "mand", true },
	{ "nomand", true },
	{ "defaults" },
	{ "iversion" },
	{ "noiversion" },
	{ "loud" },
	{ "silent" },
	{},
};

static bool change_attributes(struct mount_attributes *attributes, const char *option)
{
	array_for_each(known, attribute_options) {
		if (strcasecmp(option, known->name) != 0)
			continue;
		if (attributes->set & known->spares)
			return true;
		attributes->set = (attributes->set & ~known->change.clear) | known->change.set;
		attributes->clear = (attributes->clear & ~known->change.set) | known->change.clear;
		return true;
	}
	return false;
}

static void parse_option(struct mount *mount, const char *option)
{
	const struct constant *known;

	if (change_attributes(&mount->attributes, option))
		return;
	if ((*option == 'r' || *option == 'R') && change_attributes(&mount->recursive_attributes, option + 1))
		return;
	if ((known = constant_find(propagation_names, option))) {
		mount->propagation = known->value;
	} else if ((known = constant_find(switch_options, option))) {
		*(bool *)((char *)mount + known->value) = true;
	} else if ((known = constant_find(superblock_options, option))) {
		if (known->value)
			strings_add(&mount->fs_options, known->name);
	} else if (*option) {
		strings_add(&mount->fs_options, option);
	}
}

/* One entry may hold several options. A comma in quotes, as in an SELinux context, separates nothing. */
static void parse_entry(struct mount *mount, const char *entry)
{
	char *option = pool_alloc(strlen(entry) + 1);
	size_t length = 0;
	bool quoted = false;

	for (;; entry++) {
		if (*entry == '"') {
			quoted = !quoted;
		} else if (*entry && (*entry != ',' || quoted)) {
			option[length++] = *entry;
		} else {
			option[length] = '\0';
			parse_option(mount, text_trim(option));
			length = 0;
			if (!*entry)
				return;
		}
	}
}

/* A bind passes nothing to its file system, so a misspelt "ro" would leave it writable. */
static int check_bind(struct mount *mount)
{
	strings known = {};

	if (text_empty(mount->source) && !mount->remount)
		return fail("a bind mount has no source; name the file or directory to bind");
	strings_for_each(option, &mount->fs_options) {
		/* Engines pass these along from volumes and tmpfs mounts, and mount(8) skips them too. */
		if (constant_find(superblock_options, option) || strchr(option, '=') ||
		    strcasecmp(option, "z") == 0 || text_after(option, "x-"))
			continue;
		known = mount_option_names();
		return fail("unknown option \"%s\" for a bind mount; did you mean \"%s\"?", option,
		            text_nearest(option, &known));
	}
	return 0;
}

int mount_parse_options(struct mount *mount)
{
	strings_for_each(entry, &mount->options)
		parse_entry(mount, entry);
	mount->bind |= mount->recursive || text_equal(mount->type, "bind");
	mount->idmap |= mount->idmap_recursive || mount->uid_mappings.count;

	if (!mount->uid_mappings.count != !mount->gid_mappings.count)
		return fail("uidMappings and gidMappings go together; give both");
	if (mount->idmap && !mount->bind)
		return fail("only a bind mount can be id-mapped; remove the mapping");
	if (mount->copy_up && (mount->bind || !text_equal(mount->type, "tmpfs")))
		return fail("tmpcopyup is for tmpfs mounts; remove it");
	if (mount->bind)
		return check_bind(mount);
	if (text_empty(mount->type) && !mount->remount)
		return fail("the mount has no type; give one, or the option \"bind\"");
	return 0;
}

bool mount_is_read_only(const struct mount *mount)
{
	uint64_t set = mount->recursive_attributes.set |
	               (mount->attributes.set & ~mount->recursive_attributes.clear);

	return set & MOUNT_ATTR_RDONLY;
}

strings mount_option_names(void)
{
	const struct constant *const tables[] = { propagation_names, switch_options, superblock_options };
	strings names = {};

	array_for_each(known, attribute_options) {
		strings_add(&names, known->name);
		strings_add(&names, pool_printf("r%s", known->name));
	}
	array_for_each(table, tables)
		for (const struct constant *known = *table; known->name; known++)
			strings_add(&names, known->name);
	return names;
}

bool id_to_host(const id_mappings *mappings, uint32_t id, uint32_t *ret)
{
	vector_for_each(mapping, mappings) {
		if (id >= mapping->container_id && id - mapping->container_id < mapping->size) {
			*ret = mapping->host_id + (id - mapping->container_id);
			return true;
		}
	}
	return false;
}

const struct schema id_mapping_schema = {
	sizeof(struct id_mapping),
	(const struct field[]){
		FIELD("containerID", struct id_mapping, container_id, .required = true),
		FIELD("hostID", struct id_mapping, host_id, .required = true),
		FIELD("size", struct id_mapping, size, .required = true),
		{},
	},
};

static int finish_mount(const struct json *object, void *target)
{
	struct mount *mount = target;

	if (!*mount->destination)
		return fail_at(object, "the destination is empty; name a path in the container");
	if (*mount->destination != '/')
		mount->destination = pool_printf("/%s", mount->destination);
	return mount_parse_options(mount) < 0 ? fail_within("%s", json_path(object)) : 0;
}

const struct schema mount_schema = {
	sizeof(struct mount),
	(const struct field[]){
		FIELD("destination", struct mount, destination, .required = true),
		FIELD("source", struct mount, source),
		FIELD("type", struct mount, type),
		FIELD("options", struct mount, options),
		ARRAY("uidMappings", struct mount, uid_mappings, id_mapping_schema),
		ARRAY("gidMappings", struct mount, gid_mappings, id_mapping_schema),
		{},
	},
	finish_mount,
};
