/*
 * Lists the changes in a container's layers.
 *
 * An upper directory holds each file that was made or changed, a whiteout (the character device 0:0) for each
 * that was deleted, and an attribute on each directory that was replaced or renamed. The content of a renamed
 * one is still at its origin in the lower directory, and is listed as new. The task may still be at work, so
 * every lookup starts at the top and follows no link, and a file that has just gone is no error.
 */
#include "hooks/layers/changes.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/xattr.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/number.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "hooks/layers/fingerprint.h"
#include "hooks/layers/overlay.h"

#define MANIFEST_FILE "manifest.json"

static const struct schema manifest_schema = {
	sizeof(struct manifest),
	(const struct field[]){
		FIELD("layers", struct manifest, layers, .required = true),
		FIELD("xattr_prefix", struct manifest, xattr_prefix, .required = true),
		FIELD("uid_map", struct manifest, uid_map),
		FIELD("gid_map", struct manifest, gid_map),
		FIELD("own", struct manifest, own),
		{},
	},
};

struct walk {
	const struct manifest *manifest;
	struct changes *changes;
	const char *top; /* the layer's path in the container */
	int upper, lower; /* LOWER is -1 if it is gone */
};

static int open_below(int top, const char *name, int flags)
{
	if (top < 0) {
		errno = ENOENT;
		return -1;
	}
	return workspace_open(top, name, flags);
}

int change_open(const struct change *change)
{
	return open_below(change->top, change->name, O_PATH);
}

static bool stat_below(int top, const char *name, struct stat *ret)
{
	cleanup_close int fd = open_below(top, name, O_PATH);

	return fd >= 0 && fstat(fd, ret) == 0;
}

static bool is_absent(int code)
{
	return code == ENOENT || code == ENOTDIR || code == ELOOP || code == EXDEV;
}

/* Any change to a file changes this. The owner is left out, since readers see it in different ways. */
static const char *stamp_of(const struct stat *status)
{
	return pool_printf("%ju %o %jd %jd.%ld", (uintmax_t)status->st_ino, status->st_mode,
	                   (intmax_t)status->st_size, (intmax_t)status->st_ctim.tv_sec,
	                   status->st_ctim.tv_nsec);
}

static int collect_stamps(int store, const char *name, strings *stamps)
{
	strings entries = {};
	struct stat status;

	if (!stat_below(store, name, &status))
		return fail_errno("examine %s", name);
	if (!S_ISREG(status.st_mode) || !status.st_size)
		strings_add(stamps, stamp_of(&status));
	if (S_ISDIR(status.st_mode) && directory_list(store, name, &entries) < 0)
		return -1;
	strings_for_each(entry, &entries)
		if (collect_stamps(store, workspace_join(name, entry), stamps) < 0)
			return -1;
	return 0;
}

int manifest_add_own(struct manifest *manifest, int fd)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return fail_errno("stat");
	strings_add(&manifest->own, stamp_of(&status));
	return 0;
}

int manifest_write(int store, struct manifest *manifest)
{
	struct json *document = json_add_object(NULL, NULL), *layers = json_add_object(document, "layers");

	for (size_t i = 0; i < manifest->layers.count; i++) {
		json_add_string(layers, manifest->layers.items[i].key, manifest->layers.items[i].value);
		if (collect_stamps(store, pool_printf(UPPER_DIRECTORY, overlay_numbered(i)), &manifest->own) <
		    0)
			return -1;
	}
	strings_sort(&manifest->own);
	json_add_strings(document, "own", &manifest->own);
	json_add_string(document, "xattr_prefix", manifest->xattr_prefix);
	json_add_string(document, "uid_map", manifest->uid_map);
	json_add_string(document, "gid_map", manifest->gid_map);
	return json_write_file(store, MANIFEST_FILE, document);
}

static int list_sorted(int top, const char *name, strings *ret)
{
	cleanup_close int fd = open_below(top, name, O_PATH | O_DIRECTORY);

	*ret = (strings){};
	if (fd < 0)
		return is_absent(errno) ? 0 : fail_errno("open %s", name);
	if (directory_list(fd, ".", ret) < 0)
		return error_code() == ENOENT ? 0 : fail_within("%s", name);
	strings_sort(ret);
	return 0;
}

/* One of the overlay's own attributes of an upper directory, or NULL. */
static const char *attribute_of(const struct walk *walk, const char *name, const char *attribute)
{
	cleanup_close int fd = open_below(walk->upper, name, O_RDONLY | O_DIRECTORY);
	const char *key = pool_printf("%s%s", walk->manifest->xattr_prefix, attribute);
	char value[PATH_MAX];
	ssize_t size = fd < 0 ? -1 : fgetxattr(fd, key, value, sizeof(value));

	return size > 0 ? pool_copy(value, size) : NULL;
}

/* A path of the layer, as the task sees it. */
struct place {
	const char *name;
	const char *origin; /* the path in the lower directory that shows through here, or NULL */
	bool replaced; /* it lies in a directory that hides what the lower one had by that name */
};

/* Applies a directory's attributes. Returns whether they hide what was there before. */
static bool follow_attributes(const struct walk *walk, const struct place *parent, struct place *place)
{
	const char *redirect = attribute_of(walk, place->name, "redirect");

	if (text_equal(attribute_of(walk, place->name, "opaque"), "y"))
		place->origin = NULL;
	else if (!redirect || !overlay_renames_directories(walk->manifest->xattr_prefix))
		return false;
	else if (*redirect == '/')
		place->origin = redirect + 1;
	else
		place->origin = parent->origin ? workspace_join(parent->origin, redirect) : NULL;
	if (place->origin && walk->lower < 0)
		log_warning("%s: it was renamed, and what it held before is left out", place->name);
	return !text_equal(place->origin, place->name);
}

static struct change *add(const struct walk *walk, enum change_kind kind, const char *name)
{
	struct change *change = vector_push(&walk->changes->list);
	const char *separator = *name && !text_equal(walk->top, "/") ? "/" : "";
	const char *path = pool_printf("%s%s%s", walk->top, separator, name);

	*change = (struct change){ kind, path, walk->upper, name };
	return change;
}

static int visit(const struct walk *walk, const struct place *parent, const char *entry);

/* In a directory that was replaced, or lies in one, what the task no longer sees is deleted. */
static int visit_content(const struct walk *walk, const struct place *place)
{
	strings present, moved = {}, former = {};

	if (list_sorted(walk->upper, place->name, &present) < 0 ||
	    (place->replaced && list_sorted(walk->lower, place->name, &former) < 0) ||
	    (place->replaced && place->origin && list_sorted(walk->lower, place->origin, &moved) < 0))
		return -1;
	strings_for_each(entry, &moved)
		strings_add(&present, entry);
	strings_sort(&present);
	strings_for_each(entry, &former)
		if (!sorted_strings_contain(&present, entry))
			add(walk, CHANGE_DELETED, workspace_join(place->name, entry))->implied = true;
	for (size_t i = 0; i < present.count; i++)
		if ((!i || strcmp(present.items[i], present.items[i - 1]) != 0) &&
		    visit(walk, place, present.items[i]) < 0)
			return -1;
	return 0;
}

/* MOVED: it is not in the upper directory, but came along with one that was renamed. */
static int add_with_content(const struct walk *walk, const struct place *parent, struct place *place,
                            const struct stat *status, bool moved)
{
	struct stat former;
	bool existed = stat_below(walk->lower, place->name, &former), hides;
	struct change *change = add(walk, existed ? CHANGE_CHANGED : CHANGE_ADDED, place->name);

	if (moved) {
		change->top = walk->lower;
		change->name = place->origin;
	}
	if (!S_ISDIR(status->st_mode))
		return 0;
	hides = follow_attributes(walk, parent, place);
	change->opaque = hides && (walk->lower < 0 || (existed && S_ISDIR(former.st_mode)));
	place->replaced |= hides;
	return visit_content(walk, place);
}

static int visit(const struct walk *walk, const struct place *parent, const char *entry)
{
	struct place place = { workspace_join(parent->name, entry),
		               parent->origin ? workspace_join(parent->origin, entry) : NULL,
		               parent->replaced };
	size_t before = walk->changes->list.count;
	struct stat status;
	bool moved;

	if (strlen(place.name) >= PATH_MAX) {
		log_warning("%s...: left out, since its path is longer than %d bytes",
		            text_escape(pool_copy(place.name, 64)), PATH_MAX - 1);
		return 0;
	}
	moved = !stat_below(walk->upper, place.name, &status);
	if (moved && !(is_absent(errno) && place.replaced && place.origin &&
	               stat_below(walk->lower, place.origin, &status)))
		return is_absent(errno) ? 0 : fail_errno("examine %s", place.name);
	if (S_ISCHR(status.st_mode) && status.st_rdev == 0) {
		if (!place.replaced || stat_below(walk->lower, place.name, &status))
			add(walk, CHANGE_DELETED, place.name)->implied = place.replaced;
		return 0;
	}
	if (add_with_content(walk, parent, &place, &status, moved) < 0)
		return -1;
	if (walk->changes->list.count == before + 1 &&
	    sorted_strings_contain(&walk->manifest->own, stamp_of(&status)))
		walk->changes->list.items[--walk->changes->list.count] = (struct change){};
	return 0;
}

/* The top is a change like any other, unless paths are to start below it. The descriptors stay open. */
static int read_layer(const struct held_layers *layers, const struct manifest *manifest, size_t number,
                      struct changes *changes)
{
	const struct pair *layer = &manifest->layers.items[number];
	const struct place top = { "", "" };
	struct walk walk = { manifest, changes, layer->key };

	walk.lower = layers->only ? layers->lower : open(layer->value, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (walk.lower < 0 && !is_absent(errno))
		return fail_errno("open %s, to compare with", layer->value);
	if (walk.lower < 0)
		log_warning("%s is gone, so changed files count as added", layer->value);
	/* That of a Pod's layer is mounted there. */
	walk.upper = openat(layers->store, pool_printf(UPPER_DIRECTORY, overlay_numbered(number)),
	                    O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (walk.upper < 0)
		return fail_errno("open the layer");
	return layers->only || text_equal(layer->key, "/") ? visit_content(&walk, &top)
	                                                   : visit(&walk, &top, "");
}

static int parse_map(const char *text, id_mappings *ret)
{
	strings words = text_split(text ?: "", WHITE_SPACE);
	uint64_t numbers[3];

	for (size_t i = 0; i < words.count; i++) {
		if (parse_unsigned(words.items[i], UINT32_MAX, &numbers[i % 3]) < 0)
			return -1;
		if (i % 3 == 2)
			*vector_push(ret) = (struct id_mapping){ numbers[0], numbers[1], numbers[2] };
	}
	return 0;
}

static int manifest_read(int store, struct manifest *ret)
{
	struct json *document;

	*ret = (struct manifest){};
	return json_read_file(store, MANIFEST_FILE, &document) < 0 ? -1
	                                                           : decode(document, &manifest_schema, ret);
}

bool changes_allow_renames(const struct held_layers *layers)
{
	struct manifest manifest;

	return manifest_read(layers->store, &manifest) == 0 &&
	       overlay_renames_directories(manifest.xattr_prefix);
}

int changes_read(const struct held_layers *layers, struct changes *ret)
{
	struct manifest manifest;
	bool found = false;

	*ret = (struct changes){};
	if (layers->user_namespace >= 0 && setns(layers->user_namespace, CLONE_NEWUSER) < 0)
		return fail_errno("join the container's user namespace");
	if (manifest_read(layers->store, &manifest) < 0)
		return -1;
	if (layers->user_namespace < 0 &&
	    (parse_map(manifest.uid_map, &ret->uids) < 0 || parse_map(manifest.gid_map, &ret->gids) < 0))
		return -1;
	for (size_t i = 0; i < manifest.layers.count; i++) {
		const char *path = manifest.layers.items[i].key;

		if (layers->only && !text_equal(layers->only, path))
			continue;
		if (read_layer(layers, &manifest, i, ret) < 0)
			return fail_within("%s", path);
		found = true;
	}
	return found ? 0 : fail("%s has no throwaway layer", layers->only ?: "it");
}
