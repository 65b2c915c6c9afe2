# shellcheck disable=SC2016
# How long a container takes, from the call to the runtime's exit.

# shellcheck source=tests/lib/user.bash
. "$TOP/tests/lib/user.bash"

CRUN_ALONE="$CRUN --cgroup-manager=disabled"

# compare WORK PEER OURS THEIRS: the last race's results, by index.
compare() {
	row "$1" "$2" "${MEDIAN[$3]} ms" "${MEDIAN[$4]} ms" "$(calculate "${MEDIAN[$3]} / ${MEDIAN[$4]}")" \
		"$(calculate "${P99[$3]} / ${P99[$4]}")"
}

# Podman's own profile, as it resolves for this machine and a container without capabilities.
add_podman_profile_and_limits() {
	config --slurpfile profile /usr/share/containers/seccomp.json --arg arch "$(dpkg --print-architecture)" '
		.linux.seccomp = ($profile[0] | {defaultAction, defaultErrnoRet,
			architectures: (if $arch == "amd64" then ["SCMP_ARCH_X86_64", "SCMP_ARCH_X86", "SCMP_ARCH_X32"] else [] end),
			syscalls: [.syscalls[] | select(.includes.caps == null and (.includes.arches // [$arch] | index($arch))) |
				{names, action, errnoRet, args} | del(.[] | nulls)]}) |
		.linux.resources += {memory: {limit: 268435456}, cpu: {quota: 100000, period: 100000}, pids: {limit: 2048}}'
}

measure_run() {
	local plain
	stock_bundle
	plain="run -b $BUNDLE job"
	stock_bundle
	annotate egress.allow '@pypi api.example.com'
	set_env API_TOKEN=fake-token
	race "$RUNTIME $plain" "$RUNTIME run -b $BUNDLE job" "$CRUN $plain" "$CRUN_ALONE $plain"
	compare 'plain container' crun 0 2
	compare 'plain container' 'crun without cgroups' 0 3
	compare 'sandbox with an allowlist and scrubbing' 'crun, plain' 1 2
	compare 'sandbox with an allowlist and scrubbing' 'crun without cgroups, plain' 1 3

	stock_bundle
	add_podman_profile_and_limits
	race "$RUNTIME run -b $BUNDLE job" "$CRUN run -b $BUNDLE job"
	compare "with Podman's seccomp profile and limits" crun 0 1
}

in_steps() { echo "$1 create -b $BUNDLE job ; $1 start job ; $1 delete --force job"; }

measure_steps() {
	local program
	stock_bundle
	race "$(in_steps "$RUNTIME")" "$(in_steps "$CRUN")"
	compare '`create`, `start` and `delete`' crun 0 1

	set_args sleep 6000
	for program in "$RUNTIME" "$CRUN"; do "$program" run -d -b "$BUNDLE" job </dev/null >/dev/null; done
	race "$RUNTIME exec job true" "$CRUN exec job true"
	compare '`exec`' crun 0 1
	for program in "$RUNTIME" "$CRUN"; do "$program" delete --force job; done
}

# The task trusts one root, so that curl's own start, which is the same for both, does not drown the rest.
request_bundle() {
	host_bundle job
	set_env "TOKEN=$TOKEN"
	config 'del(.mounts[] | select(.destination == "/etc/ssl"))'
	install -D "$INTERNET/ca.pem" "$ROOTFS/etc/ssl/certs/ca-certificates.crt"
	set_args sh -c 'exec curl -fsS -H "Authorization: Bearer $TOKEN" https://allowed.test:'"$TLS_PORT/small"
}

measure_secret() {
	local plain
	origin_start
	request_bundle
	set_network
	plain=$BUNDLE
	request_bundle
	with_secret
	race "$RUNTIME run -b $BUNDLE job" "$CRUN run -b $plain job"
	compare 'sandbox with a secret, to its first HTTPS response' 'crun, plain' 0 1
}

# runsc alone gets the flags that it has in a sandbox.
measure_gvisor() {
	local runsc=$ENGINES/gvisor/usr/bin/runsc plain
	local alone="$runsc --root=/run/runsc --network=host --overlay2=none --file-access=shared"
	stock_bundle
	plain="run --bundle $BUNDLE job"
	stock_bundle
	annotate egress.allow '@pypi api.example.com'
	annotate isolation gvisor
	PATH=${runsc%/*}:$PATH ROUNDS=$((ROUNDS * 3 / 10)) race "$RUNTIME run -b $BUNDLE job" "$alone $plain" \
		"$alone --ignore-cgroups $plain"
	compare 'sandbox on gVisor' 'runsc, plain' 0 1
	compare 'sandbox on gVisor' 'runsc without cgroups, plain' 0 2
}

measure_task() (
	local work=$TMPDIR/workspace link bwrap
	bwrap="$(command -v bwrap) --unshare-all --ro-bind /usr /usr --proc /proc --dev /dev --tmpfs /tmp --bind $work $work"
	for link in /bin /lib /lib64; do [ ! -L $link ] || bwrap+=" --symlink $(readlink $link) $link"; done
	set -- "$INSTALLED task --allow example.com -- true" "$bwrap true"
	install_runtime
	install "${RACE[0]}" "$TMPDIR/race"
	add_user "$TMPDIR/user"
	install -d -o "$USER_ID" "$work"
	cd "$work" || exit
	race "$@"
	compare '`task --allow`, as root' bubblewrap 0 1
	RACE=("${AS_USER[@]}" env "HOME=$TMPDIR/user" "$TMPDIR/race")
	race "$@"
	compare '`task --allow`, as a user' bubblewrap 0 1
)

# Where v1 has the controllers, v2 is left with none. This crun has no eBPF, which v2 needs for device rules.
measure_v2() {
	umount -R /sys/fs/cgroup
	mount -t cgroup2 cgroup2 /sys/fs/cgroup
	stock_bundle
	config 'del(.linux.resources)'
	race "$RUNTIME run -b $BUNDLE job" "$CRUN run -b $BUNDLE job"
	compare 'plain container, on cgroup v2 alone' crun 0 1
}

# Less than any runtime must do.
measure_floor() {
	stock_bundle
	race "$(command -v unshare) -mnpuif true" "$CRUN_ALONE run -b $BUNDLE job"
	echo "For scale: \`unshare -mnpuif true\`, with no mount and no cgroup," \
		"takes $(calculate "${MEDIAN[0]} / ${MEDIAN[1]}") of crun without cgroups."
}

# Measured first, since measure_v2 takes the other hierarchies away.
floor=$(measure_floor)
heading Work Peer agent-runc Peer Median p99
measure_task
measure_run
measure_steps
measure_secret
measure_gvisor
measure_v2
printf '\n%s\n' "$floor"
