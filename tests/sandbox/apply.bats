#!/usr/bin/env bats
# shellcheck disable=SC2016
# seconds: 5
# `apply` and `task --resume` for an ordinary user. stress/apply.bats has the rest, and root.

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

@test "apply gives what the task saw, and again changes nothing" {
	review "$EVERYTHING; $LISTING >$OUT/seen" --write "$OUT"
	assert_contains "to apply: $INSTALLED apply $FILE"
	assert_equal "$(tar -tf "$FILE" 2>&1 | grep -ci 'pax\|agent-runc\|tar:')" 0
	apply --dry-run
	assert_contains 'A added' 'C edited' 'D src/deep/c' 'C tree' 'D again/former'
	assert_equal "$(<edited)" old
	apply
	assert_success
	assert_equal "$(listing)" "$(<"$OUT/seen")"
	[ added -ef twin ]
	apply
	assert_output "agent-runc: 0 changes applied to $WORK"
}

@test "what the user has changed since is a conflict, and nothing is applied" {
	review 'echo new | tee edited script added >other; rm -r removed src'
	echo mine | tee edited added removed >src/deep/mine
	rm script
	touch src/a
	own
	assert_refused_whole 'because of 5 conflicts'
	assert_contains '(changed on the host): edited' '(added on the host): src/deep/mine' '(deleted on the host): script'
	apply other
	assert_equal "$(cat other edited)" $'new\nmine'
	apply --force
	assert_success
	assert_equal "$(cat edited added script)" $'new\nnew\nnew'
	[ ! -e src ]
}

@test "what the user changed while the task ran is a conflict" {
	mkfifo "$OUT/edited" "$OUT/go"
	own
	(read -r _ <"$OUT/edited" && echo mine >edited && rm script && touch unrelated && echo >"$OUT/go") 3>&- &
	review "sed -i s/old/new/ edited script; mv plain moved; echo >$OUT/edited; read -r _ <$OUT/go" --write "$OUT"
	assert_refused_whole 'because of 2 conflicts'
	assert_contains 'while the task ran): edited' 'while the task ran): script'
}

@test "protected files, setuid files and links out are left out unless named" {
	review 'mkdir -p .git/hooks .vscode; touch .git/HEAD .git/hooks/pre-commit .vscode/tasks.json src/.envrc src/new
		chmod u+s script; ln -s ../../x src/out; ln -s ../edited src/in; ln -s src .hg'
	apply . src
	assert_success
	assert_contains '(protected): .git/hooks' '(protected): src/.envrc' 'setgid): script' 'workspace): src/out' ': .hg'
	[ -e .git/HEAD ] && [ -e src/new ] && [ -L src/in ] || fail 'the rest was not applied'
	assert_equal "$(find . -name hooks -o -name .vscode -o -name .envrc -o -name out -o -name .hg -o -perm -4000)" ''
	apply .vscode .git/hooks/pre-commit src/out
	[ -e .vscode/tasks.json ] && [ -e .git/hooks/pre-commit ] && [ -L src/out ] && [ ! -e src/.envrc ]
}

@test "the archive does not choose the workspace" {
	review 'echo new | tee edited >src/a'
	cd "$OUT"
	assert_refused_whole "is a review of $WORK"
	cd "$WORK/src"
	assert_refused_whole "is a review of $WORK"
	mkdir ../.git
	apply a
	assert_equal "$(cat a ../edited)" $'new\nold'
	cd "$OUT"
	assert_refused_whole 'does not change typo' --workspace "$WORK" typo
	apply --workspace "$WORK"
	assert_equal "$(<"$WORK/edited")" new
}

@test "--resume goes on from a review, and a conflict stays one" {
	review "$EVERYTHING; $LISTING >$OUT/seen" --write "$OUT"
	echo mine >edited
	try agent_runc task --resume "$FILE" --write "$OUT" -- sh -c "$LISTING >$OUT/resumed; echo more >>added"
	assert_success
	assert_equal "$(<"$OUT/resumed")" "$(<"$OUT/seen")"
	assert_refused_whole 'because of 1 conflict;'
	echo old >edited
	apply
	assert_equal "$(cat twin edited)" $'new\nmore\nnew'
	[ ! -e src ]
}

@test "stored reviews apply: format 1 without the check, format 2 with it" {
	local format
	for format in 1 2; do
		cp -a "$WORK" "$BUNDLE/$format" && cp "$TOP/tests/fixtures/review-$format.tar" "$FILE"
		cd "$BUNDLE/$format"
		echo mine >edited
		[ $format = 1 ] || { assert_refused_whole 'because of 1 conflict;' --workspace . && echo old >edited; }
		apply --workspace .
		assert_success
		assert_equal "$(cat edited twin link tree plain/in | uniq) $(echo again/* sr[c] remove[d])" 'new again/later sr[c] remove[d]'
	done
}
