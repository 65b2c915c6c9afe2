#!/usr/bin/env bats
# shellcheck disable=SC2016
# variants: root user
# seconds: 4
# What the host runs by itself is read-only if it exists, and is taken out if the task makes it.
# rigs: gvisor

load ../lib/all
load ../lib/user
load ../lib/task
load ../lib/protect

setup_file() { protect_setup_file; }
setup() { protect_setup; }
teardown() { delete_tasks; }

@test "what exists is read-only at any depth, and stays where it is" {
	on_host 'mkdir -p .vscode a/b scripts; echo old | tee .envrc .vscode/tasks.json a/b/.envrc scripts/check tool
		chmod u+s tool; ln -s ../../scripts/check .git/hooks/pre-push; git config core.hooksPath a/hooks; mkdir a/hooks'
	local script='for attempt in "echo new >.envrc" "echo new >.vscode/tasks.json" "touch .vscode/x" "echo new >a/b/.envrc" \
		"touch .git/hooks/x" "echo new >scripts/check" "touch a/hooks/x" "echo new >tool" "mv .envrc x" "mv a/b a/c" "mv a y" \
		"rm .git/config" "mv .git z"; do sh -c "$attempt" 2>/dev/null && printf +  || printf -- -; done; touch a/free'
	task "$script" --protect
	assert_success
	assert_output -------------
	task "$script"
	assert_contains +++++++++++++
}

@test "what the task makes is archived, named and recorded, however it is hidden" {
	task 'mkdir -p .vscode a/b/.claude/hooks shut .config/x; echo new | tee .envrc .vscode/tasks.json a/b/.claude/hooks/h \
		shut/.mcp.json tool kept .config/x/y >/dev/null; ln -s /tmp .idea; chmod 4755 tool; chmod 0 .envrc; chmod 100 shut' \
		--protect --name "$ID"
	assert_success
	assert_contains 'taken out of' a/b/.claude shut/.mcp.json "agent-runc apply"
	assert_equal "$(files)" '.config .config/x .config/x/y a a/b kept shut'
	assert_equal "$(stat -c %a shut)" 100
	assert_equal "$(archived)" '.envrc .idea .vscode/ .vscode/tasks.json a/b/.claude/ a/b/.claude/hooks/ a/b/.claude/hooks/h shut/.mcp.json tool'
	try agent_runc audit "$ID"
	assert_contains protect "$WORK/.envrc"
}

@test "everyday git works, its harmless config stays, and the rest does not" {
	on_host 'git clone -q --bare . up; git remote add origin "$PWD/up"; echo up >.git/info/exclude; git config alias.s status'
	task 'set -e; git switch -qc topic; echo 1 >f; git add -A; git commit -qm f; echo 2 >f; git stash -q; git rebase -q main
		git push -qu origin topic; git fetch -q; git branch -m topic renamed; git clone -q up copy; git init -q fresh
		git worktree add -q tree main' --protect
	assert_success
	assert_output ''
	assert_equal "$(on_host 'git config branch.renamed.merge; git -C copy remote; git -C tree branch --show-current' | xargs)" \
		'refs/heads/topic origin main'
	task 'git config core.fsmonitor ./x; git config branch.main.remote origin; git remote set-url origin /other
		git config --unset alias.s; git -C copy config core.pager ./x; git clone -q up new; git -C new config alias.a !x' --protect
	assert_equal "$(archived)" '.git/config copy/.git/config new/.git/config'
	assert_equal "$(on_host 'git config branch.main.remote; git remote get-url origin; git config alias.s; git -C new remote' | xargs)" \
		"origin $WORK/up status origin"
	not grep -rE 'fsmonitor|pager|!x' {.,copy,new}/.git/config
	assert_equal "$(find . -name '*agent-runc*')" ''
}

@test "the sweep happens when task is killed, and undoes a replaced file" {
	on_host 'echo old >.envrc'
	start_task 'echo new >.mcp.json; echo ready; read -r _; echo new >>.envrc; echo written; sleep infinity' --protect
	on_host 'cp .envrc x; mv x .envrc'
	echo >"$GATE"
	await has_printed written
	kill -KILL -- "-$TASK"
	await grep -q 'agent-runc apply' "$BUNDLE/output"
	assert_equal "$(files) $(cat .envrc)" '.envrc old'
	assert_equal "$(archived)" '.envrc .mcp.json'
}

@test "--protect-path adds paths, and --unprotect takes them away" {
	on_host 'mkdir .claude; echo old | tee Makefile .envrc .claude/settings.json'
	task 'echo new >Makefile; echo new >.claude/settings.json; echo new >.envrc; mkdir -p a .claude/plans; touch a/x.mk a/y .claude/plans/p' \
		--protect-path Makefile --protect-path '**/*.mk' --unprotect .envrc --unprotect .claude/plans
	assert_equal "$(cat Makefile .claude/settings.json .envrc | xargs)" 'old old new'
	assert_equal "$(files)" '.claude .claude/plans .claude/plans/p .claude/settings.json .envrc Makefile a a/y'
}
