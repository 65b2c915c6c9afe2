libruntime_a_SOURCES += \
	runtime/process/attributes.c runtime/process/attributes.h \
	runtime/process/console.c runtime/process/console.h \
	runtime/process/foreground.c runtime/process/foreground.h \
	runtime/process/foreground_wait.c \
	runtime/process/identity.c runtime/process/identity.h \
	runtime/process/idmap.c runtime/process/idmap.h \
	runtime/process/job.c runtime/process/job.h \
	runtime/process/label.c runtime/process/label.h \
	runtime/process/launch.c runtime/process/launch.h \
	runtime/process/mount_source.c runtime/process/mount_source.h \
	runtime/process/namespaces.c runtime/process/namespaces.h \
	runtime/process/net_devices.c runtime/process/net_devices.h \
	runtime/process/overlay.h \
	runtime/process/parent.c runtime/process/parent.h \
	runtime/process/procfs.c runtime/process/procfs.h \
	runtime/process/program.c runtime/process/program.h \
	runtime/process/refusals.c runtime/process/refusals.h \
	runtime/process/relay.c runtime/process/relay.h \
	runtime/process/seccomp.c runtime/process/seccomp.h \
	runtime/process/seccomp_cache.c runtime/process/seccomp_cache.h \
	runtime/process/seccomp_notify.c runtime/process/seccomp_notify.h \
	runtime/process/service.c runtime/process/service.h \
	runtime/process/sync.h \
	runtime/process/terminal.c runtime/process/terminal.h
