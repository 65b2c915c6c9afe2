# shellcheck disable=SC2034 # the suites use the variables
# An ordinary user, and a runtime that this user can reach. Both exist only in the isolation.

USER_ID=4242 FIRST_SUBORDINATE_ID=200000
AS_USER=(env "XDG_RUNTIME_DIR=/run/user/$USER_ID" setpriv --reuid "$USER_ID" --regid "$USER_ID" --clear-groups)
INSTALLED=/usr/local/bin/agent-runc

# add_user HOME
add_user() {
	require newuidmap
	echo "tester:x:$USER_ID:$USER_ID::$1:/bin/sh" >>/etc/passwd
	echo "tester:x:$USER_ID:" >>/etc/group
	echo "tester:$FIRST_SUBORDINATE_ID:65536" | tee /etc/subuid >/etc/subgid
	install -d -m 700 -o $USER_ID -g $USER_ID "$1" /run/user/$USER_ID
}

# install_runtime: makes $RUNTIME appear as $INSTALLED. The build tree may lie where only root can go.
install_runtime() {
	local staged=$TMPDIR/installed helper
	# An unpacked release is a whole prefix.
	if [ -d "${RUNTIME%/*}/../lib/agent-runc" ]; then
		cp -a "${RUNTIME%/*}/.." "$staged"
		mount --bind "$staged" "${INSTALLED%/bin/*}"
		return
	fi
	install -D "$RUNTIME" "$staged/agent-runc"
	for helper in "${RUNTIME%/*}"/agent-runc-{supervisor,gateway,gvisor,init,keeper}; do
		[ ! -e "$helper" ] || install "$helper" "$staged"
	done
	[ ! -e "${RUNTIME%/*}/recipes" ] || cp -RL --preserve=mode "${RUNTIME%/*}/recipes" "$staged"
	mount --bind "$staged" "${INSTALLED%/*}"
}
