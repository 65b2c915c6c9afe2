pkglibexec_PROGRAMS += agent-runc-supervisor
agent_runc_supervisor_SOURCES = \
	hooks/supervisor/bound_file.c hooks/supervisor/bound_file.h \
	hooks/supervisor/cover.c hooks/supervisor/cover.h \
	hooks/supervisor/ingress.c hooks/supervisor/ingress.h \
	hooks/supervisor/inner.c hooks/supervisor/inner.h \
	hooks/supervisor/ip_family.c hooks/supervisor/ip_family.h \
	hooks/supervisor/main.c \
	hooks/supervisor/netlink.c hooks/supervisor/netlink.h \
	hooks/supervisor/network.c hooks/supervisor/network.h \
	hooks/supervisor/outer.c hooks/supervisor/outer.h \
	hooks/supervisor/routes.c hooks/supervisor/routes.h \
	hooks/supervisor/rules.c hooks/supervisor/rules.h \
	hooks/supervisor/setup.c hooks/supervisor/setup.h \
	hooks/supervisor/watcher.c hooks/supervisor/watcher.h \
	hooks/supervisor/workload.c hooks/supervisor/workload.h
agent_runc_supervisor_LDADD = libhooks.a libspec.a libbase.a $(YAJL_LIBS) $(NFTNL_LIBS) $(MNL_LIBS)
