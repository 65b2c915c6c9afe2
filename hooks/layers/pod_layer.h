/* The one layer over a volume that all containers of a Kubernetes Pod see. It lasts as long as the Pod. */
#pragma once

#include "hooks/hook.h"

/* In the pause container's state directory. */
#define POD_STORE "pod-layers"

/* Two trees, attached nowhere. */
struct pod_layer {
	int overlay, upper;
};

/* Not where ids are mapped, since those of an overlay cannot be. */
bool pod_layer_is_possible(const struct hook_context *context, const struct mount *mount);
/* The layer over the directory VOLUME, made now if this container is the first to ask. */
int pod_layer_open(const struct hook_context *context, int volume, uint64_t size, struct pod_layer *ret);
