#!/usr/bin/env bats
# seconds: 10
# shellcheck disable=SC2016 # the dollars are jq's, or the container's
# What an earlier release left behind: running containers, state and audit records. tests/long/upgrade names a build
# of one in $EARLIER; without that, this build is replaced by a copy of itself.

load ../lib/all
load ../lib/log
load ../lib/sandbox

FIXTURES=$TOP/tests/fixtures RECORDS=/var/log/agent-runc
SECRET=the-real-value-of-the-token

setup_file() { internet_start; }

setup() {
	host_bundle
	set_args sleep 600
	internet_forget
	PRESENT=${RUNTIME%/*} PREFIX=$BATS_TEST_TMPDIR/prefix
}

# install_build DIRECTORY: as make install and dpkg do, puts new files in place of the old.
install_build() {
	install -D -t "$PREFIX/bin" "$1/agent-runc"
	install -D -t "$PREFIX/libexec/agent-runc" "$1"/agent-runc-{gateway,init,keeper,supervisor}
	RUNTIME=$PREFIX/bin/agent-runc
}

install_earlier() { install_build "${EARLIER:-$PRESENT}"; }
upgrade() { install_build "$PRESENT"; }

# The policy of the sandbox in tests/fixtures, which uses every file that a state directory can have.
full_policy() {
	set_env "TOKEN=$SECRET" GH_TOKEN=fake-token
	annotate egress.allow allowed.test
	annotate secrets TOKEN@allowed.test
	annotate ephemeral true
	annotate limits.time 10m
}

assert_listed() { assert_equal "$(runtime list --format json | jq -r '.[] | .id, .status' | xargs)" "$ID $1"; }

assert_manageable() {
	assert_listed running
	try runtime ps "$ID"
	assert_contains 'sleep 600'
	runtime update --pids-limit 50 "$ID"
	assert_equal "$(runtime events --stats "$ID" | jq .data.pids.limit)" 50
	runtime pause "$ID"
	has_status paused
	runtime resume "$ID"
	exec_sh 'cat /proc/1/comm'
	assert_output sleep
}

assert_allowlist_holds() {
	exec_sh 'curl -sS https://denied.test'
	assert_failure
	assert_not_resolved denied.test
	exec_sh 'curl -sS https://allowed.test'
	assert_output 'hello from allowed.test'
	runtime policy update "$ID" --allow denied.test
	exec_sh 'curl -sS https://denied.test'
	assert_output 'hello from denied.test'
}

assert_full_policy_holds() {
	assert_allowlist_holds
	exec_sh 'env; echo written >/root/note' --env "TOKEN=$SECRET" --env GH_TOKEN=fake-token
	assert_contains AGENT_RUNC_SCRUBBED=GH_TOKEN
	assert_lacks "$SECRET" fake-token
	exec_sh 'curl -fsS -H "Authorization: Bearer $TOKEN" https://allowed.test' --env "TOKEN=$SECRET"
	assert_success
	await has_used_secret
	try runtime diff "$ID"
	assert_contains 'A /root/note'
}

has_used_secret() { [[ $(audit_entries '.secret // empty') == TOKEN* ]]; }

assert_deletable() {
	runtime kill "$ID" KILL
	await has_status stopped
	runtime delete "$ID"
	assert_nothing_left
}

@test "a running plain container outlives an upgrade" {
	install_earlier
	start_container
	upgrade
	assert_manageable
	assert_deletable
}

@test "a created plain container starts after an upgrade" {
	install_earlier
	create_container
	upgrade
	assert_listed created
	runtime start "$ID"
	assert_manageable
	assert_deletable
}

@test "a running sandbox outlives an upgrade" {
	full_policy
	install_earlier
	start_container --host-egress
	upgrade
	assert_manageable
	assert_full_policy_holds
	assert_deletable
	assert_equal "$(audit_entries '.event | select(test("create|start|stop|delete"))')" 'create start stop delete'
}

@test "a created sandbox starts after an upgrade" {
	full_policy
	install_earlier
	create_container --host-egress
	upgrade
	assert_listed created
	runtime start "$ID"
	assert_manageable
	assert_full_policy_holds
	assert_deletable
}

@test "a gateway that first starts after an upgrade is of its supervisor's release" {
	annotate egress.allow allowed.test
	install_earlier
	runtime run --detach --bundle "$BUNDLE" "$ID" </dev/null >"$BUNDLE/output" 2>&1
	[ ! -e "$STATE/$ID/gateway.pid" ]
	upgrade
	assert_allowlist_holds
	assert_equal "$(readlink "/proc/$(helper_pid gateway)/exe")" "$PREFIX/libexec/agent-runc/agent-runc-gateway (deleted)"
	assert_manageable
	assert_deletable
}

@test "a container joins a sandbox from before an upgrade" {
	annotate egress.allow allowed.test
	install_earlier
	start_container --host-egress
	upgrade
	member_bundle
	run_sh 'wget -qO- http://allowed.test; wget -qO- http://denied.test'
	assert_contains 'hello from allowed.test' 'bad address'
}

# lay_fixture NAME: the fixture's files replace the container's own. What names a process or a cgroup stays.
lay_fixture() {
	local fixture=$FIXTURES/$1 directory=$STATE/$ID file
	jq --slurpfile live "$directory/state.json" '. + ($live[0] | {pid, startTime, cgroup, bundle, rootfs})' \
		"$fixture/state.json" >"$BUNDLE/state.json"
	mv "$BUNDLE/state.json" "$directory"
	for file in "$fixture"/*.json; do [[ $file == */state.json ]] || cp "$file" "$directory"; done
	[ -e "$fixture/layers" ] || return 0
	sed "s,/bundle,$BUNDLE," "$fixture/layers/manifest.json" >"$BUNDLE/manifest.json"
	mount --bind "$BUNDLE/manifest.json" "$directory/layers/manifest.json"
}

# restore_fixture NAME: as a container whose processes and cgroups are gone.
restore_fixture() {
	mkdir -p "$STATE"
	cp -r "$FIXTURES/$1" "$STATE/$ID"
}

@test "the formats that this build writes have fixtures" {
	annotate egress.allow allowed.test
	create_container
	test -d "$FIXTURES/state-$(jq .format "$STATE/$ID/state.json")"
	test -f "$FIXTURES/audit-$(audit_entries '.format // empty').jsonl"
}

@test "state format 1: a stopped plain container is shown and deleted" {
	restore_fixture state-1/plain
	try state_of 'del(.id) | .[]'
	assert_output 1.2.0 0 stopped /bundle /bundle/rootfs 2026-12-25T07:59:28.552811783Z
	assert_listed stopped
	try runtime --debug delete "$ID"
	assert_success
	assert_lacks 'the state of'
	assert_nothing_left
}

@test "state format 1: a stopped sandbox is shown, with its annotations and its end, and deleted" {
	restore_fixture state-1/sandbox
	cp "$FIXTURES/state-1/end-reason" "$STATE/$ID"
	assert_equal "$(state_of .annotations)" "$(jq .annotations "$FIXTURES/state-1/sandbox/config.json")"
	assert_equal "$(state_of .reason)" 'it reached its time limit of 4s (limits.time)'
	try runtime delete "$ID"
	assert_success
	assert_nothing_left
}

@test "state format 1: a running plain container is managed" {
	start_container
	lay_fixture state-1/plain
	assert_manageable
	assert_deletable
}

@test "state format 1: a running sandbox is managed, and joined with its original annotations" {
	full_policy
	start_container --host-egress
	lay_fixture state-1/sandbox
	assert_manageable
	assert_full_policy_holds
	exec_sh 'curl -sS https://other.test' # only the fixture's policy has it
	assert_output 'hello from other.test'
	member_bundle
	annotate egress.allow allowed.test
	run_sh 'wget -qO- http://allowed.test'
	assert_output 'hello from allowed.test'
}

@test "state format 1: a pause container's postponed start is resumed" {
	config --arg id "$ID" '.annotations += {"io.kubernetes.cri.sandbox-id": $id}'
	annotate egress.allow allowed.test
	start_container --host-egress
	test -e "$STATE/$ID/postponed-start.json"
	cp "$FIXTURES/state-1/postponed-start.json" "$STATE/$ID"
	member_bundle
	run_sh 'wget -qO- http://allowed.test'
	assert_output 'hello from allowed.test'
}

@test "state format 1: a record keeps its identity, and goes on being forwarded" {
	annotate egress.allow allowed.test
	start_container
	cp "$FIXTURES/state-1/audit.json" "$STATE/$ID"
	log_start /dev/log
	runtime delete --force "$ID"
	assert_equal "$(audit_entries 'select(.event == "delete") | .namespace, .pod, .container')" 'agents job-x7k2p work'
	await grep -q '"pod":"job-x7k2p"' "$LOG"
}

@test "protected files, format 1: the record of an earlier release decides what is taken out" {
	local record=$STATE/$ID/protected.json
	mkdir "$BUNDLE/work" && echo 'export A=1' >"$BUNDLE/work/.envrc"
	bind_mount "$BUNDLE/work" /work
	annotate protect true
	start_container
	test -f "$FIXTURES/protected-$(jq .format "$record").json"
	jq --slurpfile live "$record" '$live[0].trees[0] as $tree | .trees[0] += ($tree | {source, identity}) |
		.trees[0].files[0] += ($tree.files[0] | {identity, version})' "$FIXTURES/protected-1.json" >"$BUNDLE/record"
	mv "$BUNDLE/record" "$record"
	exec_sh 'cd /work && touch deploy.sh .nvmrc .rvmrc' # only the fixture adds the first, and excepts the second
	assert_deletable
	assert_equal "$(find "$BUNDLE/work" -type f -printf '%P\n' | sort | xargs)" '.envrc .nvmrc'
}

@test "a later state format is refused, also by delete --force, and list goes on" {
	local command
	restore_fixture state-1/plain
	cp -r "$STATE/$ID" "$STATE/known"
	sed -i 's/"format": 1/"format": 2/' "$STATE/$ID/state.json"
	for command in state start kill ps diff 'delete --force'; do
		# shellcheck disable=SC2086 # one has a flag
		try runtime $command "$ID"
		assert_error "container $ID was created by a later agent-runc"
	done
	try runtime list --quiet
	assert_success
	assert_contains known 'later agent-runc'
	rm -r "${STATE:?}/$ID"
}

@test "audit format 1: every entry is printed, fits the schema, and counts towards a suggestion" {
	install -D "$FIXTURES/audit-1.jsonl" $RECORDS/fixture.jsonl
	try runtime audit --format json fixture
	assert_output "$(<"$FIXTURES/audit-1.jsonl")"
	try runtime audit fixture
	assert_equal "$(sed 1d <<<"$output" | awk '{ print $3 }')" "$(jq -r .event "$FIXTURES/audit-1.jsonl")"
	assert_contains 'GET allowed.test:443/a status=200 secret=TOKEN'
	try runtime policy suggest fixture
	assert_output 'allowed.test:443 other.test:443' 'Refused, and not included: 192.0.2.20:80 denied.test'
	python3 -c 'import json, jsonschema, sys
schema = json.load(open(sys.argv[1]))
for line in sys.stdin: jsonschema.validate(json.loads(line), schema)' \
		"$TOP/contrib/schemas/audit.json" <"$FIXTURES/audit-1.jsonl"
}

@test "a later audit format is refused" {
	sed 's/"format":1/"format":2/' "$FIXTURES/audit-1.jsonl" | install -D /dev/stdin $RECORDS/later.jsonl
	try runtime audit --format json later
	assert_error 'written by a later agent-runc'
	try runtime policy suggest later
	assert_error 'written by a later agent-runc'
}
