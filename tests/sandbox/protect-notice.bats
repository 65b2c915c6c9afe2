#!/usr/bin/env bats
# seconds: 1
# Without protect, `task` names the protected files at the workspace's top that changed.

load ../lib/all
load ../lib/user
load ../lib/task
load ../lib/protect

setup_file() { protect_setup_file; }
setup() { protect_setup; }
teardown() { delete_tasks; }

@test "changed, new and removed files are named and stay, and git's everyday changes are not named" {
	on_host 'mkdir .vscode; echo old | tee .envrc .nvmrc .vscode/same .vscode/tasks.json'
	task 'git config branch.main.merge refs/heads/main; touch .envrc source.c'
	assert_output ''
	task 'echo new | tee .envrc .git/hooks/pre-commit .vscode/tasks.json >/dev/null; rm .nvmrc; git config core.pager x'
	assert_matches 'with --protect: .envrc, .git/config, .git/hooks/pre-commit, .nvmrc, .vscode/tasks.json$'
	assert_equal "$(cat .envrc .git/hooks/pre-commit | xargs)" 'new new'
	task 'echo newer >.envrc' --quiet
	assert_output ''
}
