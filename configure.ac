AC_INIT([agent-runc], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([base/error.c])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

dnl All that is missing is named at once, each with its package in Debian and in Fedora or RHEL.
missing=
AC_DEFUN([MISSING], [missing="$missing
$(printf '  %-28s %-28s %s' '$1' '$2' '$3')"])
AC_DEFUN([NEED], [PKG_CHECK_MODULES([$1], [$2], [], [MISSING([$2], [$3], [$4])])])

AC_CACHE_CHECK([for glibc >= 2.34], [agent_runc_cv_glibc], [AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <features.h>
_Static_assert(__GLIBC_PREREQ(2, 34), "");]])], [agent_runc_cv_glibc=yes], [agent_runc_cv_glibc=no])])
AS_IF([test $agent_runc_cv_glibc = no], [MISSING([glibc >= 2.34], [libc6-dev], [glibc-devel])])
AC_CHECK_DECL([MOUNT_ATTR_NOSYMFOLLOW], [], [MISSING([Linux headers >= 5.14], [linux-libc-dev], [kernel-headers])],
	      [#include <linux/mount.h>])

dnl The two programs that run inside a sandbox are static, and are never sanitized.
AC_MSG_CHECKING([for a static libc])
given_ldflags=$LDFLAGS LDFLAGS="$LDFLAGS -fPIE -static-pie"
AC_LINK_IFELSE([AC_LANG_PROGRAM()], [AC_MSG_RESULT([yes])],
	       [AC_MSG_RESULT([no]); MISSING([a static libc], [libc6-dev], [glibc-static])])
LDFLAGS=$given_ldflags

NEED([YAJL], [yajl >= 2.1], [libyajl-dev], [yajl-devel])
NEED([CAP], [libcap], [libcap-dev], [libcap-devel])
NEED([SECCOMP], [libseccomp >= 2.5], [libseccomp-dev], [libseccomp-devel])
NEED([MOUNT], [mount], [libmount-dev], [libmount-devel])
NEED([ARCHIVE], [libarchive >= 3.4], [libarchive-dev], [libarchive-devel])
NEED([SYSTEMD], [libsystemd >= 243], [libsystemd-dev], [systemd-devel])
NEED([MNL], [libmnl], [libmnl-dev], [libmnl-devel])
NEED([NFTNL], [libnftnl], [libnftnl-dev], [libnftnl-devel])
NEED([EVENT], [libevent_core >= 2.1], [libevent-dev], [libevent-devel])
NEED([CARES], [libcares], [libc-ares-dev], [c-ares-devel])
NEED([OPENSSL], [openssl >= 3], [libssl-dev], [openssl-devel])
NEED([NGHTTP2], [libnghttp2 >= 1.50], [libnghttp2-dev], [libnghttp2-devel])
NEED([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])

dnl Debian 12 has no llhttp library; its node-llhttp package installs the C sources.
PKG_CHECK_MODULES([LLHTTP], [libllhttp >= 8.1], [], [
	llhttp_sources=/usr/share/llhttp
	AS_IF([test -f $llhttp_sources/llhttp.c], [],
	      [MISSING([libllhttp >= 8.1], [libllhttp-dev or node-llhttp], [llhttp-devel])])
	LLHTTP_CFLAGS="-isystem /usr/share/include/llhttp"
])
AC_SUBST([llhttp_sources])
AM_CONDITIONAL([BUILD_LLHTTP], [test -n "$llhttp_sources"])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these are missing or too old; install their packages:
$(printf '  %-28s %-28s %s' '' 'Debian, Ubuntu' 'Fedora, RHEL')$missing])])

dnl Debian has no static libmnl. The supervisor, which links it, is started by its path, so $ORIGIN holds there.
dnl libevent and libarchive come after libbase.a, and need its arc4random.
AC_ARG_ENABLE([portable],
	      [AS_HELP_STRING([--enable-portable], [for contrib/release: link Debian's static archives, and load the
	       other libraries from ../lib/agent-runc])])
AS_IF([test "$enable_portable" = yes], [
	AC_DEFINE([PORTABLE])
	YAJL_LIBS=-l:libyajl_s.a CAP_LIBS=-l:libcap.a SECCOMP_LIBS=-l:libseccomp.a NFTNL_LIBS=-l:libnftnl.a
	EVENT_LIBS='-Wl,-u,arc4random -l:libevent_core.a' CARES_LIBS=-l:libcares.a NGHTTP2_LIBS=-l:libnghttp2.a
	OPENSSL_LIBS='-l:libssl.a -l:libcrypto.a' ZLIB_LIBS=-l:libz.a
	MNL_LIBS="-lmnl -Wl,-rpath,'\$\$ORIGIN/../../lib/agent-runc'"
	AC_SUBST([LINKABLE_LIBS], ['-Wl,-u,arc4random -l:libarchive.a -l:libcrypto.a -l:libresolv.a'])
])

AC_ARG_VAR([EMULATOR], [in a cross build, the command that runs agent-runc for its man pages, such as qemu-aarch64])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test $have_cmocka = yes])

dnl In CC, so that a CFLAGS given to make cannot drop them. Fortified calls would pass by ASan's checks.
AC_ARG_ENABLE([sanitizers],
	      [AS_HELP_STRING([--enable-sanitizers], [for tests only: ASan, UBSan and the fuzz targets; needs CC=clang])])
AS_IF([test "$enable_sanitizers" = yes], [
	CC="$CC -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -fno-omit-frame-pointer"
	CPPFLAGS="$CPPFLAGS -U_FORTIFY_SOURCE"
	AC_SUBST([LIBFUZZER], [-fsanitize=fuzzer])
	AC_LINK_IFELSE([AC_LANG_PROGRAM()], [],
		       [AC_MSG_ERROR([the sanitizers need CC=clang: install clang and libclang-rt-dev])])
])
AM_CONDITIONAL([SANITIZED], [test "$enable_sanitizers" = yes])

AC_ARG_VAR([SUITES], [the bats files that "make check" runs after the unit tests; all by default])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
