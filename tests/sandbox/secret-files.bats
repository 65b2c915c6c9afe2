# A bound file that is replaced, and one that holds other settings. tests/stress/ has more of both.
# seconds: 6
# shellcheck disable=SC2016 # the container's shell expands these
# rigs: gvisor
load ../lib/all
load ../lib/api
load ../lib/secret_files

setup_file() { internet_start api.test="$API_IP" api2.test="$API_IP" && api_start; }

setup() {
	host_bundle
	WORK=$(mktemp -d)
	chmod 755 "$WORK"
	annotate egress.allow 'api.test api2.test'
	set_args sleep 600
	internet_forget
}

@test "a sidecar replaces a file in a shared directory, and the task sees neither it nor its draft" {
	echo "$FIRST" >"$WORK/token"
	bind_mount "$WORK" /shared
	annotate secrets /shared/token@api.test
	set_args sh -c 'while :; do read -r line </shared/token; case $line in *FAKE[f]ake*) echo $line;; esac; done'
	start_container --host-egress
	sends "$(bearer /shared/token)" "$FIRST"
	echo "$SECOND" >"$WORK/.any-name"
	exec_sh 'ls -A /shared'
	assert_output token
	mv "$WORK/.any-name" "$WORK/token"
	await sends "$(bearer /shared/token)" "$SECOND"
	rm "$WORK/token"
	echo "$THIRD" >"$WORK/token"
	await sends "$(bearer /shared/token)" "$THIRD"
	assert_equal "$(grep -c "$CORE" "$BUNDLE/output")" 0
	assert_equal "$(audit_entries 'select(.event == "gap")')" ''
}

@test "each machine of a .netrc gets its own password, and one that is not bound is nowhere" {
	printf 'machine %s login me password %s\n' api.test "$FIRST" api2.test "$SECOND" other.test withheld-password >"$WORK/netrc"
	bind_mount "$WORK/netrc" /root/.netrc
	annotate secrets '/root/.netrc@api.test api2.test'
	start_container --host-egress
	sends 'curl -s --netrc https://api.test/' "me:$FIRST"
	sends 'curl -s --netrc https://api2.test/' "me:$SECOND"
	exec_sh 'sed -n "/api2/s/.* /me:/p" ~/.netrc'
	sends "curl -s -u $output https://api.test/" "$output"
	assert_only_gateway_holds
	assert_equal "$(holders_of withheld-password "$(state_of .pid)" "$STATE")" ''
}

@test "a .netrc's default goes only to the hosts that have no password of their own" {
	printf 'machine api.test login me password %s\ndefault login me password %s\n' "$FIRST" "$SECOND" >"$WORK/netrc"
	bind_mount "$WORK/netrc" /root/.netrc
	annotate secrets '/root/.netrc@api.test api2.test'
	start_container --host-egress
	sends 'curl -s --netrc https://api2.test/' "me:$SECOND"
	exec_sh 'sed -n "/default/s/.* /me:/p" ~/.netrc'
	sends "curl -s -u $output https://api.test/" "$output"
}

@test "an @ in a registry's path is no part of its password" {
	printf 'registry=https://me:%s@api.test/@acme/\nfund=false\n' "$FIRST" >"$WORK/npmrc"
	bind_mount "$WORK/npmrc" /root/.npmrc
	annotate secrets /root/.npmrc@api.test
	start_container --host-egress
	sends 'curl -s "$(sed -n s/^registry=//p ~/.npmrc)"' "me:$FIRST"
}
