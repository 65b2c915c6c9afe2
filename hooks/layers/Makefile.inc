libhooks_a_SOURCES += \
	hooks/layers/changes.c hooks/layers/changes.h \
	hooks/layers/digest.c hooks/layers/digest.h \
	hooks/layers/envelope.c hooks/layers/envelope.h \
	hooks/layers/ephemeral.c hooks/layers/ephemeral.h \
	hooks/layers/fingerprint.c hooks/layers/fingerprint.h \
	hooks/layers/layer_mount.c hooks/layers/layer_mount.h \
	hooks/layers/overlay.c hooks/layers/overlay.h \
	hooks/layers/pod_layer.c hooks/layers/pod_layer.h \
	hooks/layers/tar.c hooks/layers/tar.h
