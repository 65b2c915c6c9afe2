#!/usr/bin/env bats
# shellcheck disable=SC2016
# variants: root user
# `task` and `spec --agent`, with no bundle and no set-up.
# rigs: gvisor

load ../lib/all
load ../lib/user
load ../lib/task

setup_file() {
	internet_start
	install_runtime
	add_user /run/home
	echo 'fake-host-key' | install -D -m 600 /dev/stdin /etc/ssh/ssh_host_fake_key
	echo private >/run/home/diary
}

setup() {
	empty_bundle
	WORK=$BUNDLE/project CALLER=(env HOME=/run/home XDG_RUNTIME_DIR=/run/home) OWNER=0
	[ "$VARIANT" = root ] || CALLER+=(setpriv --reuid "$USER_ID" --regid "$USER_ID" --clear-groups) OWNER=$USER_ID
	install -d -o "$OWNER" -g "$OWNER" "$WORK"
	chmod 1777 "$TMPDIR"
	cd "$WORK" || return
	internet_forget
}

task() { try agent_runc task "$@"; }
task_sh() { task "${@:2}" -- sh -c "$1"; }

@test "the host's tools are read-only, the home is empty, and the current directory is writable" {
	task_sh 'id -u; pwd; ls -A ~ | wc -l; touch ~/a /tmp/b made; python3 -c "print(6 * 7)"; ! touch /usr/x /etc/x 2>/dev/null'
	assert_output "$OWNER" "$WORK" 0 42
	assert_equal "$(stat -c %u made)" "$OWNER"
	assert_equal "$(find /run -name '.task-*')$(agent_runc list -q)" ""
}

@test "hiding every variable leaves init its own" {
	task --hide-env '*' -- true
	assert_lacks AGENT_RUNC
	try python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' "${CALLER[@]}" "$INSTALLED" task -q --hide-env '*' -- sh -c 'kill -TERM $$'
	assert_output -15
}

@test "the record names the command, or the recipe whose script that is" {
	task --name "named-$BATS_TEST_NUMBER" -- true
	try agent_runc agent --name "recipe-$BATS_TEST_NUMBER" shell -c true
	assert_equal "$(for id in named recipe; do agent_runc audit --format json "$id-$BATS_TEST_NUMBER"; done | jq -r '.program // empty' | xargs)" 'true shell'
}

@test "a review counts no directory for what changed in it" {
	task_sh 'mkdir -p src/deep && echo old >src/deep/main.c'
	task_sh 'echo new >src/deep/main.c' --review one.tar
	assert_contains '1 change saved'
}

@test "the exit status is the command's" {
	task_sh 'exit 7'
	assert_status 7
	task_sh 'kill -TERM $$'
	assert_status 143
	task no-such-program
	assert_status 127
	assert_contains no-such-program --read
}

@test "the host's own secrets are not there" {
	task_sh 'for path in /etc/shadow /etc/ssh /etc/ssl/private /root /run /var/lib; do [ ! -e $path ] || echo $path; done; ls /home'
	assert_output task
	task --read /run/home/diary cat /run/home/diary
	assert_output private
}

@test "a directory that can be entered but not listed stops no task, and hides what may be in it" {
	[ "$VARIANT" = user ] || skip 'root can list it'
	mount -t tmpfs -o mode=755 tmpfs /opt
	install -d -m 711 /opt/containerd "$WORK/.config"
	task true
	umount /opt
	assert_success
	assert_lacks containerd
	install -D -m 644 /dev/stdin "$WORK/.config/gh/hosts.yml" <<<'oauth_token: fake-secret'
	task_sh 'cat .config/gh/hosts.yml'
	assert_contains 'Permission denied' "--keep $WORK/.config"
}

@test "the caller's variables arrive, but for credentials" {
	COLOUR=blue API_TOKEN=fake-token task_sh 'echo "$COLOUR $SIZE [$API_TOKEN]"' --env SIZE=large
	assert_contains 'blue large []'
	API_TOKEN=fake-token task_sh 'echo "$API_TOKEN"' --keep API_TOKEN
	assert_output fake-token
}

@test "there is no network but what is allowed" {
	task curl -sS https://allowed.test
	assert_failure
	assert_nothing_arrived
	task --allow other.test --allow allowed.test curl -sS https://allowed.test
	assert_output 'hello from allowed.test'
}

@test "the last lines name the flags that would allow what was refused, and are left out on request" {
	mkdir .aws
	API_TOKEN=fake-token task --name summary curl -sS https://denied.test
	assert_contains '--keep API_TOKEN' "--keep $WORK/.aws" 'agent-runc audit summary'
	API_TOKEN=fake-token task --quiet true
	assert_output ''
}

@test "the last lines name the --allow and --http that would let the task through" {
	task sh -c "curl -s https://denied.test; curl -s http://$OTHER_IP:8080"
	assert_contains "--allow $OTHER_IP:8080 --allow denied.test"
	task --allow allowed.test --http 'GET allowed.test/a' curl -s -d x 'https://allowed.test/b?query'
	assert_contains "--http 'POST allowed.test/b'"
	task --allow allowed.test --http 'POST allowed.test/b' curl -s -d x 'https://allowed.test/b?query'
	assert_output 'hello from allowed.test'
}

@test "the manual leads from a failing pip download to a policy" {
	local pip=(python3 -m pip download -q --retries 0 --disable-pip-version-check --index-url https://other.test/files/simple demo)
	local index=$INTERNET/files flag
	mkdir -p "$index/simple/demo" "$index/demo-1.dist-info"
	printf 'Metadata-Version: 2.1\nName: demo\nVersion: 1\n' >"$index/demo-1.dist-info/METADATA"
	echo '<a href="demo-1-py3-none-any.whl">demo</a>' >"$index/simple/demo/index.html"
	echo 'Wheel-Version: 1.0' >"$index/demo-1.dist-info/WHEEL"
	python3 -m zipfile -c "$index/simple/demo/demo-1-py3-none-any.whl" "$index/demo-1.dist-info"

	task "${pip[@]}"
	assert_failure
	assert_nothing_arrived
	read -ra flag <<<"$(sed -n 's/^agent-runc: connections were refused; to allow them: //p' <<<"$output")"
	assert_equal "${flag[*]}" '--allow other.test'
	task --name works "${flag[@]}" "${pip[@]}"
	assert_success
	rm demo-1-py3-none-any.whl
	try agent_runc policy suggest works
	assert_output other.test:443
	task --allow "$output" "${pip[@]}"
	assert_success
	test -s demo-1-py3-none-any.whl
}

@test "--time ends the command" {
	task --time "$MOMENT" sleep 600
	assert_status 143
	assert_contains "time limit of $MOMENT"
}

@test "the home and the temporary directories share one size" {
	local fill='for place in ~ /tmp /var/tmp /dev/shm; do head -c 3M /dev/zero >$place/file && echo fits; done 2>/dev/null'
	task_sh "$fill | wc -l" --tmp-size 10M
	assert_output 3
	task_sh "$fill | wc -l; df --output=used ~ /dev/shm | uniq | wc -l; stat -c %a ~ /var/tmp"
	assert_output 4 2 700 1777
}

@test "a directory that holds too much is a workspace only on request" {
	cd /run/home
	task true
	assert_error /run/home --workspace
	task --workspace "$WORK" pwd
	assert_output "$WORK"
}

@test "in a terminal the task has one, and Ctrl-C ends it" {
	mkfifo "$BUNDLE/keyboard"
	timeout 30 script -qec "${CALLER[*]} $INSTALLED task -- sh -c 'tty; test -t 0 && echo ready; exec sleep 600'" /dev/null \
		<>"$BUNDLE/keyboard" >"$BUNDLE/output" 3>&- &
	await has_printed ready
	on_gvisor || has_printed /dev/pts/0
	printf '\003' >"$BUNDLE/keyboard"
	try wait $!
	assert_status 130
}

@test "without a terminal, a signal reaches the command" {
	"${CALLER[@]}" "$INSTALLED" task -- sh -c 'echo ready; exec sleep 600' </dev/null >"$BUNDLE/output" 3>&- &
	await has_printed ready
	kill -TERM $!
	try wait $!
	assert_status 143
}

@test "a bad flag is refused before anything runs" {
	task --allow '*.com' touch ran
	assert_error '*.com'
	task --secret NOT_SET@allowed.test touch ran
	assert_error NOT_SET
	[ ! -e ran ]
}

@test "spec --agent writes the bundle that task would run, and no secret" {
	install -d -o "$OWNER" "$BUNDLE/written"
	API_TOKEN=fake-token-value OTHER=fake-token-value agent_runc spec --agent --bundle "$BUNDLE/written" \
		--secret API_TOKEN@allowed.test -- curl -sS https://allowed.test
	not grep -r fake-token-value "$BUNDLE/written"
	try agent_runc run --bundle "$BUNDLE/written" "$ID"
	assert_output 'hello from allowed.test'
	try agent_runc spec --allow allowed.test
	assert_error --agent
}

@test "--review leaves the workspace alone, and saves the changes" {
	mkdir 'my project' && cd 'my project'
	echo old | tee edited >removed
	chown -R "$OWNER:$OWNER" .
	task_sh 'echo new | tee edited >added; rm removed; exit 3' --review ../changes.tar
	assert_status 3
	assert_contains '3 changes saved' 'apply --patch ../changes.tar'
	assert_equal "$(cat ./*)$(agent_runc list -q)" $'old\nold'
	assert_equal "$(tar -tf ../changes.tar | xargs)" 'added edited .wh.removed'
	eval "$(sed -n 's/.*to apply: //p' <<<"$output")"
	assert_equal "$(cat added edited)" $'new\nnew'
	task_sh 'head -c 2000000 /dev/zero >big' --review ../changes.tar --layer-size 1M
	assert_contains 'No space left' '1 change saved'
	task --review /no/such/file echo ran
	assert_error '--review: /no/such/file'
	agent_runc spec --agent --review changes.tar --layer-size 2G
	assert_equal "$(jq -r '.annotations[]' config.json | xargs)" "2G $WORK/my?project"
}

@test "--rootfs is used, and left unchanged" {
	install_busybox "$ROOTFS"
	chown -hR "$OWNER:$OWNER" "$ROOTFS"
	before=$(find "$ROOTFS" -printf '%p %C@\n')
	task_sh 'touch /etc/new made; test ! -e /usr/bin && ls /etc/new' --rootfs "$ROOTFS"
	assert_output /etc/new
	[ -e made ]
	assert_equal "$(find "$ROOTFS" -printf '%p %C@\n')" "$before"
}
