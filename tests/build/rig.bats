#!/usr/bin/env bats
# shellcheck disable=SC2016
# The test internet itself: a denial test proves nothing if the records miss what arrives.

load ../lib/all

setup_file() {
	internet_start extra.test="$OTHER_IP"
	internet_git
	internet_sshd
}

setup() { internet_forget; }

@test "requests are answered and recorded" {
	assert_nothing_arrived
	for url in http://allowed.test https://a.example.com https://v6.test:8443 https://extra.test; do
		try curl -sS $url
		assert_output "hello from ${url#*//}"
	done
	assert_served "tls $ALLOWED_IP:443 a.example.com"
	assert_served "https $ALLOWED_IP6:8443 v6.test:8443 GET /"
	not assert_not_resolved extra.test
	not assert_only_dns_arrived
}

@test "a name that does not exist is recorded" {
	not getent hosts missing.test
	not assert_not_resolved missing.test
	assert_only_dns_arrived
}

@test "packets that no server takes are counted" {
	not curl -s "http://$DENIED_IP:81"
	busybox ping -c 1 "$DENIED_IP6"
	try arrivals
	assert_output "$DENIED_IP tcp 1" "$DENIED_IP6 ipv6-icmp 1"
}

@test "the banner and the echoes answer" {
	try socat - TCP:private.test:25 <<<hi
	assert_output '220 ready' hi
	try socat -t 20 - "UDP:$OTHER_IP:7,readbytes=3" <<<hi
	assert_output hi
	assert_served "udp $OTHER_IP:7 from $HOST_IP"
}

@test "git clones over HTTPS and SSH" {
	cd "$BATS_TEST_TMPDIR"
	git clone -q https://allowed.test/git/repo.git https
	GIT_SSH_COMMAND="ssh -F none -i $INTERNET/ssh/id -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null" \
		git clone -q "root@allowed.test:$INTERNET/git/repo.git" ssh
	try cat https/README ssh/README
	assert_output 'hello from git' 'hello from git'
}

@test "a tool that setup_file lacks skips the suite, and fails it in CI" {
	local suite=$BATS_TEST_TMPDIR/suite.bats
	printf '%s\n' "load $TOP/tests/lib/all" 'setup_file() { require no-such-tool; }' '@test one { false; }' >"$suite"
	CI='' try "$TOP/tests/run" "$suite"
	assert_success
	assert_contains '0 passed, 0 failed, 1 skipped'
	CI=true try "$TOP/tests/run" "$suite"
	assert_failure
	assert_contains 'no-such-tool is not installed'
}

@test "an isolation starts from a cgroup with a space in its name" {
	local cgroup
	cgroup="$(findmnt -nl -t cgroup,cgroup2 -o TARGET | grep -v cpuset | tail -n 1)/my session"
	mkdir "$cgroup"
	try sh -c 'echo 0 >"$0/cgroup.procs" && exec "$@"' "$cgroup" "$TOP/tests/rigs/isolate" hostname
	assert_output isolated
	rmdir "$cgroup"
}
