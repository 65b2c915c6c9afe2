pkglibexec_PROGRAMS += agent-runc-gateway
agent_runc_gateway_SOURCES = hooks/gateway/main.c
agent_runc_gateway_LDADD = libgateway.a libhooks.a libspec.a libbase.a \
	$(EVENT_LIBS) $(CARES_LIBS) $(OPENSSL_LIBS) $(NGHTTP2_LIBS) $(ZLIB_LIBS) \
	$(LLHTTP_LIBS) $(YAJL_LIBS) $(CAP_LIBS) $(SECCOMP_LIBS) -lresolv

noinst_LIBRARIES += libgateway.a
libgateway_a_SOURCES = \
	hooks/gateway/advice.c hooks/gateway/advice.h \
	hooks/gateway/audit.c hooks/gateway/audit.h \
	hooks/gateway/budget.c hooks/gateway/budget.h \
	hooks/gateway/confine.c hooks/gateway/confine.h \
	hooks/gateway/control.c hooks/gateway/control.h \
	hooks/gateway/dispatch.c hooks/gateway/dispatch.h \
	hooks/gateway/followers.c hooks/gateway/followers.h \
	hooks/gateway/gateway.c hooks/gateway/gateway.h \
	hooks/gateway/judge.c hooks/gateway/judge.h \
	hooks/gateway/questions.c hooks/gateway/questions.h \
	hooks/gateway/quota.c hooks/gateway/quota.h \
	hooks/gateway/refusal.c hooks/gateway/refusal.h

if BUILD_LLHTTP
noinst_LIBRARIES += libllhttp.a
nodist_libllhttp_a_SOURCES = llhttp-api.c llhttp-http.c llhttp-llhttp.c
libllhttp_a_CFLAGS = $(AM_CFLAGS) -w
agent_runc_gateway_LDADD += libllhttp.a
CLEANFILES += $(nodist_libllhttp_a_SOURCES)

llhttp-api.c llhttp-http.c llhttp-llhttp.c:
	$(AM_V_GEN)echo '#include "$(llhttp_sources)/$@"' | sed s,/llhttp-,/, >$@
endif

include hooks/gateway/aws/Makefile.inc
include hooks/gateway/dns/Makefile.inc
include hooks/gateway/gates/Makefile.inc
include hooks/gateway/http/Makefile.inc
include hooks/gateway/net/Makefile.inc
include hooks/gateway/oauth/Makefile.inc
include hooks/gateway/proxy/Makefile.inc
include hooks/gateway/secrets/Makefile.inc
include hooks/gateway/tls/Makefile.inc
