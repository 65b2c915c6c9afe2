# shellcheck disable=SC2034 # the suites use the variables
# The installed runtime, called through "${CALLER[@]}". Load user.bash first.

agent_runc() { timeout --foreground -k 2 "${CALL_SECONDS:-30}" "${CALLER[@]}" "$INSTALLED" "$@" 3>&- 4>&-; }

# start_task SCRIPT [FLAG...]: waits until it prints "ready". It reads from $GATE, and leads a process group, $TASK.
start_task() {
	: >"$BUNDLE/output"
	setsid "${CALLER[@]}" "$INSTALLED" task --name "$ID" "${@:2}" -- sh -c "$1" <>"$GATE" >"$BUNDLE/output" 2>&1 3>&- 4>&- &
	TASK=$!
	await has_printed ready
}

delete_tasks() {
	local id
	for id in $(agent_runc list -q); do agent_runc delete --force "$id"; done
}
