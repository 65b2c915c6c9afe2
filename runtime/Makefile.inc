bin_PROGRAMS += agent-runc
agent_runc_SOURCES = runtime/main.c
agent_runc_LDADD = libruntime.a libhooks.a libspec.a libbase.a $(YAJL_LIBS) $(CAP_LIBS) $(LINKABLE_LIBS)

# Static, since it runs in whatever root the task has.
pkglibexec_PROGRAMS += agent-runc-init
agent_runc_init_SOURCES = runtime/init/git.c runtime/init/git.h runtime/init/main.c runtime/init/job.h
agent_runc_init_LDFLAGS = -static-pie -Wl,-z,relro,-z,now,--gc-sections

noinst_LIBRARIES += libruntime.a
libruntime_a_SOURCES = \
	runtime/cli.c runtime/cli.h \
	runtime/remap.c runtime/remap.h \
	runtime/seal.c runtime/seal.h

include runtime/apply/Makefile.inc
include runtime/cgroup/Makefile.inc
include runtime/commands/Makefile.inc
include runtime/container/Makefile.inc
include runtime/gvisor/Makefile.inc
include runtime/launcher/Makefile.inc
include runtime/process/Makefile.inc
include runtime/prompt/Makefile.inc
include runtime/questions/Makefile.inc
include runtime/rootfs/Makefile.inc
include runtime/state/Makefile.inc
include runtime/task/Makefile.inc
