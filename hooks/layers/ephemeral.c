/*
 * Puts throwaway layers over a container's root and binds.
 *
 * The parent chooses the layers. Init makes them, so that they belong to the container's user namespace, and
 * sends their tmpfs back for the parent to keep until `delete`. The parent makes a Pod's layers, which all
 * its containers share. Their upper directories are mounted in each one's tmpfs, where `diff` finds them.
 */
#include "hooks/layers/ephemeral.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/message.h"
#include "base/mount.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/layers/changes.h"
#include "hooks/layers/layer_mount.h"
#include "hooks/layers/overlay.h"
#include "hooks/layers/pod_layer.h"
#include "hooks/mounts/host_mount.h"
#include "spec/policy/keys.h"

struct layer {
	const struct mount *mount; /* NULL for the root */
	const char *path, *source;
	struct pod_layer *shared; /* NULL if the layer is this container's alone */
	dev_t device; /* the overlay's, once init has made it */
};

/* From AT_PLAN to the later points of the same `create`. */
struct layer_plan {
	VECTOR(struct layer) layers;
	struct overlay_store store;
	int to_parent, from_init, user_namespace;
};

/* An overlay shows one file system, so a mount below its source would vanish. */
static int check_submounts(const struct hook_context *context, const char *source)
{
	const host_mounts *list;

	if (host_mounts_get(context, &list) < 0)
		return -1;
	vector_for_each(host_mount, list)
		if (host_mount->submount && !text_empty(path_below(host_mount->source, source)))
			return fail(
				"%s is a mount of its own, which a layer over %s cannot show; unmount it, or "
				"use a directory with no mounts below it",
				host_mount->source, source);
	return 0;
}

static int add_layer(const struct hook_context *context, const struct mount *mount)
{
	struct layer_plan *plan = context->creation->layers;
	const char *source = mount ? mount->source : context->config->root.path;
	cleanup_close int fd = open(source, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct pod_layer *shared =
		mount && pod_layer_is_possible(context, mount) ? pool_new(struct pod_layer) : NULL;

	vector_for_each(layer, &plan->layers)
		if (layer->mount == mount)
			return 0;
	if (fd < 0 && errno == ENOTDIR)
		return fail("a single file cannot have a layer; bind its directory, or bind it read-only");
	if (fd < 0)
		return fail_errno("open %s", source);
	if (!(source = fd_path(fd)) || ((!mount || mount->recursive) && check_submounts(context, source) < 0))
		return -1;
	if (shared && !context->creation->is_preview &&
	    pod_layer_open(context, fd, plan->store.size, shared) < 0)
		return -1;
	*vector_push(&plan->layers) =
		(struct layer){ mount, path_clean(mount ? mount->destination : "/"), source, shared };
	return 0;
}

static int add_root(const struct hook_context *context)
{
	const struct mount *cover = mount_holding(context->config, "/");

	if (cover)
		return fail("%s replaces the root; name its source in root.path instead", mount_label(cover));
	return add_layer(context, NULL);
}

/* No entry of a list can hold one of the list's separators, so "?" stands for any of them. */
const char *ephemeral_path_entry(const char *path)
{
	char *entry = pool_strdup(path);

	for (char *at = entry; (at = strpbrk(at, LIST_SEPARATORS));)
		*at = '?';
	return entry;
}

static int add_path(const struct hook_context *context, const char *path)
{
	const struct mount *mount = mount_holding(context->config, path);
	bool is_bind = mount && mount->bind;

	if (is_bind && text_equal(path_unaliased(mount->destination), path_unaliased(path)))
		return add_layer(context, mount);
	if (is_bind)
		return fail("it is only a part of the bind mount %s; list that instead", mount->destination);
	/* A Pod's containers share one policy, and not their mounts. */
	if (context->creation->joined_id && !(mount && mount_sources(mount).count))
		return 0;
	return fail("no bind mount has this destination; list one that has, or set " POLICY_PREFIX
	            "ephemeral=true for the root file system");
}

static int add_entry(const struct hook_context *context, const char *entry)
{
	const char *meant = NULL;

	mounts_for_each(mount, context->config) {
		const char *path = path_clean(mount->destination);

		if (!text_equal(ephemeral_path_entry(path), path_clean(entry)))
			continue;
		if (meant && !text_equal(meant, path))
			return fail("it could mean %s or %s; rename one of them", meant, path);
		meant = path;
	}
	return add_path(context, meant ?: entry);
}

static const char *upper_of(const struct layer_plan *plan, const struct layer *layer)
{
	return pool_printf(UPPER_DIRECTORY, overlay_numbered(layer - plan->layers.items));
}

static int open_overlay(struct layer_plan *plan, struct layer *layer, int lower, int spot)
{
	if (!layer->shared)
		return overlay_make(&plan->store, overlay_numbered(layer - plan->layers.items), lower, spot);
	if (overlay_store_prepare(&plan->store) < 0)
		return -1;
	return mkdirat(plan->store.tree, upper_of(plan, layer), 0700) < 0
	               ? fail_errno("create its mount point")
	               : take_fd(&layer->shared->overlay);
}

static int substitute(struct hook_context *context, const struct mount *mount, int tree)
{
	struct layer_plan *plan = context->creation->layers;
	vector_for_each(layer, &plan->layers) {
		cleanup_close int overlay = -1;
		struct stat status;

		if (layer->mount != mount)
			continue;
		overlay = open_overlay(plan, layer, tree, context->creation->root_fd);
		if (overlay < 0 || overlay_restrict(overlay, tree, mount && mount_is_read_only(mount)) < 0)
			return fail_within("make a throwaway layer over %s", layer->source);
		if (fstat(overlay, &status) == 0)
			layer->device = status.st_dev;
		return take_fd(&overlay);
	}
	return tree;
}

static int choose_layers(struct hook_context *context)
{
	const struct ephemeral *wanted = &context->policy->ephemeral;
	struct layer_plan *plan = context->creation->layers = pool_new(struct layer_plan);
	int pair[2];

	plan->store.tree = plan->user_namespace = -1;
	plan->store.size = wanted->size ?: key_fallback("ephemeral.size");
	plan->store.label = context->config->mount_label;
	if (is_pause_container(context))
		return 0;
	if (wanted->root && add_root(context) < 0)
		return fail_within(POLICY_PREFIX "ephemeral");
	strings_for_each(path, &wanted->paths)
		if (add_entry(context, path) < 0)
			return fail_within(POLICY_PREFIX "ephemeral.paths: %s", path);
	if (!plan->layers.count)
		return 0;
	if (message_pair(pair) < 0)
		return -1;
	plan->to_parent = pair[0];
	plan->from_init = pair[1];
	context->creation->substitute_tree = substitute;
	return 0;
}

/* Opened now, because init later becomes non-dumpable, and an ordinary user then cannot. */
static int note_user_namespace(struct hook_context *context)
{
	struct layer_plan *plan = context->creation->layers;
	if (!plan->layers.count)
		return 0;
	close_fd(&plan->to_parent);
	return (plan->user_namespace = hook_open_namespace(context, "user")) < 0 ? -1 : 0;
}

/* A layer over an id-mapped bind holds owners as that shows them. The last line leaves all others alone. */
static const char *map_of_binds(const struct layer_plan *plan)
{
	strings lines = {};

	vector_for_each(layer, &plan->layers)
		if (layer->mount)
			vector_for_each(range, &layer->mount->uid_mappings)
				strings_add(&lines, pool_printf("%u %u %u\n", range->container_id,
				                                range->host_id, range->size));
	return lines.count ? pool_printf("%s0 0 %u\n", strings_join(&lines, ""), UINT32_MAX) : NULL;
}

static int write_manifest(const struct hook_context *context)
{
	struct layer_plan *plan = context->creation->layers;
	struct manifest manifest = { .xattr_prefix = plan->store.xattr_prefix };
	struct bytes uids = {}, gids = {};

	if (config_has_namespace(context->config, NAMESPACE_USER) &&
	    (file_read(AT_FDCWD, "/proc/self/uid_map", JSON_SIZE_MAX, &uids) < 0 ||
	     file_read(AT_FDCWD, "/proc/self/gid_map", JSON_SIZE_MAX, &gids) < 0))
		return -1;
	manifest.uid_map = uids.data ?: map_of_binds(plan);
	manifest.gid_map = gids.data;
	vector_for_each(layer, &plan->layers) {
		*vector_push(&manifest.layers) = (struct pair){ layer->path, layer->source };
		if (layer->shared && manifest_add_own(&manifest, layer->shared->upper) < 0)
			return -1;
	}
	return manifest_write(plan->store.tree, &manifest);
}

/* The task's writes must not reach the host, whatever the other hooks and the root's links have done. */
static int check_in_place(const struct hook_context *context, const struct layer *layer)
{
	cleanup_close int top = rootpath_open(context->creation->root_fd, layer->path, O_PATH);
	struct statvfs mount;
	struct stat status;

	if (top < 0)
		return -1;
	if (fstat(top, &status) < 0 || fstatvfs(top, &mount) < 0)
		return fail_errno("examine %s", layer->path);
	/* A mask may lie on top, since it takes no writes. */
	if (!layer->device || (status.st_dev != layer->device && !(mount.f_flag & ST_RDONLY)))
		return fail(
			"another mount has taken the place of the throwaway layer at %s; remove that mount",
			layer->path);
	return 0;
}

/* Through a copy of the mount, since no rename crosses into the mounts that pin its directories. */
static int fill(const struct hook_context *context, const struct layer_filler *filler)
{
	cleanup_close int top = rootpath_open(context->creation->root_fd, filler->path, O_PATH);
	cleanup_close int layer = top < 0 ? -1 : mount_clone_tree(top, false);

	return layer < 0 ? -1 : filler->fill(filler->data, layer);
}

static int hand_over(struct hook_context *context)
{
	struct layer_plan *plan = context->creation->layers;
	cleanup_close int cwd = -1;

	if (!plan->layers.count)
		return 0;
	vector_for_each(layer, &plan->layers)
		if (check_in_place(context, layer) < 0)
			return -1;
	/* The working directory is made before the manifest, so that it does not count as a change. */
	cwd = rootpath_make(context->creation->root_fd, context->launch->process->cwd, ROOTPATH_DIRECTORY);
	if (write_manifest(context) < 0)
		return fail_within("describe the throwaway layers");
	if (context->layer_filler && fill(context, context->layer_filler) < 0)
		return -1;
	return message_send_fd(plan->to_parent, MESSAGE_DONE, plan->store.tree);
}

static int show_shared(const struct layer_plan *plan, const struct layer *layer, int store)
{
	cleanup_close int upper = take_fd(&layer->shared->upper);
	cleanup_close int place = openat(store, upper_of(plan, layer), O_PATH | O_NOFOLLOW | O_CLOEXEC);

	close_fd(&layer->shared->overlay);
	if (place < 0)
		return fail_errno("open its mount point");
	return mount_change(upper, false, (struct mount_attr){ .attr_set = LAYERS_INERT }) < 0
	               ? -1
	               : mount_attach(upper, place);
}

static int keep(struct hook_context *context)
{
	struct layer_plan *plan = context->creation->layers;
	cleanup_close int user_namespace = take_fd(&plan->user_namespace), tree = -1;

	if (!plan->layers.count)
		return 0;
	tree = message_expect_fd(plan->from_init, MESSAGE_DONE);
	close_fd(&plan->from_init);
	if (tree < 0 || layer_mount_put(context->state_fd, context->program, tree, user_namespace) < 0)
		return fail_within("keep the throwaway layers");
	vector_for_each(layer, &plan->layers)
		if (layer->shared && show_shared(plan, layer, tree) < 0)
			return fail_within("keep the Pod's layer at %s", layer->path);
	return 0;
}

static int discard(struct hook_context *context)
{
	const char *path = pool_printf("%s/%s", context->state_root, context->id);

	return layer_mount_detach(context->state_fd, path, POD_STORE) < 0
	               ? -1
	               : layer_mount_clear(context->state_fd, path);
}

const struct builtin_hook ephemeral_hook = { {
	[AT_PLAN] = choose_layers,
	[AT_SPAWNED] = note_user_namespace,
	[AT_MOUNTED] = hand_over,
	[AT_CREATED] = keep,
	[AT_DELETE] = discard,
} };
