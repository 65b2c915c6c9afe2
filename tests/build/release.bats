#!/usr/bin/env bats
# shellcheck disable=SC2016
# contrib/release: its tarball, on a node that has glibc 2.34 and none of our libraries.
# seconds: 60

load ../lib/all
load ../lib/user

SYSROOT=$ENGINES/glibc/x86_64-conda-linux-gnu/sysroot
NODE=$TMPDIR/node
UNPACKED='/srv/any where'

# The node's only programs are static. Its roots are where RHEL has them. /host/usr is for the tasks.
make_node() {
	skeleton "$NODE"
	install_busybox "$NODE"
	mkdir -p "$NODE"/{lib64,host/usr,run,var/log,usr/local/bin,etc/pki/tls/certs} "$NODE$UNPACKED"
	cp "$SYSROOT"/lib64/{ld-linux-x86-64.so.2,libc.so.6,libresolv.so.2} "$NODE/lib64"
	cp /etc/{passwd,group} "$NODE/etc"
	tar -C "$NODE$UNPACKED" -xf "$TARBALL"
	ln -s "${PREFIX#"$NODE"}/bin/agent-runc" "$NODE$INSTALLED"
	install -d -o "$USER_ID" -g "$USER_ID" "$NODE/home/user"{,/work}
}

# By pivot_root, since a chroot can make no user namespace.
write_enter() {
	install /dev/stdin "$TMPDIR/enter" <<-'EOT'
		#!/usr/bin/env -S unshare --mount --propagation private sh -e
		node=${0%/*}/node
		mount --bind "$node" "$node"
		cd "$node"
		for directory in dev proc sys; do mount --rbind /$directory $directory; done
		mount --bind /usr host/usr
		pivot_root . root
		/bin/umount -l /root
		cd /home/user/work
		exec /bin/env -i PATH=/usr/local/bin:/bin "$@"
	EOT
}

setup_file() {
	require "$SYSROOT/lib64/ld-linux-x86-64.so.2"
	internet_start
	add_user /run/home
	TARBALL=$("$TOP/contrib/release" "$TMPDIR/out")
	PREFIX=$NODE$UNPACKED/$(basename "$TARBALL" -linux-amd64.tar.gz)
	export TARBALL PREFIX
	make_node
	write_enter
}

setup() { :; }
teardown() { :; }

on_node() { try "$TMPDIR/enter" "$@" 3>&- 4>&-; }
as_user_on_node() { on_node HOME=/home/user start-stop-daemon -S -c "$USER_ID:$USER_ID" -n none -a /bin/env -- "$@"; }

@test "the tarball is one prefix, with the licences of what it carries, and a second run gives the same bytes" {
	local version file
	version=$("$RUNTIME" --version | sed -n 's/^agent-runc version //p')
	assert_equal "$TARBALL" "$TMPDIR/out/agent-runc-$version-linux-amd64.tar.gz"
	assert_equal "$(tar -tf "$TARBALL" | cut -d / -f 1 | uniq)" "agent-runc-$version"
	for file in agent-runc/{apparmor/agent-runc,containerd/{register,agent-runc.toml},schemas/audit.json} \
		man/man8/agent-runc-task.8 bash-completion/completions/agent-runc \
		doc/agent-runc/{LICENSE,licences/{SOURCES,libssl-dev,libgcrypt20,node-llhttp}}; do
		[ -s "$PREFIX/share/$file" ] || fail "no share/$file"
	done
	"$TOP/tests/lib/check-hardening" "$PREFIX/bin/agent-runc" "$PREFIX"/libexec/agent-runc/*
	cmp "$TARBALL" "$("$TOP/contrib/release" --arch amd64 "$BATS_TEST_TMPDIR")"
	try "$TOP/contrib/release" --arch mips
	assert_error 'amd64 or arm64'
}

# The quickstart's runtime is a script that takes the bundle, the names and the servers' root to the node.
@test "the README's example runs on the node, through a link" {
	on_node /lib64/libc.so.6
	assert_contains 'version 2.34'
	install /dev/stdin "$BATS_TEST_TMPDIR/runtime" <<-EOT
		#!/bin/sh -e
		cp -r bundle $NODE/home/user/work
		sed -i 's,"source": "/usr","source": "/host/usr",' $NODE/home/user/work/bundle/config.json
		cp /etc/hosts $NODE/etc
		cp cert.pem $NODE/etc/pki/tls/certs/ca-bundle.crt
		exec $TMPDIR/enter agent-runc "\$@"
	EOT
	try env RUNTIME="$BATS_TEST_TMPDIR/runtime" "$TOP/contrib/quickstart"
	assert_success
	assert_contains 'Hello from api.example.com' 'GITHUB_TOKEN is not set' 'paste.example.net: none' \
		'api.example.com: GET / with Authorization: Bearer fake-key-for-the-server-alone'
	assert_matches $'printenv API_KEY\n  [^ \n]{29}\n'
}

@test "an ordinary user, who runs a sealed copy, gets a task with a recipe and applies its review" {
	as_user_on_node agent-runc task -q --allow allowed.test --review ../review.tar -- \
		sh -c 'wget -qO fetched http://allowed.test/'
	assert_success
	[ ! -e "$NODE/home/user/work/fetched" ]
	as_user_on_node agent-runc apply ../review.tar
	assert_success
	assert_equal "$(<"$NODE/home/user/work/fetched")" 'hello from allowed.test'
	as_user_on_node agent-runc task --use absent true
	assert_contains 'These exist:' claude
}

@test "each library that is loaded on demand is carried, with all that it needs" {
	local loaded library count=0
	cd "$TOP"
	loaded=$(grep -rhE '^(DEFINE_LIBRARY|#define)' base spec hooks runtime | grep -oE 'lib\w+\.so\.[0-9]+')
	for library in $loaded; do
		on_node /lib64/ld-linux-x86-64.so.2 --list "${PREFIX#"$NODE"}/lib/agent-runc/load-$library"
		assert_success
		assert_contains "lib/agent-runc/$library "
		count=$((count + 1))
	done
	assert_equal $count "$(find "$PREFIX/lib" -name 'load-*' | wc -l)"
}

@test "no variable chooses a library" {
	local other=$NODE/other
	mkdir -p "$other"/{bin,lib/agent-runc}
	echo broken | tee "$other"/lib/agent-runc/{load-,}lib{seccomp.so.2,mount.so.1} >"$other/lib/agent-runc/libblkid.so.1"
	# A program on a read-only mount counts as sealed.
	mount --bind -o ro "$PREFIX" "$PREFIX"
	try env _AGENT_RUNC_PROGRAM="$other/bin/agent-runc" LD_LIBRARY_PATH="$other/lib/agent-runc" \
		"$PREFIX/bin/agent-runc" --root /run/fresh task -q --workspace "$BATS_TEST_TMPDIR" echo ran
	umount "$PREFIX"
	assert_output ran
}

@test "a program that was copied out of the release says so, and takes no library of the host's" {
	install -D "$PREFIX/bin/agent-runc" "$BATS_TEST_TMPDIR/bin/agent-runc"
	try "$BATS_TEST_TMPDIR/bin/agent-runc" features
	assert_error libseccomp 'unpack the whole release'
}
