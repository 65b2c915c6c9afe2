#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2088
# Recipes, task files, trust, kept homes and `agent`, for an ordinary user.

load ../lib/all
load ../lib/user
load ../lib/own_home

@test "a recipe gives its flags, those of the recipes that it uses, and what its probe finds" {
	echo tool | put "$MINE/.tool/file"
	echo '{"env": "BASE=1", "use": "top"}' | put "$RECIPES/base.json"
	put "$RECIPES/top.json" <<-'EOF'
		/* Comments are allowed. */
		{
		  "use": ["base"], "probe": "look here",
		  "optional": {"read": ["~/.tool", "~/.absent"], "secret": ["UNSET_KEY@example.com"]}
		} // Also last.
	EOF
	put "$RECIPES/look" 755 <<-'EOF'
		#!/bin/sh
		echo "env=SEEN=$1 $PWD $AGENT_RUNC_WORKSPACE"
		echo variable=KEY=real-value-0123456789
		echo secret=KEY@example.com
	EOF
	task_sh 'echo "$BASE $SEEN ${#KEY} $HOME"; cat ~/.tool/file; env | grep real-value; ! touch ~/.tool/x 2>/dev/null' --use top
	assert_output "1 here $MINE $WORK 21 /home/task" tool
	agent_runc task --dry-run --use top --time 5m --env API_TOKEN=real-value true
	assert_matches "--env 'BASE=1' +# $RECIPES/base.json:1"
	assert_matches "--secret KEY@example.com +# $RECIPES/look"
	assert_matches '--time 5m +# command line'
	assert_lacks real-value UNSET_KEY .absent
}

@test "agent runs the recipe's command here, with the repository and a home of its own" {
	mine mkdir -p .git sub ../other
	echo '{"command": ["sh", "-c"]}' | put "$RECIPES/bot.json"
	cd sub
	agent_runc agent -q bot 'pwd; echo "$HOME"; touch ../made; echo first >~/history; ls ~'
	assert_output "$WORK/sub" "$MINE" history src
	[ -e "$WORK/made" ]
	[ ! -e "$MINE/history" ]
	cd "$WORK"
	agent_runc agent -q bot 'cat ~/history'
	assert_output first
	agent_runc agent -q shell -c 'ls ~'
	assert_output src
	cd ../other
	agent_runc agent -q bot 'ls ~'
	assert_output src
	agent_runc agent dev
	assert_error 'has no command'
	cd "$MINE"
	agent_runc agent bot true
	assert_error 'all of'
}

@test "agent protects the workspace, and leaves the settings in its own home alone" {
	local plant='mkdir -p ~/.claude; echo {} >~/.claude/settings.json; echo true >.envrc'
	agent_runc agent shell -c "$plant"
	assert_success
	[ ! -e .envrc ]
	agent_runc agent --protect=false shell -c "cat ~/.claude/settings.json; $plant"
	assert_contains '{}'
	[ -e .envrc ]
}

@test "the sources hold in their order, and lists add up" {
	echo '{"env": ["A=recipe", "B=recipe", "C=recipe", "D=recipe"], "time": "1h", "quiet": true}' | put "$RECIPES/r.json"
	echo '{"env": ["B=user", "C=user", "D=user"], "time": 7200}' | put "$RECIPES/../task.json"
	echo '{"env": ["C=project", "D=project"], "allow": "example.com"}' | put .agent-runc.json
	agent_runc trust --yes
	task_sh 'echo $A $B $C $D' --env D=flag --use r
	assert_output 'recipe user project flag'
	agent_runc task --dry-run --use r --quiet=false true
	assert_matches '--time 7200 +# .*/task.json:1'
	assert_matches '--quiet=false +# command line'
	assert_lacks 1h
	mine mkdir bundle
	agent_runc spec --agent --bundle bundle --allow example.org
	assert_equal "$(jq -r '.annotations["io.agent-runc.egress.allow"]' bundle/config.json)" 'example.com example.org'
	echo '{"ceiling": {"egress.allow": "example.org"}}' | put "$RECIPES/../policy.json"
	task_sh true
	assert_error example.com ceiling
}

@test "a project's file counts only while it is trusted" {
	echo diary | put "$MINE/diary"
	echo '{"allow": "example.com"}' | put "$RECIPES/r.json"
	echo '{"read": "~/diary", "use": "r"}' | put .agent-runc.json
	task_sh 'cat ~/diary 2>/dev/null || echo unseen'
	assert_contains 'not trusted' 'agent-runc trust' unseen
	agent_runc trust <<<n
	assert_failure
	assert_contains "--read '~/diary'" '--allow example.com' untrusted
	agent_runc trust <<<' Y'
	task_sh 'cat ~/diary; { echo >>.agent-runc.json || rm .agent-runc.json || mv .agent-runc.json x || echo kept; } 2>/dev/null'
	assert_output diary kept
	echo >>.agent-runc.json
	task_sh 'cat ~/diary 2>/dev/null || echo unseen'
	assert_contains 'has changed' unseen
	agent_runc trust --yes
	agent_runc trust --revoke
	agent_runc task --dry-run true
	assert_lacks diary
	rm .agent-runc.json
	mkfifo .agent-runc.json
	agent_runc task --dry-run true
	assert_success
	assert_contains 'not a regular file'
}

@test "a trusted path does not follow a link that a task could have made" {
	echo '{"write": "out"}' | put .agent-runc.json
	mine mkdir out "$MINE/private"
	agent_runc trust --yes
	agent_runc task --dry-run true
	assert_contains "--write $WORK/out"
	rmdir out
	ln -s "$MINE/private" out
	task_sh true
	assert_error 'line 1: write' 'is a link'
}

@test "a probe finds no program in the workspace" {
	echo '{"probe": "look"}' | put "$RECIPES/r.json"
	printf '#!/bin/sh\necho "env=FOUND=$(helper)"\n' | put "$RECIPES/look" 755
	printf '#!/bin/sh\necho planted\n' | put bin/helper 755
	printf '#!/bin/sh\necho mine\n' | put "$MINE/bin/helper" 755
	PATH=$WORK/bin:$MINE/bin:$PATH agent_runc task --dry-run --use r true
	assert_contains FOUND=mine
	printf '#!/bin/sh\necho variable=A=real-value; echo broken >&2; exit 3\n' | put "$RECIPES/look" 755
	agent_runc task --use r true
	assert_error r.json broken
	assert_lacks real-value
}

@test "a task that may write to the whole home cannot change the files that rule later tasks" {
	task_sh 'echo private >~/note' --home other
	rm -r "$MINE/.config"
	# An ordinary user is refused such a workspace, since their host file is in it.
	try env "HOME=$MINE" "$INSTALLED" task -q --workspace "$MINE" -- sh -c 'exec 2>/dev/null
		for path in .config/agent-runc/task.json .local/share/agent-runc/trust; do mkdir $path && echo $path; done
		for path in .config .config/agent-runc .local .local/share .local/share/agent-runc; do mv $path $path~ && echo $path; done
		ls -A .local/share/agent-runc; mkdir .config/editor .local/share/editor && echo free'
	assert_output free
	task_sh "ls -A $DATA; cat $DATA/homes/other/files/note" --read "$MINE/.local" --read "$DATA/homes/other/files"
	assert_output homes private
	task_sh "ls -A $DATA; ! touch $DATA/x 2>/dev/null" --write "$MINE/.local/share" --home another
	assert_output ''
	task_sh true --write "$DATA/homes/other/files"
	assert_error 'no task may write'
	echo '{}' | put dotfiles/task.json
	ln -s "$WORK/dotfiles/task.json" "$MINE/.config/agent-runc/task.json"
	task_sh '{ echo >dotfiles/task.json || mv dotfiles moved || touch dotfiles/other; } 2>/dev/null; ls dotfiles; cat dotfiles/task.json'
	assert_output other task.json '{}'
}

@test "a kept home has the same placeholders each time, and another has its own" {
	export KEY=ghp_0123456789abcdefghijklmnopqrstuvwxyzAB
	task_sh 'echo "TOKEN=$KEY" | tee ~/.env' --home a --secret KEY@example.com
	assert_matches '^TOKEN=ghp_.{38}$'
	assert_lacks "$KEY"
	local first=$output
	KEY=${KEY%B}C task_sh 'echo "TOKEN=$KEY"; cat ~/.env' --home a --secret KEY@example.com
	assert_output "$first" "$first"
	task_sh 'echo "TOKEN=$KEY"' --home b --secret KEY@example.com
	assert_lacks "$first"
	echo "$KEY" | put "$MINE/.keys/token"
	task_sh 'cat ~/.keys/token' --home b --secret "$MINE/.keys/token@example.com"
	assert_matches '^ghp_'
	first=$output
	task_sh 'cat ~/.keys/token' --home b --secret "$MINE/.keys/token@example.com"
	assert_output "$first"
	not grep -rq 0123456789abcdef "$DATA"
}

@test "a recipe's paths never leave the home" {
	local path
	for path in / /.. /../a /../~/a /a/../../~/a; do
		echo '{"copy": ["~'"$path"'"]}' | put "$RECIPES/r.json"
		agent_runc task --dry-run --use r true
		assert_failure
		assert_contains 'not below the home'
	done
	echo '{"copy": ["~/a/../b", "~/~/a"]}' | put "$RECIPES/r.json"
	agent_runc task --dry-run --use r true
	assert_success
}

@test "a new home gets a copy of the settings, without their secrets" {
	echo '{"copy": ["~/.bot", "~/.absent", "~/.ssh"]}' | put "$RECIPES/r.json"
	echo 'be brief' | put "$MINE/dotfiles/rules.md"
	echo '{"apiKey": "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB"}' | put "$MINE/.bot/login.json"
	echo host | put "$MINE/.ssh/config"
	ln -s ../dotfiles/rules.md "$MINE/.bot/"
	ln -s . "$MINE/.bot/loop"
	task_sh 'cd; find .bot -type f; ls -d .ssh; echo edited >>.bot/rules.md' --use r --home a
	assert_contains '~/.bot/login.json is not copied' .bot/rules.md 'No such file'
	task_sh 'cat ~/.bot/*' --use r --home a
	assert_output 'be brief' edited
	task_sh 'cat ~/.bot/*' --use r
	assert_contains 'be brief'
	assert_lacks edited ghp_
}

@test "a link that a task leaves in its home leads no mount astray" {
	echo tool | put "$MINE/.tools/a/file"
	task_sh "ln -s $WORK ~/.tools" --home a
	task_sh 'cat ~/.tools/a/file; ls -A' --home a --read "$MINE/.tools/a"
	assert_output tool
}

@test "homes are listed and removed, unless one is in use" {
	mine mkfifo go
	mine "$INSTALLED" task --home a -- sh -c 'mkdir -p ~/mod/x && chmod 0 ~/mod/x ~/mod; touch ready; cat go' &
	await test -e ready
	agent_runc home list
	assert_matches "a +20.*Z +$WORK"
	agent_runc home remove a
	assert_error 'is using'
	: >go
	wait $!
	agent_runc home remove a
	assert_success
	agent_runc home list --format json
	assert_output '[]'
	agent_runc home remove ..
	assert_error 'not a name'
}

@test "a home and a record of trust in format 1 still open" {
	mine mkdir -p "$DATA/trust/1$WORK"
	cp -R "$TOP/tests/fixtures/home-1" "$DATA/homes"
	chown -R "$USER_ID:$USER_ID" "$DATA"
	echo '{"home": "old", "secret": "KEY@example.com"}' | tee .agent-runc.json >"$DATA/trust/1$WORK/.agent-runc.json"
	KEY=real-value-0123456789 task_sh 'cat ~/note; echo "$KEY"'
	assert_output kept x7k2m9q4w1z8p5n3b6v0c
}
