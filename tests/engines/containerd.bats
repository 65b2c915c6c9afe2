# shellcheck disable=SC2016 # the container's shell expands these
# Plain and sandboxed containers through ctr. kubernetes.bats covers the CRI handler.
load ../lib/all
load ../lib/containerd

setup_file() {
	internet_start
	containerd_start
}

setup() { internet_forget; }
teardown() { containerd_remove_containers; }

ALLOW=(--annotation io.agent-runc.egress.allow=allowed.test)

# ctr stops copying output when the process ends, under any runtime. So a script's last act is to say that it is
# done, and to wait for the answer, which `attended` gives once it has seen all that came before.
FAREWELL='exec 2>&1; trap "echo ::done; read -r _" EXIT;'

# attended COMMAND...
attended() {
	local line
	[ -p "$ENGINE/idle" ] || mkfifo "$ENGINE/idle"
	"$@" <>"$ENGINE/idle" | while IFS= read -r line; do
		printf %s "${line%::done*}"
		if [[ $line == *::done* ]]; then echo 1<>"$ENGINE/idle"; else echo; fi
	done
	return "${PIPESTATUS[0]}"
}

box_sh() { try attended ctr task exec --exec-id "exec-$RANDOM" box sh -c "$FAREWELL $1"; }
once_sh() { try attended ctr_run --rm "${@:2}" "$IMAGE" "once-$RANDOM" sh -c "$FAREWELL $1"; }
box_is() { assert_equal "$(ctr task ls | awk '$1 == "box" { print $3 }')" "$1"; }

@test "run passes on output and status" {
	once_sh 'echo hi'
	assert_output hi
	once_sh 'exit 7'
	assert_status 7
	try ctr_run --rm "$IMAGE" three /missing
	assert_failure
	assert_contains 'no such file or directory'
}

@test "run and exec get a terminal" {
	try attended with_terminal "ctr -n k8s.io run --runc-binary $INSTALLED --rm -t $IMAGE one sh -c '$FAREWELL tty'"
	assert_success
	assert_contains /dev/pts/0
	ctr_run -d "$IMAGE" box
	try attended with_terminal "ctr -n k8s.io task exec -t --exec-id tty box sh -c '$FAREWELL tty'"
	assert_success
	assert_contains /dev/pts/
}

@test "a plain container has the network that it is given" {
	once_sh 'ls /sys/class/net'
	assert_output lo
	once_sh "wget -qO- http://$DENIED_IP" --cni
	assert_output "hello from $DENIED_IP"
}

@test "a plain container's exec keeps its variables" {
	ctr_run -d --env API_TOKEN=fake-token "$IMAGE" box
	box_sh 'echo $API_TOKEN'
	assert_output fake-token
	box_sh 'exit 5'
	assert_status 5
}

# assert_lifecycle FLAG...
assert_lifecycle() {
	ctr_run -d "$@" "$IMAGE" box
	await ctr task exec --exec-id ready box pidof sleep
	try ctr task ps box
	assert_contains "$(runtime state box | jq .pid)"
	try ctr task metrics box
	assert_contains memory.usage
	ctr task pause box
	box_is PAUSED
	ctr task resume box
	box_is RUNNING
	ctr task kill box
	await box_is STOPPED
	ctr task delete box
	ctr container delete box
	assert_equal "$(runtime list -q; pgrep -af '^[^ ]*/agent-runc-(gateway|supervisor)')" ''
}

@test "ps, metrics, pause, resume, kill and delete" { assert_lifecycle; }
@test "the same for a sandbox" { assert_lifecycle "${ALLOW[@]}"; }

# assert_enforced FLAG...
assert_enforced() {
	local denied="wget -qO- http://denied.test || wget -qO- http://$DENIED_IP || wget -qO- http://$ALLOWED_IP:8080"
	once_sh "$denied || echo none" "${ALLOW[@]}" "$@"
	assert_contains none
	assert_nothing_arrived
	once_sh 'wget -qO- http://allowed.test; ls /sys/class/net' "${ALLOW[@]}" "$@"
	assert_output 'hello from allowed.test' lo
}

@test "a sandbox with --cni" { assert_enforced --cni; }
@test "a sandbox with --net-host" { assert_enforced --net-host; }

@test "a sandbox without a network reaches nothing" {
	once_sh "wget -qO- http://allowed.test || wget -qO- http://$ALLOWED_IP || echo neither" \
		--annotation "io.agent-runc.egress.allow=allowed.test $ALLOWED_IP"
	assert_contains neither
	assert_nothing_arrived
}

@test "exec in a sandbox is scrubbed and confined" {
	ctr_run -d --net-host "${ALLOW[@]}" --env API_TOKEN=fake-token --env COLOUR=blue "$IMAGE" box
	box_sh 'env; tr "\0" "\n" </proc/1/environ'
	assert_contains COLOUR=blue AGENT_RUNC_SCRUBBED=API_TOKEN
	assert_lacks fake-token
	box_sh "wget -qO- http://$DENIED_IP"
	assert_failure
	assert_nothing_arrived
	box_sh 'wget -qO- http://allowed.test'
	assert_output 'hello from allowed.test'
}

@test "ctr shows why a policy is refused" {
	try ctr_run --rm --annotation io.agent-runc.egress.alow=allowed.test "$IMAGE" one true
	assert_failure
	assert_contains 'did you mean io.agent-runc.egress.allow'
}

@test "runc's containers in the same root are neither listed nor deleted" {
	require runc
	ctr run -d "$IMAGE" of-runc sleep 600
	ctr_run -d "$IMAGE" of-ours sleep 600
	try runtime list -q
	assert_output of-ours
	runtime delete --force of-runc
	runc --root "$STATE" state of-runc | grep running
}
