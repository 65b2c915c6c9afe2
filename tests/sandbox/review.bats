#!/usr/bin/env bats
# shellcheck disable=SC2011,SC2012,SC2016,SC2030,SC2031
# variants: root user
# seconds: 5
# Whatever happens to a task, its helpers, its workspace or its archive, the changes end up where the user is told.
# rigs: gvisor

load ../lib/all
load ../lib/user
load ../lib/task

setup_file() {
	install_runtime
	add_user /run/home
}

setup() {
	empty_bundle
	WORK=$BUNDLE/project OUT=$BUNDLE/out GATE=$BUNDLE/gate SPARE=$BUNDLE/tmp OWNER=0
	CALLER=(env HOME=/run/home "TMPDIR=$SPARE" LC_ALL=C)
	[ "$VARIANT" = root ] || CALLER+=("${AS_USER[@]}") OWNER=$USER_ID
	mkdir -p "$WORK"/src/deep "$OUT" "$SPARE"
	echo old | tee "$WORK"/{removed,src/a,src/b,src/deep/c} >/dev/null
	mkfifo "$GATE"
	chown -R "$OWNER:$OWNER" "$BUNDLE"
	cd "$WORK" || return
}

teardown() { delete_tasks; }

review() { try agent_runc task --review "$OUT/r.tar" "${@:2}" -- sh -c "$1"; }
entries() { tar -tf "$1" | paste -sd ' '; }

# start_changing [FLAG...]: a task that makes two changes, then waits for finish_task.
start_changing() { start_task 'echo new >added; rm removed; echo ready; read -r _ || sleep 600' "$@"; }

# shellcheck disable=SC2034 # the assertions read them
await_task() {
	status=0
	wait "$TASK" || status=$?
	output=$(<"$BUNDLE/output")
}

finish_task() { echo >"$GATE" && await_task; }
helpers() { pgrep -P "$TASK" "$@"; }
assert_whole() { assert_equal "$(entries "$1") $(tar -xOf "$1" added)" 'added .wh.removed new'; }
is_tidy() { assert_equal "$(agent_runc list -q)$(find /run -name '.task-*')$(find "$SPARE" "$OUT" -name '*.part')" ''; }
assert_tidy() { await is_tidy && assert_nothing_left; }

@test "an earlier archive is kept under another name" {
	review 'echo first >a'
	review no-such-command
	assert_status 127
	assert_contains "is kept as $OUT/r.tar.1"
	review 'echo third >c'
	assert_equal "$(entries "$OUT/r.tar.1"),$(entries "$OUT/r.tar.2"),$(entries "$OUT/r.tar")" a,,c
	review 'echo refused >d' --allow '*.com'
	assert_equal "$(entries "$OUT/r.tar") $(ls -A "$OUT" | wc -l)" 'c 3'
}

@test "an empty private file, as from mktemp, is replaced by a private archive" {
	install -m 600 -o "$OWNER" /dev/null "$OUT/r.tar"
	review 'echo new >a'
	assert_equal "$(find "$OUT" -type f -printf '%f %m')" 'r.tar 600'
}

@test "tasks that share a file all survive" {
	local name pids=()
	for name in a b c d; do
		agent_runc task --review "$OUT/r.tar" touch $name 2>>"$BUNDLE/output" &
		pids+=($!)
	done
	wait "${pids[@]}"
	assert_equal "$(for name in "$OUT"/*; do entries "$name"; done | sort | xargs)" 'a b c d'
}

@test "TERM or HUP to the task and all its helpers still saves" {
	local signal
	for signal in TERM HUP; do
		start_changing --review "$OUT/$signal.tar"
		# shellcheck disable=SC2046
		kill -$signal $(helpers) "$TASK"
		await_task
		assert_contains '2 changes saved'
		assert_whole "$OUT/$signal.tar"
		assert_tidy
	done
}

@test "KILL to all the helpers, or a delete, still saves" {
	start_changing --review "$OUT/killed.tar"
	# shellcheck disable=SC2046
	kill -KILL $(helpers | tac) || :
	await_task
	assert_whole "$OUT/killed.tar"
	start_changing --review "$OUT/deleted.tar"
	agent_runc delete --force "$ID"
	await_task
	assert_whole "$OUT/deleted.tar"
	assert_tidy
}

@test "KILL to the task ends the command and leaves nothing" {
	start_changing
	kill -KILL "$TASK"
	assert_tidy
}

@test "KILL to the task's process group and its keeper still saves" {
	start_changing --review "$OUT/r.tar"
	# shellcheck disable=SC2046
	kill -KILL $(helpers -f agent-runc-keeper) -"$TASK"
	assert_tidy
	has_printed '2 changes saved'
	assert_whole "$OUT/r.tar"
}

@test "KILL to the task and its guard ends the command, and diff has the changes" {
	start_changing --review "$OUT/r.tar"
	kill -KILL "$(helpers -x agent-runc-task)" "$TASK"
	await eval 'agent_runc list | grep -w stopped'
	try agent_runc state "$ID"
	assert_contains 'was killed'
	try agent_runc diff "$ID"
	assert_contains "A $WORK/added" "D $WORK/removed"
	agent_runc delete "$ID"
	is_tidy
}

@test "a workspace may be renamed, with the archive in it, or replaced" {
	start_changing --review "$WORK/r.tar"
	mv "$WORK" "$BUNDLE/moved"
	try agent_runc diff "$ID"
	assert_contains "A $WORK/added" "D $WORK/removed"
	mkdir "$WORK"
	finish_task
	assert_success
	assert_contains "to apply: $INSTALLED apply $BUNDLE/moved/r.tar"
	assert_whole "$BUNDLE/moved/r.tar"
}

@test "an archive in the workspace is no part of it" {
	try agent_runc task --review r.tar -- sh -c 'ls -A; touch added'
	assert_contains $'removed\nsrc\n'
	assert_equal "$(entries r.tar)" added
}

@test "the file may be deleted, or become a link or a directory" {
	echo precious | tee "$OUT/gone.tar" >"$OUT/target"
	start_changing --review "$OUT/gone.tar"
	rm "$OUT/gone.tar"
	finish_task
	assert_whole "$OUT/gone.tar"
	start_changing --review "$OUT/link.tar"
	ln -s target "$OUT/link.tar"
	finish_task
	assert_whole "$OUT/link.tar"
	assert_equal "$(<"$OUT/target")" precious
	start_changing --review "$OUT/directory.tar"
	mkdir "$OUT/directory.tar"
	finish_task
	assert_contains "apply --patch $OUT/directory.tar.1"
	assert_whole "$OUT/directory.tar.1"
}

@test "without the file's directory, the changes go to TMPDIR" {
	start_changing --review "$OUT/r.tar"
	rmdir "$OUT"
	finish_task
	assert_status 1
	assert_lacks saved
	assert_contains "apply --patch $(echo "$SPARE"/*.tar)"
	assert_whole "$SPARE"/*.tar
	assert_equal "$(stat -c %a "$SPARE"/*.tar)" 600
}

@test "on a full disk the earlier archive stays, and the container is kept even without its keeper" {
	mount -t tmpfs -o "size=256k,uid=$OWNER" tmpfs "$OUT"
	CALLER+=(env "TMPDIR=$OUT")
	echo earlier >"$OUT/r.tar"
	start_changing --review "$OUT/r.tar"
	not cp /dev/zero "$OUT/filler"
	[ "$VARIANT" = root ] || kill -KILL "$(helpers -f agent-runc-keeper)"
	finish_task
	assert_equal "$(ls -A "$OUT" | xargs) $(<"$OUT/r.tar")" 'filler r.tar earlier'
	umount "$OUT"
	assert_status 1
	assert_lacks saved
	assert_contains "diff --tar FILE $ID"
	assert_equal "$(agent_runc diff --tar - "$ID" | tar -xO "${WORK#/}/added")" new
}

@test "nobody needs to read stderr" {
	agent_runc task --review "$OUT/closed.tar" touch .wh.warned added 2>&-
	python3 -c 'import os, subprocess, sys; r, w = os.pipe(); os.close(r); subprocess.run(sys.argv[1:], stderr=w)' \
		"${CALLER[@]}" "$INSTALLED" task --review "$OUT/broken.tar" touch .wh.warned added
	assert_equal "$(entries "$OUT/closed.tar") $(entries "$OUT/broken.tar")" 'added added'
	assert_tidy
}

@test "what an archive cannot hold does not count as saved" {
	review 'touch .wh.name added'
	assert_contains '1 change saved, 1 left out'
}

@test "the layer is in place when a mount is added after it was planned" {
	not_on_gvisor 'NOTIFY_SOCKET is refused'
	NOTIFY_SOCKET=$BUNDLE/manager review 'touch added'
	assert_success
	assert_equal "$(entries "$OUT/r.tar") $(ls | xargs)" 'added removed src'
}

@test "a workspace that another path's spelling resembles is refused" {
	install -d -o "$OWNER" -g "$OWNER" 'a b' a,b
	review 'touch added' --workspace a,b --write 'a b'
	assert_error 'could mean'
	[ ! -e a,b/added ]
}

@test "git mv of a directory works for root, and others learn why it does not" {
	require git
	git init -q && git add . && chown -R "$OWNER:$OWNER" .
	review 'git mv src lib'
	if [ "$VARIANT" = root ]; then
		assert_success
		assert_contains saved
		assert_equal "$(tar -xOf "$OUT/r.tar" lib/deep/c) $(tar -tf "$OUT/r.tar" .wh.src)" 'old .wh.src'
	else
		assert_contains 'only root can rename a directory'
	fi
}

@test "after directories were moved about, the archive gives what the task saw" {
	local script name listing='find . -type f -exec grep -H . {} + -o -print | sort'
	for script in 'mv src lib; echo new >lib/a; rm lib/b' 'mv src/deep top; mv src top/in; mv top src' \
		'mv src lib; mv lib src; mv src/deep src/other' 'mv src/deep d; rm -r src; mkdir src; mv d src/deep' \
		'rm removed; mv src removed; mv removed/deep removed/d; mv removed/a removed/d/c'; do
		review "set -e; $script; $listing" --quiet
		assert_success
		rm -rf "$BUNDLE/copy" && cp -a "$WORK" "$BUNDLE/copy"
		for name in $(tar -tf "$OUT/r.tar"); do
			case $name in
			*/.wh..wh..opq) find "$BUNDLE/copy/${name%/*}" -mindepth 1 -delete ;;
			*.wh.*) rm -r "${BUNDLE:?}/copy/${name/.wh./}" ;;
			*) tar -xf "$OUT/r.tar" -C "$BUNDLE/copy" --no-recursion "$name" ;;
			esac
		done
		assert_equal "$(env -C "$BUNDLE/copy" LC_ALL=C sh -c "$listing")" "$(grep -v ^agent-runc: <<<"$output")"
	done
}

@test "moving a directory does not bring what is hidden in it into the archive" {
	echo fake-hidden >src/deep/key
	install -D -o "$OWNER" <(echo fake-hidden-0123456789) tokens/api
	chown -R "$OWNER:$OWNER" .
	review 'mv src lib; mv tokens moved; touch added' --hide src/deep/key --secret "$WORK/tokens/api@allowed.test"
	assert_contains saved
	not grep -q fake-hidden "$OUT/r.tar"
}

@test "names are bytes: the workspace's, the archive's and the files'" {
	local odd=$'caf\xe9' names=($'\xff\xfe' $'e\xcc\x81' $'\xed\xa0\x80' '\xe9') name
	mv "$WORK" "$BUNDLE/$odd"
	cd "$BUNDLE/$odd"
	start_changing --review "$OUT/$odd.tar"
	agent_runc state "$ID" | iconv -f UTF-8 | jq -e .id
	assert_equal "$(agent_runc exec "$ID" pwd)" "$BUNDLE/$odd"
	agent_runc exec "$ID" sh -c 'for name; do echo new >"$name"; ln -s "$name" "$name.link"; done' - "${names[@]}"
	try agent_runc diff "$ID"
	assert_contains "A $BUNDLE/caf\\xe9/\\xff\\xfe"
	finish_task
	assert_contains '10 changes saved'
	eval "$(sed -n 's/.*to apply: //p' <<<"$output")"
	for name in "${names[@]}"; do assert_equal "$(<"$name.link")" new; done
	agent_runc spec --agent --bundle "$OUT" -- cat "${names[0]}"
	try agent_runc run --bundle "$OUT" "$ID" </dev/null
	assert_output new
}

@test "at the time limit a command's success becomes 124, and the review is saved" {
	review 'trap "touch late; exit 0" TERM; sleep 600 & wait' --time "$MOMENT"
	assert_status 124
	assert_contains 'time limit'
	test -s "$OUT/r.tar"
}
