#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollars are the container's
# The profile in contrib/apparmor, on a kernel that mediates user namespaces and with AppArmor 4: the arm64 guest.
# Ubuntu's sysctl is in no other kernel, so a profile that lacks the rule "userns" stands in for it.
load ../lib/all
load ../lib/user

PROFILE=$TOP/contrib/apparmor/agent-runc

parser() { apparmor_parser --skip-cache "$@"; }

# The policy belongs to the kernel, so it outlives a test.
setup_file() {
	install_runtime
	add_user /run/home
	chmod 1777 "$TMPDIR"
	mount -t securityfs securityfs /sys/kernel/security
	parser --replace <<-'EOT'
		abi <abi/4.0>,
		profile restricted flags=(attach_disconnected) {
			/{,**} rwlkm, /** pix, capability, network, unix, signal, ptrace, mount, umount, pivot_root, }
		profile engine flags=(attach_disconnected) { file, unix, signal (receive) peer=unconfined, }
	EOT
}

teardown() {
	parser --remove "$PROFILE" || true
	delete_containers
}

restricted_task() {
	cd "$(mktemp -d)" && chown "$USER_ID:$USER_ID" . || return
	try "${AS_USER[@]}" env HOME=/run/home sh -c 'echo exec restricted >/proc/self/attr/apparmor/exec && exec env "$@"' - \
		"$INSTALLED" task --quiet --allow example.com -- cat /proc/self/attr/apparmor/current 3>&- 4>&-
}

@test "a user who may make no user namespace runs a task once the profile is loaded" {
	restricted_task
	assert_failure
	assert_contains 'permission denied'
	parser --replace "$PROFILE"
	restricted_task
	assert_success
	assert_output 'agent-runc (unconfined)'
}

@test "root's containers do not inherit the profile, and one under an engine's profile can be killed" {
	parser --replace "$PROFILE"
	export RUNTIME=$INSTALLED
	run_sh 'cat /proc/self/attr/apparmor/current'
	assert_output unconfined
	config '.process.apparmorProfile = "engine" | .process.args = ["sleep", "600"]'
	start_container
	runtime kill "$ID" KILL
	await has_status stopped
}
