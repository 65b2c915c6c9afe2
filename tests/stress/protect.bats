#!/usr/bin/env bats
# shellcheck disable=SC2016
# variants: root user
# seconds: 10
# Protection in the rarer cases: bundles, ceilings, odd trees, a full disk, and bringing files back.

load ../lib/all
load ../lib/user
load ../lib/task
load ../lib/protect

setup_file() { protect_setup_file; }
setup() { protect_setup; }
teardown() { delete_tasks; }

@test "apply brings back what is named" {
	task 'mkdir -p a/.vscode; echo new | tee .envrc a/.vscode/tasks.json; git config core.pager less' --protect
	try agent_runc apply "$(archive)" a/.vscode .git/config
	assert_success
	assert_equal "$(files) $(on_host 'git config core.pager')" 'a a/.vscode a/.vscode/tasks.json less'
}

@test "a time limit ends in a sweep too" {
	task 'touch .envrc; sleep infinity' --protect --time 2s
	assert_contains "time limit"
	assert_equal "$(files)$(archived)" .envrc
}

@test "a directory that took a protected one's place is taken out" {
	on_host 'mkdir .vscode; echo old >.vscode/tasks.json'
	start_task 'echo ready; until echo new >.vscode/tasks.json; do :; done 2>/dev/null' --protect
	on_host 'mv .vscode former; mkdir .vscode'
	wait "$TASK"
	assert_equal "$(files) $(cat former/tasks.json)" 'former former/tasks.json old'
	assert_equal "$(archived)" '.vscode/ .vscode/tasks.json'
}

@test "a change through another name of the file is undone" {
	on_host 'echo old >check; ln check .git/hooks/pre-commit'
	task 'echo new >check' --protect
	assert_equal "$(cat check .git/hooks/pre-commit | xargs) $(archived)" 'new old .git/hooks/pre-commit'
}

@test "a package's files can be removed, and stay unless they change" {
	on_host 'for p in a b c; do mkdir -p node_modules/$p/.idea; echo old >node_modules/$p/.idea/x; done'
	task 'rm -r node_modules/a && touch node_modules/b/.idea/y' --protect
	assert_success
	assert_equal "$(archived) $(echo node_modules/*/.idea/*)" 'node_modules/b/.idea/y node_modules/b/.idea/x node_modules/c/.idea/x'
}

@test "submodules, tracking branches and a worktree as the workspace work" {
	on_host 'git clone -q --bare . up; git -C up branch other; git remote add origin "$PWD/up"; git worktree add -q ../tree'
	task 'set -e; git fetch -q; git switch -q other; git -c protocol.file.allow=always submodule -q add "$PWD/up" s' --protect
	assert_output ''
	assert_equal "$(on_host 'git config branch.other.remote; git -C s rev-parse --show-toplevel' | xargs)" "origin $WORK/s"
	cd ../tree
	task 'git commit -q --allow-empty -m b && git config branch.tree.remote origin && ! touch .git 2>/dev/null &&
		! touch ../project/.git/hooks/x 2>/dev/null' --protect --write "$WORK/.git"
	assert_output ''
	assert_equal "$(on_host 'git config branch.tree.remote')" origin
}

@test "no spelling of a harmful setting stays in a config" {
	local text count=0
	for text in '[core] pager = x' '[CORE]\nPAGER=x' '[core]\rpager=x' '[user]\nname = a # \\\n[core]\npager = x' \
		'[core]\nbare = false\0\npager = x' '\357\273\277[core]\npager = x' '[remote "a"]\nurl = ext::x' \
		'[remote "a"]\nurl = "ext:":x' '[remote "a"]\nuploadpack = x' '[include]\npath = x' '[core]\nworktree = /x'; do
		on_host "git init -q r$((++count))"
		on_host "printf '$text\n' >text$count"
	done
	task "for n in \$(seq $count); do git init -q new\$n; cat text\$n >>new\$n/.git/config; cat text\$n >r\$n/.git/x
		mv r\$n/.git/x r\$n/.git/\$(readlink r\$n/.git/config); done" --protect
	try on_host 'for c in */.git/config; do git config -f $c --list; done'
	assert_contains core.bare=false
	assert_lacks pager ext: uploadpack include worktree
}

@test "links in .git, and a .git that leads out of the workspace, are taken out" {
	on_host 'git init -q ../outside'
	task "mkdir a b; echo 'gitdir: $BUNDLE/outside/.git' >a/.git; ln -s $BUNDLE/outside/.git b/.git; ln -s /x .git/FETCH_HEAD" --protect
	assert_equal "$(archived)" '.git/FETCH_HEAD a/.git b/.git'
}

@test "depth, odd names and special files hide nothing" {
	task 'mkfifo .envrc; mkdir "$(printf "a\033[2J")"; touch "$(echo a*)/.envrc"; python3 -c "
import os
for level in range(2100):
    os.mkdir(\"d\"); os.chdir(\"d\")
    if level == 1500: os.mknod(\".nvmrc\")"' --protect
	assert_success
	assert_contains 'a\x1b[2J/.envrc' 'lies too deep'
	assert_equal "$(find . -name .envrc -o -name .nvmrc)" ''
}

@test "without room for an archive, the files are renamed" {
	task true --protect
	touch "$(dirname "$(find /var/log/agent-runc "$BUNDLE/home" -name '*.jsonl' -print -quit 2>/dev/null)")/protected"
	task 'mkdir .vscode; touch .envrc .envrc.held .vscode/x' --protect
	assert_contains 'renamed to end in .held'
	assert_equal "$(files)" '.envrc.held .envrc.held1 .vscode.held .vscode.held/x'
}

@test "a bundle's binds are swept at delete, and a ceiling can demand that" {
	[ "$VARIANT" = root ] || skip 'the same for any user'
	busybox_bundle
	bind_mount "$WORK" /work
	annotate egress.allow ''
	mkdir -p /etc/agent-runc
	echo '{"ceiling": {"protect": true, "protect.except": ["/work/.idea"]}}' >/etc/agent-runc/policy.json
	annotate protect false
	annotate protect.except /work/.envrc
	assert_refused protect.except ceiling
	annotate protect.except /work/.idea
	run_sh 'touch /work/.envrc /work/.idea; ! touch /work/.git/hooks/x'
	rm /etc/agent-runc/policy.json
	assert_success
	assert_equal "$(files) $(archived)" '.idea .envrc'
}

@test "agent protects, also under --nested, and leaves its kept home alone" {
	on_host 'echo old >.envrc'
	try agent_runc agent --nested shell -c 'mkdir ~/.claude; touch .mcp.json; unshare -Urm sh -c "echo in; echo new >.envrc"'
	assert_contains 'Read-only file system' 'taken out of'
	assert_equal "$(files) $(cat .envrc) $(archived)" '.envrc old .mcp.json'
	try agent_runc agent shell -c 'test -d ~/.claude'
	assert_success
}
