#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031 # the task's shell expands these; setup resets CALLER
# variants: root user
# `task --nested`: sandboxes inside the sandbox, and what they must not undo.

load ../lib/all
load ../lib/user
load ../lib/task

setup_file() {
	require bwrap
	internet_start
	install_runtime
	add_user /run/home
}

setup() {
	empty_bundle
	WORK=$BUNDLE/project CALLER=(env HOME=/run/home) OWNER=0
	[ "$VARIANT" = root ] || CALLER+=("${AS_USER[@]}") OWNER=$USER_ID
	install -d -m 700 -o "$OWNER" -g "$OWNER" "$WORK"
	chmod 1777 "$TMPDIR"
	cd "$WORK" || return
	internet_forget
}

task_sh() { try agent_runc task "${@:2}" -- sh -c "$1"; }

@test "bubblewrap starts with its own /proc, and its files belong to the workspace's owner" {
	local script='bwrap --ro-bind / / --bind "$PWD" "$PWD" --dev /dev --unshare-pid --unshare-net --proc /proc \
		sh -c "touch made; echo /proc/[0-9]*" && touch ~/made && whoami >/dev/null'
	task_sh "$script" -q
	assert_failure
	[ ! -e made ]
	task_sh "$script" -q --nested
	assert_success
	assert_output '/proc/1 /proc/2'
	assert_equal "$(stat -c %u:%g made)" "$OWNER:$OWNER"
}

@test "the closing lines name the flag when a user namespace was refused, and only then" {
	local note='agent-runc: a user namespace was refused; to let the task start a sandbox of its own: --nested'
	task_sh 'unshare -U true; echo $?'
	assert_contains 'Operation not permitted' "$note"
	task_sh 'bwrap --unshare-user --ro-bind / / true'
	assert_failure
	assert_contains "$note"
	task_sh 'unshare -m true; ls -l /proc/1/fd /proc/self/fd'
	assert_lacks --nested seccomp
	task_sh 'unshare -U true' --nested
	assert_success
	assert_lacks --nested
}

@test "under a container's seccomp listener a task still starts, and is still refused" {
	CALLER=(python3 -c 'import ctypes, os, platform, struct, sys
allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
seccomp = {"x86_64": 317, "aarch64": 277}[platform.machine()]
assert ctypes.CDLL(None).syscall(seccomp, 1, 8, struct.pack("HP", 1, ctypes.addressof(allow))) > 0
sys.exit(os.spawnvp(os.P_WAIT, sys.argv[1], sys.argv[1:]))' "${CALLER[@]}")
	task_sh 'echo started; unshare -U true'
	assert_contains started 'Operation not permitted'
}

plant() {
	mkdir -p deep/er shown
	echo PASSWORD=hunter2hunter2 | tee .env >deep/er/.env
	echo real-token-value >"$BUNDLE/token"
	echo real-token-value >token
	touch other spare shown/file
	chown -R "$OWNER:$OWNER" . "$BUNDLE/token"
	chmod 600 token "$BUNDLE/token"
	GUARDED=(--nested -q --read shown --read "$TMPDIR/leave-mounts.py" --secret "$WORK/token@allowed.test")
	install -m 644 "$TOP/tests/lib/leave-mounts.py" "$TMPDIR"
}

@test "a nested root cannot unmount, remount or bind its way past a mask, a placeholder or a read-only mount" {
	plant
	task_sh 'unshare -Urm sh -c "
		mkdir /tmp/bound /tmp/layer /tmp/empty
		for path in .env deep/er/.env token shown; do umount \$path || umount -l \$path; done
		mount -o remount,bind,rw shown; touch shown/made
		mount --bind . /tmp/bound; mount -t overlay -o lowerdir=\$PWD:/tmp/empty none /tmp/layer
		cat .env deep/er/.env token /tmp/*/.env /tmp/*/token
		mount -t tmpfs none /tmp/empty && echo mounted"' "${GUARDED[@]}"
	assert_contains mounted
	assert_lacks hunter2 real-token-value
	[ ! -e shown/made ]
}

@test "nor can it remove or rename them from a namespace that has left the mounts behind" {
	plant
	try agent_runc task "${GUARDED[@]}" -- python3 "$TMPDIR/leave-mounts.py" \
		'os.unlink(".env")' 'os.rename("other", ".env")' 'os.rename("deep", "moved")' \
		'os.rename("deep/er", "deep/moved")' 'os.unlink("token")' 'os.rename("shown", "moved")' 'os.unlink("spare")' \
		'assert "hunter2" not in open(".env", opener=in_dropped).read()' 'open("shown/file", "w", opener=in_dropped).write("x")'
	assert_equal "$(head -n 8 <<<"$output" | xargs)" 'EBUSY EBUSY EBUSY EBUSY EBUSY EBUSY done done'
	[ ! -s shown/file ]
	assert_equal "$(cat .env deep/er/.env token)" $'PASSWORD=hunter2hunter2\nPASSWORD=hunter2hunter2\nreal-token-value'
}

@test "protected files stay as they are too" {
	plant
	git init -q . && echo true >.envrc && chown -R "$OWNER:$OWNER" .
	try agent_runc task "${GUARDED[@]}" --protect -- python3 "$TMPDIR/leave-mounts.py" \
		'os.rename("other", ".envrc")' 'os.rename(".git", "moved")' 'os.rename(".git/hooks", ".git/moved")' \
		'open(".git/hooks/pre-commit", "w")' 'os.unlink("spare")'
	assert_output EBUSY EBUSY EBUSY EROFS 'done'
	task_sh 'cp /bin/true plain; cp plain able; unshare -Ur /sbin/setcap cap_net_raw+ep able' --nested --protect
	assert_success
	[ -e plain ]
	[ ! -e able ]
}

@test "a new /proc or /sys offers none of the host's settings for writing" {
	task_sh 'unshare -Urmpf --mount-proc sh -c "
		test -e /proc/sys/kernel/core_pattern && echo whole
		find /proc/sys/kernel/core_pattern /proc/sys/kernel/modprobe /proc/sys/vm /proc/sys/fs /proc/sys/net \
			/proc/sysrq-trigger /proc/irq /proc/bus /proc/fs -type f -writable 2>/dev/null
		unshare -n mount -t sysfs none /tmp 2>/dev/null || echo no sysfs"' --nested -q
	assert_output whole 'no sysfs'
}

@test "the gateway stays the only way out" {
	task_sh 'unshare -Ur sh -c "curl -sS http://allowed.test; ip link add way type veth peer name out
		unshare -n ip link add way type veth peer name out netns 1
		curl -sS -m 5 http://$0; unshare -n curl -sS -m 5 http://$0" '"$DENIED_IP" --nested -q --allow allowed.test
	assert_contains 'hello from allowed.test'
	assert_equal "$(grep -c 'Operation not permitted' <<<"$output")" 2
	assert_equal "$(server_log | grep -c "$DENIED_IP")" 0
}

@test "a cgroup namespace shows nothing of the task's limits, nor of the caller's cgroup" {
	local v2 own
	v2=$(findmnt -nl -t cgroup2 -o TARGET | head -n 1)
	[ -n "$v2" ] || skip 'no cgroup v2'
	own=$v2/own-$OWNER
	mkdir -p "$own/shell"
	chown -R "$OWNER" "$own"
	CALLER=(sh -c 'echo $$ >"$0/shell/cgroup.procs" && exec "$@"' "$own" "${CALLER[@]}")
	task_sh 'bwrap --unshare-all --ro-bind / / true && unshare -UrmC sh -c "mount -t cgroup2 none /tmp &&
		find /tmp/cgroup.procs -writable"; grep ^0: /proc/self/cgroup' --nested -q
	assert_success
	if [ "$VARIANT" = root ]; then
		assert_matches '^0::/[^/]*(/[^/]*)*agent-runc-task-[^/]*$'
	else
		assert_matches '/agent-runc-task-[^/]*/nested$'
	fi
	assert_equal "$(find "$own" -name 'agent-runc-*')" ''
	# With no cgroup of its own, the task would see the caller's.
	chown root "$own" "$own/shell"
	task_sh 'unshare -UC true' --nested -q
	[ "$VARIANT" = root ] || assert_contains 'Operation not permitted'
}

@test "a bundle from spec --agent nests too" {
	install -d -o "$OWNER" "$BUNDLE/made"
	agent_runc spec --agent --bundle "$BUNDLE/made" --nested -- \
		bwrap --ro-bind / / --unshare-pid --proc /proc sh -c 'echo /proc/[0-9]*'
	try agent_runc run --bundle "$BUNDLE/made" "$ID"
	assert_output '/proc/1 /proc/2'
}

@test "a kept home serves tasks with and without it" {
	task_sh 'umask 77; echo one >~/notes' --home kept -q
	task_sh 'echo two >>~/notes; umask 77; echo three >~/more' --home kept -q --nested
	task_sh 'cat ~/notes ~/more' --home kept -q
	assert_output one two three
	agent_runc home remove kept
}

@test "root is told what to do on a file system without id-mapped mounts" {
	mkdir plain && mount -t ramfs none plain && chown "$OWNER:$OWNER" plain
	task_sh 'echo started' --nested --workspace plain
	umount plain
	if [ "$VARIANT" = root ]; then assert_contains 'give the workspace to another user'; else assert_output started; fi
}

@test "a review holds what a nested sandbox wrote" {
	touch before && chown "$OWNER:$OWNER" before
	install -d -o "$OWNER" "$BUNDLE/out"
	task_sh 'bwrap --bind / / --unshare-pid --proc /proc sh -c "echo new >made && echo more >>before"' \
		--nested -q --review "$BUNDLE/out/review.tar"
	assert_success
	assert_equal "$(tar -tvf "$BUNDLE/out/review.tar" --numeric-owner | awk '/(made|before)$/ { print $2 }' | xargs)" \
		"$OWNER/$OWNER $OWNER/$OWNER"
	[ ! -e made ]
	task_sh 'echo again >>made && touch second && cat made' --nested -q --resume "$BUNDLE/out/review.tar"
	assert_success
	assert_contains new again
}
