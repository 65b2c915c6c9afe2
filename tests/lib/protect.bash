# shellcheck disable=SC2034 # the suites use the variables
# A repository as the workspace of `task`, for root or, in the variant "user", an ordinary user. Load task.bash too.

protect_setup_file() {
	require git
	install_runtime
	add_user /run/home
}

protect_setup() {
	local owner=0
	empty_bundle
	WORK=$BUNDLE/project GATE=$BUNDLE/gate CALL_SECONDS=60
	CALLER=(env "HOME=$BUNDLE/home" LC_ALL=C)
	[ "${VARIANT:-}" != user ] || CALLER+=("${AS_USER[@]}") owner=$USER_ID
	rm -rf /var/log/agent-runc/protected
	mkdir -p "$WORK" "$BUNDLE/home"
	mkfifo "$GATE"
	chown -R "$owner:$owner" "$BUNDLE"
	cd "$WORK" || return
	on_host 'git init -qb main; git config user.name A; git config user.email a@example.com; git commit -q --allow-empty -m first'
}

on_host() { "${CALLER[@]}" sh -ec "$1"; }
# task SCRIPT [FLAG...]
task() { try agent_runc task "${@:2}" -- sh -c "$1"; }
files() { find . -mindepth 1 -path ./.git -prune -o -printf '%P\n' | LC_ALL=C sort | paste -sd ' '; }
archive() { find /var/log/agent-runc "$BUNDLE/home" -path '*/protected/*.tar' 2>/dev/null; }
archived() { tar -tf "$(archive)" | LC_ALL=C sort | paste -sd ' '; }
