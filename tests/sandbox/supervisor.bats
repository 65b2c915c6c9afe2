# A sandbox's two processes, its ingress ports, and containers that join it.
# rigs: gvisor
load ../lib/all

setup_file() { internet_start; }

setup() {
	load ../lib/sandbox
	busybox_bundle
	annotate egress.allow allowed.test
	internet_forget
}

status_of() { awk -v name="$2:" '$1 == name { print $2 }' "/proc/$1/status"; }
namespace_of() { readlink "/proc/$1/ns/$2"; }

@test "a plain container has no supervisor" {
	busybox_bundle
	start_container
	assert_equal "$(container_processes | awk '{ print $5 }')" sleep
}

@test "Kubernetes turns the sandbox on, and Podman's CRI-O keys do not" {
	local annotation
	for annotation in '"io.kubernetes.cri.container-type": "sandbox"' '"io.container.manager": "cri-o"'; do
		config ".annotations = {$annotation}"
		set_network
		run_sh "ls /sys/class/net; wget -qO- http://$ALLOWED_IP"
		assert_failure
		assert_lacks uplink
		assert_nothing_arrived
	done
	config '.annotations = {"io.container.manager": "libpod", "io.kubernetes.cri-o.TTY": "false"}'
	run_sh 'wget -qO- http://allowed.test'
	assert_output 'hello from allowed.test'
}

@test "the gateway is confined" {
	local gateway set
	start_container --host-egress
	gateway=$(helper_pid gateway)
	for set in CapPrm CapEff CapAmb; do assert_equal "$(status_of "$gateway" $set)" 0000000000000000; done
	assert_equal "$(status_of "$gateway" NoNewPrivs) $(status_of "$gateway" Seccomp)" '1 2'
	[ "$(status_of "$gateway" Uid)" != 0 ]
	# The files of a process that is not dumpable belong to root.
	assert_equal "$(stat -c %u "/proc/$gateway/mem")" 0
	for set in pid mnt net; do
		[ "$(namespace_of "$gateway" $set)" != "$(namespace_of "$(state_of .pid)" $set)" ]
	done
}

@test "neither process keeps anything of the caller's" {
	local pid
	CALLERS_SECRET=fake start_container 9<"$CONFIG"
	for pid in "$(helper_pid supervisor)" "$(helper_pid gateway)"; do
		assert_equal "$(tr -d '\0' <"/proc/$pid/environ")" ''
		assert_equal "$(readlink "/proc/$pid"/fd/{0,1,2} | sort -u)" /dev/null
		assert_equal "$(readlink "/proc/$pid"/fd/* | grep -F "$BUNDLE")" ''
		assert_equal "$(status_of "$pid" NSsid)" "$pid"
	done
	assert_equal "$(readlink "/proc/$(helper_pid supervisor)/cwd")" /
}

@test "both processes end with init, before delete" {
	local step
	for step in create_container start_container; do
		$step
		runtime kill "$ID" KILL
		await has_ended "$(helper_pid supervisor)"
		await has_ended "$(helper_pid gateway)"
		runtime delete "$ID"
		assert_nothing_left
		assert_equal "$(find "$STATE" -name '.net-*')" ''
	done
}

@test "delete ends both processes even when they are stopped" {
	start_container
	kill -STOP "$(helper_pid supervisor)" "$(helper_pid gateway)"
	runtime delete --force "$ID"
	has_no_leftovers
}

@test "a create that is killed half-way leaves neither process" {
	# shellcheck disable=SC2016
	config '.hooks.createRuntime = [{path: "/bin/sh", args: ["sh", "-c", "kill -KILL $PPID"]}]'
	try_create
	assert_failure
	runtime delete --force "$ID"
	assert_nothing_left
	assert_equal "$(find "$STATE" -name '.net-*')" ''
}

@test "the task ends with its gateway, and the reason is told" {
	start_container
	kill -KILL "$(helper_pid gateway)"
	await has_status stopped
	assert_equal "$(state_of .reason)" 'its gateway ended with status 137'
	runtime delete "$ID"
	assert_nothing_left
}

@test "without its supervisor a sandbox has no gateway and refuses exec" {
	start_container --host-egress
	kill -KILL "$(helper_pid supervisor)"
	await has_ended "$(helper_pid gateway)"
	exec_sh 'echo ran'
	assert_status 255
	assert_contains 'supervisor'
}

@test "a missing helper program fails create" {
	not_on_gvisor 'copies only these helpers'
	install -D "$RUNTIME" "$BUNDLE/bin/agent-runc"
	install -D "${RUNTIME%/*}/agent-runc-supervisor" "$BUNDLE/libexec/agent-runc/agent-runc-supervisor"
	[ ! -e /usr/local/libexec/agent-runc ] || skip 'agent-runc is installed'
	RUNTIME=$BUNDLE/bin/agent-runc assert_refused agent-runc-gateway 'install agent-runc again'
	cp "${RUNTIME%/*}/agent-runc-gateway" "$BUNDLE/libexec/agent-runc"
	RUNTIME=$BUNDLE/bin/agent-runc run_sh 'wget -qO- http://allowed.test'
	assert_output 'hello from allowed.test'
}

@test "a lost or damaged policy fails start and exec" {
	create_container
	rm "$STATE/$ID/policy.json"
	try runtime start "$ID"
	assert_error 'policy' 'missing or damaged'
	runtime delete --force "$ID"
	start_container
	truncate -s 5 "$STATE/$ID/policy.json"
	exec_sh true
	assert_status 255
	assert_contains 'missing or damaged'
}

@test "on the host's network, a listed port opens on loopback alone" {
	serve_hello 8000
	start_container --host-egress
	await runtime exec "$ID" wget -qO- http://localhost:8000
	not fetch 127.0.0.1:8000
	runtime delete --force "$ID"
	annotate ingress.ports 8000
	start_container --host-egress
	await fetch 127.0.0.1:8000
	assert_equal "$(fetch '[::1]:8000')" hello
	not fetch "$HOST_IP:8000"
}

@test "on an engine's network, a listed port opens on every address" {
	serve_hello 80
	annotate ingress.ports '80, 9000-9040'
	create_container --host-egress
	wire_up "$(state_of .pid)"
	runtime start "$ID"
	await fetch "$WIRED_IP:80"
	not fetch 127.0.0.1:80
	runtime exec "$ID" httpd -p 9040 -h /tmp
	runtime exec "$ID" httpd -p 9041 -h /tmp
	await runtime exec "$ID" wget -qO- http://localhost:9041
	await fetch "$WIRED_IP:9040"
	not fetch "$WIRED_IP:9041"
}

@test "a low port needs a capability that counts in the outer network" {
	annotate ingress.ports 80
	set_network
	run_sh true
	assert_success
	config '.process.user.uid = 1000'
	assert_refused ingress.ports 'port 80' CAP_NET_BIND_SERVICE
	config '.process.user.uid = 0'
	user_namespace
	assert_refused ingress.ports 'port 80' CAP_NET_BIND_SERVICE
}

@test "the config's own sysctl can open low ports" {
	annotate ingress.ports 80
	config 'del(.process.capabilities)'
	assert_refused CAP_NET_BIND_SERVICE
	config '.linux.sysctl["net.ipv4.ip_unprivileged_port_start"] = "0"'
	start_container
}

@test "a port that is taken fails create" {
	annotate ingress.ports 8000
	set_network
	create_container
	ID=second try_create
	assert_error 'port 8000' 'address already in use'
}

@test "the container's hostname and addresses are its own, on every port" {
	serve_hello 8080
	echo "$DENIED_IP box" >"$BUNDLE/hosts"
	bind_mount "$BUNDLE/hosts" /etc/hosts
	create_container
	wire_up "$(state_of .pid)"
	runtime start "$ID"
	await runtime exec "$ID" wget -qO- http://localhost:8080
	exec_sh "wget -qO- http://box:8080 http://$WIRED_IP:8080"
	assert_output hello hello
	assert_nothing_arrived
}

@test "an address that the hostname shares with an allowed name stays that name's" {
	printf '%s box\n%s allowed.test\n' "$OTHER_IP" "$OTHER_IP" >"$BUNDLE/hosts"
	bind_mount "$BUNDLE/hosts" /etc/hosts
	run_sh 'wget -qO- http://allowed.test'
	assert_output 'hello from allowed.test'
}

@test "a container that joins shares localhost, the policy and the gateway" {
	serve_hello 8000
	start_container --host-egress
	member_bundle
	start_container
	await runtime exec "$ID" wget -qO- http://localhost:8000
	exec_sh "wget -qO- http://denied.test || wget -qO- http://$DENIED_IP"
	assert_failure
	assert_nothing_arrived
	exec_sh 'wget -qO- http://allowed.test'
	assert_output 'hello from allowed.test'
	cmp "$STATE"/{"$ID","$LEADER"}/policy.json
	assert_equal "$(pgrep -cf '^[^ ]*/agent-runc-gateway')" 1
	rm "$STATE/$ID/policy.json"
	exec_sh true
	assert_contains 'missing or damaged'
}

@test "a container that joins may repeat the policy, but not change it" {
	annotate egress.allow 'allowed.test, other.test'
	start_container --host-egress
	member_bundle
	annotate egress.allow 'allowed.test other.test denied.test'
	try_create
	assert_error io.agent-runc.egress.allow "$LEADER"
	annotate egress.allow 'Other.test; allowed.test'
	run_sh 'wget -qO- http://other.test'
	assert_output 'hello from other.test'
}

@test "a container that joins ends with the sandbox" {
	start_container
	member_bundle
	start_container
	runtime kill "$LEADER" KILL
	await has_status stopped
	assert_equal "$(state_of .reason)" 'the sandbox whose network it joined has ended'
	runtime delete "$ID"
	runtime delete "$LEADER"
	assert_nothing_left
}

@test "a namespace that reuses a stopped sandbox's inode is not that sandbox's" {
	start_container
	ip netns add reused
	cp -P "$STATE"/.net-* "$STATE/.net-$(stat -c %i /run/netns/reused)"
	busybox_bundle plain
	set_network /run/netns/reused
	start_container
	[ ! -e "$STATE/$ID/policy.json" ]
}

@test "an ordinary user gets the same sandbox" {
	local user=(setpriv --reuid 4242 --regid 4242 --clear-groups)
	annotate ingress.ports 8000
	serve_hello 8000
	config '.linux.namespaces += [{type: "user"}] |
		(.linux.uidMappings, .linux.gidMappings) = [{containerID: 0, hostID: 4242, size: 1}]'
	# The build tree may lie where only root can go.
	install -D -t "$BUNDLE/bin" "$RUNTIME" "${RUNTIME%/*}"/agent-runc-{gateway,gvisor,supervisor}
	printf '#!/bin/sh\nexec %s "$@"\n' "${user[*]} $BUNDLE/bin/${RUNTIME##*/}" >"$BUNDLE/as-user"
	chmod +x "$BUNDLE/as-user"
	mkdir "$STATE"
	chown -hR 4242:4242 "$BUNDLE" "$STATE"
	local RUNTIME=$BUNDLE/as-user
	start_container --host-egress
	await fetch 127.0.0.1:8000
	exec_sh "wget -qO- http://denied.test || wget -qO- http://$DENIED_IP"
	assert_failure
	assert_nothing_arrived
	exec_sh 'wget -qO- http://allowed.test'
	assert_output 'hello from allowed.test'
	runtime delete --force "$ID"
	create_container
	wire_up "$(state_of .pid)"
	runtime start "$ID"
	await fetch "$WIRED_IP:8000"
	exec_sh 'wget -qO- http://allowed.test'
	assert_served "connect $ALLOWED_IP:80 from $WIRED_IP"
}

# join_with_hosts ID ADDRESS: a member of the sandbox $PAUSE, whose hosts file gives ADDRESS to alias.test.
join_with_hosts() {
	ID=$PAUSE member_bundle
	ID=$1
	echo "$2 alias.test" >"$BUNDLE/hosts"
	bind_mount "$BUNDLE/hosts" /etc/hosts
	start_container
}

@test "a pause container's gateway takes the hosts file of the first container that joins, and no later one" {
	config ".annotations[\"io.kubernetes.cri.sandbox-id\"] = \"$ID\""
	annotate egress.allow alias.test
	start_container --host-egress
	PAUSE=$ID
	join_with_hosts first "$OTHER_IP"
	exec_sh 'wget -qO- http://alias.test'
	assert_output 'hello from alias.test'
	assert_served "http $OTHER_IP:80 alias.test"
	join_with_hosts second "$DENIED_IP"
	internet_forget
	exec_sh 'wget -qO- http://alias.test'
	assert_failure
	assert_nothing_arrived
}
