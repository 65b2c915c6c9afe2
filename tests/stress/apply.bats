#!/usr/bin/env bats
# shellcheck disable=SC2016
# variants: root user
# seconds: 15
# `apply` with damaged and hostile archives, a full disk and SIGKILL; its patches; `--resume` with other flags.

load ../lib/all
load ../lib/user
load ../lib/task
load ../lib/review

setup_file() {
	install_runtime
	add_user /run/home
}
setup() { review_setup; }
teardown() { :; }

@test "a hostile archive changes nothing" {
	local entries
	echo precious >"$OUT/victim"
	ln -s "$OUT" door
	own
	for entries in ../out/victim "$OUT/victim" src/../../out/victim door/victim door/.wh.victim \
		"l->$OUT l/victim" "l/victim l->$OUT" "h=>$OUT/victim" 'h=>../out/victim' 'h=>edited' 'h=>door/victim' \
		.wh.. .wh... src/.wh. .wh..wh..opq device% 'twice twice' '.wh.src src/a' \
		"$(printf %0256d 0)" "$(printf 'a/%.0s' {1..600})b"; do
		# shellcheck disable=SC2086
		craft added $entries
		assert_refused_whole '' --force
	done
	craft ./ ./added door/ door/victim 'h=>added' .agent-runc-apply/x
	apply
	assert_success
	assert_equal "$(cat added h door/victim "$OUT/victim")" $'new\nnew\nnew\nprecious'
	[ ! -e .agent-runc-apply ]
}

@test "bits that no mode has make no difference" {
	craft added
	python3 -c '
import sys
with open(sys.argv[1], "r+b") as archive:
    header = bytearray(archive.read(512))
    header[100:107], header[148:156] = b"0600644", b" " * 8
    header[148:155] = b"%06o\0" % sum(header)
    archive.seek(0)
    archive.write(header)' "$FILE"
	apply
	assert_equal "$(stat -c %a added)" 644
	apply --dry-run
	assert_success
	assert_lacks added
}

@test "a review that is cut short or damaged anywhere changes nothing" {
	local at
	review 'echo new | tee edited >added; rm removed'
	cp "$FILE" "$OUT/whole"
	for at in 0 100 512 1024 2048 3072 4096 9000 10239; do
		head -c $at "$OUT/whole" >"$FILE"
		assert_refused_whole "$FILE: "
	done
	for at in 3 156 520 541 1030 1537 3700 4700 5000 10160 10239; do
		cp "$OUT/whole" "$FILE"
		printf '~' | dd of="$FILE" bs=1 seek=$at conv=notrunc status=none
		assert_refused_whole damaged
	done
	craft added edited
	for at in 2560 2048 1600 1024; do
		truncate -s $at "$FILE"
		assert_refused_whole "$FILE: "
	done
	cp "$OUT/whole" "$FILE"
	apply
	assert_success
}

@test "killed before any one of its writes, apply loses nothing and can be run again" {
	local call number kills=0
	require strace
	review "$EVERYTHING; $LISTING >$OUT/seen" --write "$OUT"
	cp -a "$WORK" "$BUNDLE/before"
	for call in mkdirat renameat unlinkat chmod; do
		for ((number = 1; ; number++)); do
			cd "$BUNDLE" && rm -r "$WORK" && cp -a before "$WORK" && cd "$WORK"
			"${CALLER[@]}" strace -o /dev/null -e "inject=$call:signal=KILL:when=$number" "$INSTALLED" apply "$FILE" && break
			kills=$((kills + 1))
			grep -qx 'old\|new' edited
			apply
			assert_success
			assert_equal "$(listing)" "$(<"$OUT/seen")"
		done
	done
	[ $kills -gt 25 ]
	assert_equal "$(find . ! -user "$OWNER")" ''
}

@test "a full disk changes nothing" {
	review 'echo new >edited; rm removed; head -c 1M /dev/urandom >large'
	mkdir "$BUNDLE/small"
	mount -t tmpfs -o "size=256k,uid=$OWNER" tmpfs "$BUNDLE/small"
	cp -a . "$BUNDLE/small"
	assert_refused_whole 'no space left on device; nothing was applied' --workspace "$BUNDLE/small"
	umount "$BUNDLE/small"
}

@test "git applies the patch, to the same result" {
	require git
	review 'echo new | tee edited "a b" >"$(printf "caf\351\n\"")"; rm -r src; chmod +x script; ln -sf edited plain
		rm -r tree; printf new >tree; touch empty'
	cp -a "$WORK" "$BUNDLE/copy"
	agent_runc apply --patch "$FILE" >"$OUT/patch"
	assert_equal "$(<edited)" old
	env -C "$BUNDLE/copy" git apply "$OUT/patch"
	apply
	assert_equal "$(listing)" "$(cd "$BUNDLE/copy" && listing)"
}

@test "a patch is escaped on a terminal, and exact in a pipe" {
	review 'printf "\033[2J\tx\r\n" >edited'
	try python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "${CALLER[@]}" "$INSTALLED" apply --patch "$FILE" </dev/null
	assert_contains $'+\\x1b[2J\tx\\x0d'
	agent_runc apply --patch "$FILE" | grep -qxF $'+\e[2J\tx\r'
}

@test "names are bytes, and a long file keeps its holes" {
	review 'for name in "$(printf "\377")" "$(printf "e\314\201")" "$(printf "\303\251%0200d" 0)" -n; do
			echo new >"./$name"; ln -s -- "$name" "$name.link"; ln -- "$name" "$name.twin"
		done; truncate -s 70M long; echo end >>long; '"$LISTING >$OUT/seen" --write "$OUT"
	LC_ALL=C.UTF-8 apply
	assert_success
	assert_equal "$(listing)" "$(<"$OUT/seen")"
	[ "$(stat -c %b long)" -lt 1000 ]
}

@test "a directory keeps the user's mode, and a protected file that the task deleted" {
	touch tree/.envrc
	chmod 555 again
	own
	review 'echo new >src/a; rm -r tree; chmod u+w again; touch again/later; chmod u-w again'
	chmod 700 src
	apply
	assert_success
	assert_equal "$(stat -c %a src again | xargs) $(ls -A tree) $(echo again/l*)" '700 555 .envrc again/later'
}

@test "a bare repository's config and hooks are protected" {
	review 'mkdir -p store/hooks; touch store/HEAD store/config store/hooks/update src/config'
	apply
	assert_equal "$(echo store/* src/c*)" 'store/HEAD src/config'
}

@test "--resume works with other flags, and refuses what it cannot show" {
	local flags
	review 'echo new >src/deep/c; touch src/deep/.envrc'
	for flags in '--hide src/deep/c' "--workspace $OUT"; do
		# shellcheck disable=SC2086
		try agent_runc task --resume "$FILE" $flags echo ran
		assert_error --resume
	done
	try agent_runc spec --agent --resume "$FILE"
	assert_error --resume
	echo hidden >src/deep/key
	touch src/.envrc
	own
	for flags in '--hide src/deep/key' --nested --protect; do
		# shellcheck disable=SC2086
		try agent_runc task --resume "$FILE" --review "$OUT/next.tar" $flags cat src/deep/c src/deep/.envrc
		assert_success
		assert_contains $'new\n' '2 changes saved'
	done
	[ ! -e "$FILE.1" ]
	assert_equal "$(agent_runc list -q)$(<src/deep/c)" old
}

@test "what protect has swept comes back when it is named" {
	require git
	try agent_runc task --protect -- sh -ec 'git init -q sub; git -C sub config core.fsmonitor planted; echo new >src/.envrc'
	FILE=$(sed -n "s/.*apply '\(.*\)' PATH/\1/p" <<<"$output")
	apply
	assert_success
	[ ! -e src/.envrc ]
	not grep -q planted sub/.git/config
	apply src/.envrc sub/.git/config
	assert_success
	assert_equal "$(<src/.envrc) $(grep -c planted sub/.git/config)" 'new 1'
}
