#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031
# The flags of `task` as people type them, and its errors and hints as people paste them.

load ../lib/all
load ../lib/user
load ../lib/task

setup_file() {
	internet_start
	install_runtime
	add_user /run/home
}

setup() {
	empty_bundle
	# shellcheck disable=SC2034 # task.bash reads it
	CALLER=(env HOME=/run/home XDG_RUNTIME_DIR=/run/home setpriv --reuid "$USER_ID" --regid "$USER_ID" --clear-groups)
	chmod 1777 "$TMPDIR"
	enter 'My Project, v[1]*'
	internet_forget
}

enter() {
	WORK=$BUNDLE/$1
	install -d -o "$USER_ID" -g "$USER_ID" "$WORK"
	cd "$WORK" || return
}

task() { try agent_runc task "$@"; }

# Each file holds its own name.
plant() {
	local path
	for path; do
		mkdir -p "$(dirname "$path")"
		echo "$path" >"$path"
	done
	chown -R "$USER_ID" .
}

# Prints those of the files before "--" that a task with the flags after it can read.
readable() {
	local files=()
	while [ "$1" != -- ]; do
		files+=("$1")
		shift
	done
	task -q "${@:2}" -- sh -c 'cat -- "$@" 2>/dev/null; echo end' sh "${files[@]}"
}

@test "--hide and --keep take a path whatever its characters" {
	local names=('a b' 'a,b;c' 'app/[id]/s.txt' 'back\slash' '[a,b]' '["q"]' $'caf\xe9 \n.txt' 'é ') name hide=()
	plant "${names[@]}" a app/i/s.txt open
	for name in "${names[@]}"; do hide+=(--hide "$name"); done
	readable "${names[@]}" a app/i/s.txt open -- "${hide[@]}"
	assert_output a app/i/s.txt open end
	readable "${names[@]}" open -- --hide '*' --keep 'a b' --keep 'app/[id]/s.txt' --keep "${names[6]}"
	assert_output 'a b' 'app/[id]/s.txt' "${names[6]}" end
}

@test "only a path that matches nothing is reported" {
	plant 'pages/[id].tsx' 'back\slash'
	task --hide 'pages/[id].tsx' --hide 'back\slash' --hide 'no such' true
	paste_hint 'these matched nothing'
	assert_equal "${#HINT[@]} ${HINT[1]##*/}" '2 no such'
}

@test "globs and lists still work, and no file's name disarms a glob" {
	plant a.key 'app/[id]/b.key' 'x y/c.key' k1 k2 open '*.key' 'k[12]'
	readable a.key app/*/b.key 'x y/c.key' k1 open -- --hide '*.key' --hide 'app/[id]/*.key' --hide 'x y/*' --hide 'k[12]'
	assert_output open end
	readable a.key 'x y/c.key' k1 k2 open -- --hide '["**/*.key", "k1"]'
	assert_output k2 open end
	enter plain
	plant a b open
	readable a b open -- --hide "$WORK/a,$WORK/b"
	assert_output open end
	readable a b open -- --hide a,b
	assert_output open end
	readable a b open -- --hide 'a*,b*'
	assert_output open end
	A_TOKEN=a B_TOKEN=b task --keep A_TOKEN,B_TOKEN sh -c 'echo $A_TOKEN$B_TOKEN'
	assert_output ab
}

@test "a path may lead to the workspace through a link, but a link inside it does not widen --keep" {
	plant s.txt open .aws/credentials
	ln -s "$WORK" "$BUNDLE/link"
	ln -s .aws config
	cd "$BUNDLE/link"
	readable s.txt open .aws/credentials -- --hide "$PWD/s.txt" --keep "$PWD/config/credentials"
	assert_output open end
	plant "$BUNDLE/shown/open" "$BUNDLE/shown/s.txt"
	ln -s "$BUNDLE/shown" /run/shortcut
	readable "$PWD"/{s.txt,open} /run/shortcut/{s.txt,open} -- --hide s.txt --read /run/shortcut --hide /run/shortcut/s.txt
	assert_output open "$BUNDLE/shown/open" end
	task -q stat -c %a /tmp /var/tmp
	assert_output 1777 1777
}

@test "--secret, --read, --write and --review take such paths too" {
	local token=$'my t\xf6ken, [1]' other="$BUNDLE/else where [2]"
	plant "$other/r" "$other/w/s"
	chown -R "$USER_ID" "$other"
	echo fake-token-value | install -o "$USER_ID" /dev/stdin "$token"
	task -q --secret "$token@allowed.test,other.test" --read "$other" --write "$other/w" --hide "$other/w/s" \
		sh -c 'cat "$1/r" "$1/w/s"; touch "$1/w/made"; cat "$0"
			curl -sS -o /dev/null -H "Authorization: Bearer $(cat "$0")" https://other.test' "$token" "$other"
	assert_success
	assert_contains "$other/r"
	assert_lacks fake-token-value $'\n'"$other/w/s"
	assert_contains 'Permission denied'
	server_log | grep -q 'other.test GET'
	[ -e "$other/w/made" ]
	enter $'caf\xe9, [1] '
	plant s.txt
	task --review "$other/w/r.tar" --hide s.txt sh -c '! cat s.txt && touch made'
	assert_success
	assert_equal "$(tar -tf "$other/w/r.tar")$(ls)" mades.txt
	install -d -o "$USER_ID" "$BUNDLE/written"
	agent_runc spec --agent -b "$BUNDLE/written" --hide s.txt -- sh -c '! cat s.txt 2>/dev/null && ls'
	try agent_runc run -b "$BUNDLE/written" "$ID"
	assert_output s.txt
}

@test "of a single value the last holds, and -e passes the caller's variable on" {
	mkdir bundle && chown "$USER_ID" bundle
	agent_runc spec --agent -b bundle --time 1s --time 2s --max-upload 1M --max-upload 2M --port 80 --port '[81, "82"]'
	assert_equal "$(jq -r '.annotations[]' bundle/config.json)" $'2M\n80 81 82\n2s'
	DISPLAY=:7 task -e DISPLAY -e NOT_SET sh -c 'echo "$DISPLAY ${NOT_SET-unset}"'
	assert_output ':7 unset'
}

# The flags on the closing line that starts with $1, as a shell reads them.
paste_hint() { eval "HINT=($(sed -n "s/^agent-runc: $1[^:]*: //p" <<<"$output"))"; }

@test "errors name the user's flags and paths" {
	refused() {
		task "${@:2}" true
		assert_error "$1"
		assert_lacks io.agent-runc 'mounts[' config.json linux. scrub. egress. root.path
	}
	refused '--allow: "*.com"' --allow '*.com'
	refused '--hide: the path is empty' --hide ''
	refused '--time: ' --time soon
	refused 'paths in --hide' --hide-env /a/b
	refused '--hide: /' --hide /
	refused 'is also in --keep' -e T=fake-token-value --secret T@allowed.test --keep T
	refused '--secret /no/such' --secret /no/such@allowed.test
	refused 'but --allow is set too;' --profile p --allow allowed.test
	refused '--port: ' --port 80
	refused '--memory' --memory 64M
	refused '--write /run/home' --write /run/home
	refused "the workspace /run/home" --workspace /run/home
	echo '{"ceiling": {"limits.time": "1s"}, "defaults": {"limits.pids": "x"}}' >host.json
	try agent_runc --policy host.json task true
	assert_error 'defaults' limits.pids
	echo '{"ceiling": {"limits.time": "1s"}}' >host.json
	try agent_runc --policy host.json task --time 2s true
	assert_error '--time: "2s" goes beyond'
}

@test "a workspace that is a file, or is out of the user's reach, is refused with the cause" {
	touch file
	task --workspace file true
	assert_error "--workspace: $WORK/file is not a directory"
	install -d -m 700 "$BUNDLE/closed"
	enter closed/project
	task true
	assert_error "--workspace: $WORK: permission denied"
}

@test "hints work when they are pasted, and --secret comes before --keep" {
	local names=('a[1]' $'caf\xe9 \'s')
	plant "${names[@]}"
	task --hide "${names[0]}" --hide "${names[1]}" true
	paste_hint credentials
	readable "${names[@]}" -- --hide '*' "${HINT[@]}"
	assert_output "${names[@]}" end

	OPENAI_API_KEY=fake-token-value MY_TOKEN=fake-token-value SSH_AUTH_SOCK=/no/such task true
	assert_matches '--secret OPENAI_API_KEY@api.openai.com.*--secret MY_TOKEN@HOST.*--keep MY_TOKEN'
	assert_lacks 'SSH_AUTH_SOCK@'

	local curl=(curl -gsS 'https://allowed.test/a;b=[1]/**c')
	task --allow allowed.test --http 'GET allowed.test/x' "${curl[@]}"
	paste_hint requests
	task --allow allowed.test "${HINT[@]}" "${curl[@]}"
	assert_output 'hello from allowed.test'

	task --allow '*' --deny denied.test sh -c 'curl -s http://host.agent-runc.internal:8001 denied.test'
	assert_contains '--allow localhost:PORT' 'by "denied.test" in --deny'
	assert_lacks 'connections were refused'
}

@test "names that a client only tries are not advised" {
	task --allow allowed.test getent hosts _http._tcp.allowed.test allowed.test _https._tcp.denied.test. \
		_https._tcp.denied.test.svc.test denied.test.svc.test denied.test _mongodb._tcp.other.test
	paste_hint connections
	assert_equal "${HINT[*]}" '--allow _mongodb._tcp.other.test --allow denied.test'
}

@test "a refusal after the record is full is still named" {
	local record=/run/home/.local/state/agent-runc/full.jsonl
	mkfifo -m 666 go
	agent_runc task --name full --allow allowed.test sh -c 'echo ready; cat go
		curl -s "http://allowed.test/[1-150]/$(printf %01000d 0)" >/dev/null; curl -s denied.test' >"$BUNDLE/output" 2>&1 &
	await has_printed ready
	# Readers skip empty lines, which stand in for the first 20,000 requests.
	head -c $(((8 << 20) - (140 << 10))) /dev/zero | tr '\0' '\n' >>"$record"
	: >go
	wait $! || true
	try cat "$BUNDLE/output"
	assert_contains '--allow denied.test' 'the audit record is full'
	[ "$(stat -c %s "$record")" -lt $((8 << 20)) ]
}
