#!/usr/bin/env bats
# The cgroup suite again, on the layouts that a hybrid machine does not have, with two suites that need the guest.
# seconds: 150
load ../lib/all

setup() { suite=(env -i "PATH=/usr/sbin:/usr/bin:/sbin:/bin" ISOLATED=1 "RUNTIME=$RUNTIME"); }

@test "cgroup v2 alone, AppArmor and a full root, in a guest" {
	require qemu-system-x86_64 cpio
	# The guest is the isolation. A pid namespace hides its kernel's threads.
	GUEST_TIMEOUT=500 try "$TOP/tests/rigs/guest" unshare --pid --fork --mount-proc \
		"${suite[@]}" TMPDIR=/run PATIENCE=60 bats --tap --print-output-on-failure --filter-tags '!v1,!any' \
		"$TOP/tests/oci/cgroups.bats" "$TOP/tests/sandbox/charges.bats" "$TOP/tests/guest/kernel.bats" 3>&- 4>&-
	assert_success
	assert_lacks '# skip'
}

@test "the README's example, on cgroup v2 with its controllers delegated" {
	require qemu-system-x86_64 cpio
	try "$TOP/tests/rigs/guest" sh -c 'echo +pids +memory >/sys/fs/cgroup/cgroup.subtree_control && "$@"' - \
		"$TOP/tests/rigs/isolate" "$TOP/contrib/quickstart" --demonstrate "$RUNTIME" 3>&- 4>&-
	assert_success
	assert_contains 'paste.example.net: none'
}

@test "cgroup v1 alone" {
	[ -d /sys/fs/cgroup/unified ] || skip "this machine is not hybrid"
	umount /sys/fs/cgroup/unified
	"${suite[@]}" TMPDIR="$TMPDIR" bats --tap --print-output-on-failure "$TOP/tests/oci/cgroups.bats" 3>&- 4>&-
}
