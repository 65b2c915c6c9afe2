AM_CPPFLAGS = -D_GNU_SOURCE -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -iquote $(top_srcdir) \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"' -DPKGDATADIR='"$(pkgdatadir)"' \
	$(YAJL_CFLAGS) $(CAP_CFLAGS) $(SECCOMP_CFLAGS) $(MOUNT_CFLAGS) $(MNL_CFLAGS) $(NFTNL_CFLAGS) \
	$(SYSTEMD_CFLAGS) $(ARCHIVE_CFLAGS) $(EVENT_CFLAGS) $(CARES_CFLAGS) $(OPENSSL_CFLAGS) $(NGHTTP2_CFLAGS) \
	$(ZLIB_CFLAGS) $(LLHTTP_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-missing-field-initializers -Wno-unused-parameter \
	-fPIE -fstack-protector-strong -fstack-clash-protection -ffunction-sections -fdata-sections
AM_LDFLAGS = -pie -Wl,-z,relro,-z,now,--as-needed,--gc-sections
ARFLAGS = cr

bin_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES =
CLEANFILES =
EXTRA_DIST = CONTRIBUTING.md LICENSE README.md contrib debian docs

include base/Makefile.inc
include spec/Makefile.inc
include hooks/Makefile.inc
include hooks/gateway/Makefile.inc
include hooks/supervisor/Makefile.inc
include runtime/Makefile.inc
include tests/Makefile.inc
include tests/fuzz/Makefile.inc

# The keys and flags in the schemas are written from their tables. Tests check that they are current.
check_PROGRAMS += generate-schema
generate_schema_SOURCES = contrib/schemas/generate.c
generate_schema_LDADD = $(agent_runc_LDADD)

schemas: generate-schema$(EXEEXT)
	for name in host-file.json task-file.json; do \
		./generate-schema$(EXEEXT) $(top_srcdir)/contrib/schemas/$$name >$$name.new && \
			mv $$name.new $(top_srcdir)/contrib/schemas/$$name || exit; \
	done

.PHONY: schemas

# The program finds the recipes beside itself in a build tree.
all-local:
	@test -e recipes || ln -sfn $(top_srcdir)/contrib/recipes recipes

CLEANFILES += recipes

apparmordir = $(pkgdatadir)/apparmor
apparmor_DATA = contrib/apparmor/agent-runc

# The man pages are written from --help, so that the two cannot disagree.
completiondir = $(datadir)/bash-completion/completions

install-data-local: agent-runc$(EXEEXT)
	EMULATOR='$(EMULATOR)' $(top_srcdir)/contrib/man-page ./agent-runc$(EXEEXT) $(DESTDIR)$(mandir)/man8
	$(MKDIR_P) $(DESTDIR)$(completiondir)
	$(INSTALL_DATA) $(top_srcdir)/contrib/completion.bash $(DESTDIR)$(completiondir)/agent-runc
	$(MKDIR_P) $(DESTDIR)$(pkgdatadir)/schemas
	$(INSTALL_DATA) $(top_srcdir)/contrib/schemas/*.json $(DESTDIR)$(pkgdatadir)/schemas
	$(MKDIR_P) $(DESTDIR)$(pkgdatadir)/recipes
	for file in $(top_srcdir)/contrib/recipes/*; do \
		$(INSTALL) -m $$(test -x $$file && echo 755 || echo 644) $$file $(DESTDIR)$(pkgdatadir)/recipes || exit; \
	done

uninstall-local:
	rm -rf $(DESTDIR)$(pkgdatadir)/schemas $(DESTDIR)$(pkgdatadir)/recipes
	rm -f $(DESTDIR)$(mandir)/man8/agent-runc.8 $(DESTDIR)$(mandir)/man8/agent-runc-*.8 \
		$(DESTDIR)$(completiondir)/agent-runc
