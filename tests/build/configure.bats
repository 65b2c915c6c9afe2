#!/usr/bin/env bats
# What the sources ask of the system that builds them.
# seconds: 60

load ../lib/all

SYSROOT=$ENGINES/glibc/x86_64-conda-linux-gnu/sysroot

# A copy of the sources, because make refuses a second build tree beside an in-tree build.
setup_file() {
	mkdir "$TMPDIR/source"
	make -s -C "$BUILD" distdir distdir="$TMPDIR/source"
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }

@test "configure names all that is missing or too old at once, with the packages" {
	mkdir pkgconfig
	cp /usr/{lib/*,share}/pkgconfig/*.pc pkgconfig
	rm pkgconfig/{yajl,libnftnl}.pc
	sed -i 's/^Version:.*/Version: 2.4.0/' pkgconfig/libseccomp.pc
	try env PKG_CONFIG_LIBDIR="$PWD/pkgconfig" "$TMPDIR/source/configure" -q
	assert_failure
	assert_matches 'yajl >= 2.1 +libyajl-dev +yajl-devel'
	assert_contains libnftnl-dev 'libseccomp >= 2.5'
	assert_lacks libmnl libc6-dev
}

# The libraries' headers are copied, so that none of this machine's glibc is within reach. Debian built libevent and
# gcc's unwinder for glibc 2.36, which the linker must overlook.
@test "the sources build with glibc 2.34 and the headers of Linux 5.14, without a warning" {
	require "$SYSROOT/lib64/ld-linux-x86-64.so.2"
	mkdir libraries
	grep -e '-dev$' "$TOP/contrib/packages/build.txt" | grep -vx libc6-dev | xargs dpkg -L |
		grep -E '^/usr/(include/.*\.h|lib/.*\.so)$' | xargs cp --parents -t libraries
	local own=$PWD/libraries/usr multiarch=x86_64-linux-gnu
	"$TMPDIR/source/configure" -q --disable-dependency-tracking CC="gcc --sysroot=$SYSROOT -B$SYSROOT/usr/lib64" \
		CFLAGS='-O2 -Werror' CPPFLAGS="-isystem $own/include -isystem $own/include/$multiarch" \
		LDFLAGS="-L$SYSROOT/usr/lib64 -L$own/lib/$multiarch -Wl,--allow-shlib-undefined,--defsym=_dl_find_object=0"
	make -s -j2 >/dev/null
	busybox_bundle
	RUNTIME=$PWD/agent-runc run_sh 'echo ran'
	assert_output ran
}
