#!/usr/bin/env bats
# shellcheck disable=SC2016
# `doctor`, on a host that works and on one that is broken in each way.
# seconds: 15

load ../lib/all
load ../lib/user

setup_file() {
	require podman containerd "$ENGINES/gvisor/usr/bin/runsc"
	install_runtime
	add_user /run/home
	chmod 1777 "$TMPDIR"
}

setup() { rm -rf /etc/agent-runc /etc/docker /etc/containers/containers.conf.d /etc/containerd; }
teardown() { :; }

doctor() { try "$@" "$INSTALLED" doctor 3>&- 4>&-; }
put() { install -D -m 644 /dev/stdin "$1"; }

@test "on a host that is set up, all is ok, whatever its policy refuses, and nothing is left" {
	host_file '{"ceiling": {"egress.allow": []}, "gvisor": {"runsc": "'"$ENGINES"'/gvisor/usr/bin/runsc"}}'
	put /etc/containerd/config.toml <"$TOP/contrib/containerd/agent-runc.toml"
	put /etc/containers/containers.conf.d/50.conf <"$TOP/contrib/podman/50-agent-runc.conf"
	doctor env
	assert_success
	assert_equal "$(grep -v Docker <<<"$output" | cut -c 1-8 | uniq)" 'ok      '
	assert_equal "$(find "$TMPDIR" /run/agent-runc /var/log -name '*doctor*' -o -name '*task-*' | grep -v bats)" ''
}

@test "what is not in use is no failure, and gets its first step" {
	doctor env
	assert_success
	assert_matches 'unused +gVisor: .*https://gvisor.dev'
	assert_contains 50-agent-runc.conf containerd/register
	assert_lacks 'checks this host'
}

@test "a wrong host file, handler or runsc fails with its fix" {
	host_file '{"ceilling": {}}'
	grep -v '^pod_annotations' "$TOP/contrib/containerd/agent-runc.toml" | put /etc/containerd/config.toml
	doctor env
	assert_status 1
	assert_matches 'FAILED +host file: .*did you mean "ceiling"'
	assert_matches 'FAILED +containerd: .*set pod_annotations'
	host_file '{"gvisor": {"runsc": "/absent"}}'
	sed s,/usr/local/bin/,/absent/, "$TOP/contrib/containerd/agent-runc.toml" | put /etc/containerd/config.toml
	doctor env
	assert_matches 'FAILED +gVisor: .*/absent is not a program'
	assert_matches 'FAILED +containerd: .*/absent/agent-runc'
}

@test "an ordinary user learns of a missing cgroup, and of user namespaces, to which create points" {
	local closed=(unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"' -)
	cd /run/home
	doctor "${AS_USER[@]}" env HOME=/run/home
	assert_matches 'ok +a sandbox'
	assert_matches 'FAILED +limits, with cgroups: .*cgroup'
	doctor "${AS_USER[@]}" env HOME=/run/home "${closed[@]}"
	assert_matches 'FAILED +user namespaces: .*user.max_user_namespaces'
	busybox_bundle
	config '.linux.namespaces += [{type: "user"}] | del(.linux.resources) |
		(.linux.uidMappings, .linux.gidMappings) = [{containerID: 0, hostID: 0, size: 1}]'
	try "${AS_USER[@]}" env HOME=/run/home "${closed[@]}" "$INSTALLED" run --bundle "$BUNDLE" "$ID"
	assert_error 'user namespace' 'agent-runc doctor'
}

# With a file of /proc covered, the kernel lets no user namespace mount another. So create fails midway, as on Ubuntu.
@test "where AppArmor restricts user namespaces, a failure names the profile" {
	local sysctl=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
	local cover=(unshare --mount sh -ec 'mount -t tmpfs tmpfs "${0%/*}"; echo "$1" >"$0"; shift; exec "$@"' "$sysctl")
	cd "$(mktemp -d)" && chown "$USER_ID" .
	try "${cover[@]}" 0 "${AS_USER[@]}" env HOME=/run/home "$INSTALLED" task -q true
	assert_failure
	assert_lacks AppArmor
	try "${cover[@]}" 1 "${AS_USER[@]}" env HOME=/run/home "$INSTALLED" task -q true
	assert_failure
	assert_contains 'apparmor/agent-runc to /etc/apparmor.d' "names $INSTALLED" apparmor_parser
	# A chroot may make no user namespace.
	mkdir /run/chroot
	doctor "${cover[@]}" 1 sh -c 'mount --rbind / /run/chroot && exec chroot /run/chroot "$@"' - "${AS_USER[@]}"
	assert_matches 'FAILED +user namespaces: make one: operation not permitted; AppArmor restricts'
}
