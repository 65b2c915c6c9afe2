# shellcheck disable=SC2016 # the containers' shells expand these
# One cluster serves the whole file. To save time, setup_file creates the Pods and each test awaits its own.
# variants: containerd1 containerd2
# seconds: 100
load ../lib/all
load ../lib/api
load ../lib/containerd
load ../lib/kubernetes
load ../lib/log

SERVE='echo hello >/tmp/index.html; httpd -p 8000 -h /tmp; httpd -p 8001 -h /tmp'
CREDENTIALS='.spec.volumes = [{name: "creds", secret: {secretName: "creds"}}] | app += {
	env: [{name: "API_TOKEN", valueFrom: {secretKeyRef: {name: "creds", key: "token"}}}],
	volumeMounts: [{name: "creds", mountPath: "/creds"}]}'
TOKEN_FILE=/var/run/secrets/kubernetes.io/serviceaccount/token

# Prints the variable and the file, and what the server says to each.
AUTHENTICATE='for token in "$API_TOKEN" "$(cat /keys/token)"; do echo "holding $token"
	/usr/bin/curl -fsS -H "Authorization: Bearer $token" https://api.test/; done'

# create_bearer POD HOST: two containers with curl, and a Secret as a variable and as a file, both bound to HOST.
create_bearer() {
	pod_create "$1" 'policy({"egress.allow": "api.test other.test", "egress.inspect": "api.test",
			secrets: "API_TOKEN@'"$2 /keys/token@$2"'"}) |
		'"$(curl_directories | jq -Rn '[inputs]')"' as $directories |
		.spec.volumes = [{name: "keys", secret: {secretName: "api"}},
			($directories[] | {name: .[1:], hostPath: {path: .}})] |
		.spec.containers = [container("app", "second"; '"$(jq -Rs . <<<"$AUTHENTICATE")"' + "echo over") + {
			env: [{name: "API_TOKEN", valueFrom: {secretKeyRef: {name: "api", key: "token"}}}],
			volumeMounts: [{name: "keys", mountPath: "/keys"},
				($directories[] | {name: .[1:], mountPath: ., readOnly: true})]}]'
}

create_sandboxes() {
	kubectl create -f "$TOP/contrib/kubernetes/pod.yaml" -f "$TOP/contrib/kubernetes/job.yaml"
	pod_create bare
	pod_create team 'policy({"egress.allow": "allowed.test alias.test db.default.svc.cluster.local",
			"ingress.ports": "8000"}) |
		.spec.hostAliases = [{ip: "'"$OTHER_IP"'", hostnames: ["alias.test"]},
			{ip: "'"$DENIED_IP"'", hostnames: ["denied-alias.test"]}] |
		.spec.initContainers = [container("init"; "wget -qO- http://alias.test http://allowed.test; " +
			"wget -qO- http://other.test || echo refused; exit")] |
		.spec.containers += [container("server"; "'"$SERVE"'") +
			{readinessProbe: {tcpSocket: {port: 8000}, periodSeconds: 1}}] | '"$CREDENTIALS"
	pod_create unlisted '.spec.containers = [
		container("app"; "'"$SERVE"'") + {readinessProbe: {httpGet: {port: 8000}, periodSeconds: 1}},
		container("tcp"; ":") + {readinessProbe: {tcpSocket: {port: 8001}, periodSeconds: 1}}]'
	pod_create edited 'policy({"egress.allow": "allowed.test"}) | .spec.containers += [container("second"; ":")]'
	pod_create on-host 'policy({"egress.allow": "allowed.test"}) |
		.spec += {hostNetwork: true, dnsPolicy: "ClusterFirstWithHostNet"}'
	pod_create misspelt '.metadata.annotations["agent-runc.io/egress.allow"] = "allowed.test"'
}

setup_file() {
	internet_start {db,cache}.default.svc.cluster.local="$PRIVATE_IP" api.test="$API_IP"
	api_start
	kubernetes_start
	kubectl create secret generic creds --from-literal=token=fake-token
	create_sandboxes
	# Their own traffic must be over before a test checks that nothing arrives.
	await_ready team
	kubectl wait --for=condition=Complete --timeout=80s job/agent-task || fail "$(kubectl describe pods)"
}

setup() { internet_forget; }
teardown() { rm -rf /etc/agent-runc; }

# assert_unreachable POD HOST...
assert_unreachable() {
	internet_forget
	pod_sh "$1" "for host in ${*:2}; do wget -qO- http://\$host 2>/dev/null; done; echo done"
	assert_output 'done'
	assert_nothing_arrived
}

assert_reachable() { pod_sh "$1" "wget -qO- http://$2" && assert_output "hello from $2"; }
gateways_of() { pod_states "$1" | while read -r state; do jq .pid "$state/gateway.pid" 2>/dev/null || :; done; }

@test "the example Job runs, and reaches only its host" {
	try kubectl logs job/agent-task
	assert_contains 'www.example.com is not allowed' 'hello from example.com'
}

@test "the example Pod passes its HTTP probe and reaches only its host" {
	await_ready agent
	assert_unreachable agent denied.test "$DENIED_IP"
	assert_reachable agent example.com
	assert_served "from $(pod_field agent .status.podIP)"
}

@test "a Pod with no annotations has no network" {
	await_ready bare
	assert_unreachable bare allowed.test "$ALLOWED_IP"
	pod_sh bare "ls /sys/class/net; test ! -e $TOKEN_FILE"
	assert_output lo
}

@test "a Pod has one gateway and one localhost" {
	assert_equal "$(gateways_of team | wc -l)" 1
	pod_sh team 'wget -qO- http://localhost:8001 http://team:8001' -c app
	assert_output hello hello
	pod_sh team 'wget -qO- http://allowed.test' -c server
	assert_output 'hello from allowed.test'
}

@test "an init container is under the policy" {
	try kubectl logs team -c init
	assert_contains 'hello from alias.test' 'hello from allowed.test' refused
	assert_lacks 'hello from other.test'
}

@test "the service account's token and a Secret are gone" {
	pod_sh team "env; cat /proc/1/environ /creds/token; test -e $TOKEN_FILE || echo no account"
	assert_contains 'no account' AGENT_RUNC_SCRUBBED= API_TOKEN
	assert_lacks fake-token
}

@test "curl authenticates with a Secret's placeholders, in each container and in exec" {
	local name first
	kubectl create secret generic api --from-literal=token="$REAL_TOKEN"
	create_bearer unbound other.test
	await_ready unbound
	for name in app second; do await eval "kubectl logs unbound -c $name | grep -qx over"; done
	assert_turned_away

	create_bearer bound api.test
	await_ready bound
	for name in app second; do
		await eval "kubectl logs bound -c $name | grep -qx over"
		first=$(kubectl logs bound -c $name | grep -vx over)
		internet_forget
		pod_sh bound "$AUTHENTICATE" -c $name
		assert_output "$first"
		assert_equal "$(grep -c '^welcome' <<<"$output")" 2
		assert_lacks "$REAL_TOKEN"
		assert_token_arrived
	done
	kubectl delete pod unbound --wait=false
}

# A change to the Pod has the kubelet update its volumes at once.
@test "a Secret is rotated, and the running Pod's next request carries the new value" {
	local name shown pid new=a-rotated-and-longer-$REAL_TOKEN
	local send='/usr/bin/curl -s -o /dev/null -H "Authorization: Bearer $(cat /keys/token)" https://api.test/'
	has_rotated() {
		kubectl annotate --overwrite pod bound "sync=$RANDOM" && pod_sh bound "$send" -c "$1" &&
			server_log | grep -F "[Bearer $new]"
	}
	pod_sh bound 'cat /keys/token'
	shown=$output
	kubectl patch secret api -p '{"stringData": {"token": "'"$new"'"}}'
	for name in app second; do
		internet_forget
		PATIENCE=60 await has_rotated $name
		pod_sh bound 'cat /keys/token' -c $name
		assert_output "$shown"
	done
	pod_has bound '[.status.containerStatuses[].restartCount] | add' 0
	# The new value holds the old, so one search finds both. The engine's own processes have them by right.
	echo "$REAL_TOKEN" >"$BATS_TEST_TMPDIR/needle"
	for name in $(pod_states bound); do
		pid=$(runtime state "${name##*/}" | jq .pid)
		assert_equal "$(python3 "$TOP/tests/lib/find_value.py" "$BATS_TEST_TMPDIR/needle" "$pid" \
			"$(jq .pid "$name/supervisor.pid")")" ''
		assert_equal "$(grep -rlsF -D skip --exclude-dir={proc,sys,usr,lib,lib64} "$REAL_TOKEN" "$name" \
			"/proc/$pid/root/" /var/log/{agent-runc,pods})" ''
	done
	kubectl delete pod bound --wait=false
}

@test "a cluster name resolves through the Pod's resolver and search list" {
	assert_unreachable team cache cache.default.svc.cluster.local "$PRIVATE_IP"
	assert_reachable team db.default.svc.cluster.local
	assert_reachable team db
	assert_reachable team db.default
}

@test "hostAliases count, and what the task adds to the file does not" {
	assert_unreachable team denied-alias.test
	assert_reachable team alias.test
	assert_served "http $OTHER_IP:80 alias.test"
	pod_sh team "echo $DENIED_IP allowed.test >>/etc/hosts"
	assert_success
	assert_unreachable team allowed.test
	pod_sh team 'hosts=$(grep -v allowed.test /etc/hosts); echo "$hosts" >/etc/hosts'
	assert_reachable team allowed.test
}

@test "TCP and HTTP probes pass only on listed ports" {
	pod_has team '.status.containerStatuses[] | select(.name == "server").ready' true
	await pod_has_event unlisted ':8000: connect: connection refused'
	await pod_has_event unlisted ':8001: connect: connection refused'
	await kubectl exec unlisted -- wget -qO- http://localhost:8000 http://localhost:8001
	not curl -fsS -m 5 "http://$(pod_field unlisted .status.podIP):8000"
	pod_has unlisted '[.status.containerStatuses[].ready] | any' false
}

@test "port-forward reaches only listed ports" {
	try fetch_forwarded team 8000
	assert_output hello
	try fetch_forwarded team 8001
	assert_failure
	assert_contains curl:
}

@test "a Pod on the host's network is confined too" {
	await_ready on-host
	assert_unreachable on-host denied.test "$DENIED_IP"
	assert_reachable on-host allowed.test
}

@test "a misspelt annotation keeps the Pod from starting" {
	await pod_has_event misspelt 'did you mean io.agent-runc.egress.allow'
	kubectl delete pod misspelt --wait=false
}

@test "the policy is fixed when the Pod starts" {
	local app='.status.containerStatuses[] | select(.name == "app")'
	await_ready edited
	kubectl annotate --overwrite pod edited 'io.agent-runc.egress.allow=allowed.test denied.test'
	# The kubelet has seen the edit once it acts on a later one.
	ctr images tag "$IMAGE" localhost/other:test
	kubectl set image pod/edited app=localhost/other:test
	PATIENCE=60 await pod_has_event edited 'io.agent-runc.egress.allow differs from the policy'
	pod_sh edited 'wget -qO- http://denied.test' -c second
	assert_contains 'bad address'
	assert_nothing_arrived

	kubectl annotate pod edited io.agent-runc.egress.allow-
	PATIENCE=60 await pod_has edited "$app | .restartCount > 0 and .ready" true
	assert_unreachable edited denied.test
	assert_reachable edited allowed.test
}

@test "deleting a Pod ends its gateway" {
	local gateway
	gateway=$(gateways_of team)
	[ -d "/proc/${gateway:?}" ]
	kubectl delete pod team
	await test ! -d "/proc/$gateway"
}

@test "a plain Pod, where the host file asks for annotations" {
	mkdir /etc/agent-runc
	echo '{"sandbox": "annotated"}' >/etc/agent-runc/policy.json
	pod_create plain '.spec.initContainers = [container("init"; "exit")] |
		app.resources.limits = {memory: "64Mi", cpu: "500m"} | '"$CREDENTIALS"
	await_ready plain
	assert_unreachable bare allowed.test # a sandbox that was running stays one
	rm /etc/agent-runc/policy.json       # and so does a plain Pod

	try kubectl logs plain -c app
	assert_output started
	pod_sh plain "test -s $TOKEN_FILE && echo \$API_TOKEN && cat /creds/token"
	assert_output fake-token fake-token
	pod_sh plain 'exit 5'
	assert_status 5
	pod_sh plain cat -i <<<hi
	assert_output hi
	try with_terminal "$ENGINES/bin/kubectl exec -it plain -c app -- tty"
	assert_contains /dev/pts/
	assert_reachable plain denied.test

	kubectl patch pod plain --subresource resize \
		-p '{"spec": {"containers": [{"name": "app", "resources": {"limits": {"memory": "96Mi"}}}]}}'
	await kubectl exec plain -- grep -qsx $((96 << 20)) /sys/fs/cgroup/{memory.max,memory/memory.limit_in_bytes}
	kubectl delete pod plain
}

@test "the time limit ends a container, and the records tell what it did" {
	local pause app
	pod_create timed 'policy({"egress.allow": "allowed.test", "limits.time": "3s"}) | .spec.restartPolicy = "Never" |
		app = container("app"; "trap \"exit 42\" TERM; wget -qO- http://allowed.test; wget -qO- http://denied.test")'
	PATIENCE=80 await pod_has timed '.status.containerStatuses[0].state.terminated.exitCode' 42
	app=$(pod_field timed '.status.containerStatuses[0].containerID | ltrimstr("containerd://")')
	assert_equal "$(ID=$app audit_entries 'select(.event == "limit") | .reason')" 'it reached its time limit of 3s (limits.time)'
	pause=$(ID=$app audit_entries '.sandbox // empty')
	output=$(ID=$pause audit_entries '[.event, .name // empty, .verdict // empty] | join(":")')
	assert_contains request:allowed.test:allow dns:denied.test:deny
}

@test "what an init container writes under a layer, the others see, and the node's volume does not" {
	pod_create layered 'policy({"ephemeral.paths": "/work"}) | .spec.volumes = [{name: "work", emptyDir: {}}] |
		.spec.initContainers = [container("init"; "echo cloned >/work/file; exit")] |
		.spec.containers += [container("second"; ":")] |
		(.spec.initContainers[], .spec.containers[]).volumeMounts = [{name: "work", mountPath: "/work"}]'
	await_ready layered
	pod_sh layered 'echo edited >>/work/file' -c app
	pod_sh layered 'cat /work/file' -c second
	assert_output cloned edited
	assert_equal "$(ls -A "/var/lib/kubelet/pods/$(pod_field layered .metadata.uid)/volumes/kubernetes.io~empty-dir/work")" ''
	try "$RUNTIME" diff default/layered/second
	assert_contains 'A /work/file'
	kubectl delete pod layered
	await not grep pod-layers /proc/self/mountinfo
}

@test "a projected volume is removed, whatever it holds, unless scrub.keep names it" {
	pod_create projected 'policy({"scrub.keep": "/kept"}) |
		.spec.volumes = [{name: "facts", projected: {sources: [{configMap: {name: "kube-root-ca.crt"}},
			{downwardAPI: {items: [{path: "name", fieldRef: {fieldPath: "metadata.name"}}]}}]}}] |
		app.volumeMounts = [{name: "facts", mountPath: ("/kept", "/other")}]'
	await_ready projected
	pod_sh projected 'ls /kept; test -e /other/name || echo "$AGENT_RUNC_SCRUBBED"'
	assert_contains ca.crt name /other
}

@test "on gVisor a Pod has its policy, its shared localhost, probes and exec, also as a restricted user" {
	require "$ENGINES/gvisor/usr/bin/runsc"
	host_file '{"gvisor": {"runsc": "'"$ENGINES"'/gvisor/usr/bin/runsc"}}'
	pod_create guest 'policy({isolation: "gvisor", "egress.allow": "allowed.test", "ingress.ports": "8000"}) |
		.spec.containers += [container("server"; "'"$SERVE"'") + {
			readinessProbe: {httpGet: {port: 8000}, periodSeconds: 1},
			securityContext: {runAsUser: 1000, allowPrivilegeEscalation: false, capabilities: {drop: ["ALL"]},
				seccompProfile: {type: "RuntimeDefault"}}}] | '"$CREDENTIALS"
	await_ready guest
	pod_sh guest 'dmesg | grep -c "Starting gVisor"; wget -qO- http://localhost:8001; echo "token=$API_TOKEN"'
	assert_output 1 hello token=
	pod_sh guest 'id -u; stat -c %u /tmp/index.html; echo words >/dev/termination-log' -c server
	assert_output 1000 1000
	assert_reachable guest allowed.test
	assert_unreachable guest denied.test "$DENIED_IP"
	kubectl delete pod guest --timeout=25s
}

@test "a Pod's gateway counts against its pause container, with an ordinary share of the CPU" {
	local cgroup
	[ -d /sys/fs/cgroup/cpu ] || skip "reads cgroup v1's files"
	pod_create charged
	await_ready charged
	cgroup=$(sed -n 's/^[0-9]*:\(cpu\|cpu,cpuacct\)://p' "/proc/$(gateways_of charged)/cgroup")
	[[ $cgroup == */pod$(pod_field charged .metadata.uid)/* ]]
	assert_equal "$(<"/sys/fs/cgroup/cpu$cgroup/cpu.shares")" 1024
}

@test "a Job that reaches its time limit fails and says why, and its Pod's name finds its refusal" {
	local pod
	host_file '{"audit": {"forward": "syslog"},
		"namespaces": {"default": {"defaults": {"limits.grace": 0, "egress.allow": "allowed.test"}}}}'
	log_start /dev/log
	jq -n --arg image "$IMAGE" '{apiVersion: "batch/v1", kind: "Job", metadata: {name: "late"}, spec: {backoffLimit: 0,
		template: {metadata: {annotations: {"io.agent-runc.limits.time": "3s"}},
			spec: {runtimeClassName: "agent-runc", restartPolicy: "Never", containers: [{name: "work", $image, command: ["sh", "-c",
				"trap \"exit 0\" TERM; wget -qO- http://allowed.test http://denied.test; sleep 600 & wait"]}]}}}}' | kubectl create -f -
	kubectl wait --for=condition=Failed --timeout=80s job/late
	pod=$(kubectl get pods -l job-name=late -o jsonpath='{.items[0].metadata.name}')
	try kubectl describe pod "$pod"
	assert_matches 'Message: +agent-runc: the container was ended: it reached its time limit of 3s'
	try kubectl logs "$pod"
	assert_contains 'hello from allowed.test' 'time limit of 3s'
	await grep -q '"pod":"'"$pod"'".*"verdict":"deny".*denied.test' "$LOG"
	try "$RUNTIME" metrics
	require "$ENGINES/prometheus/usr/bin/promtool"
	"$ENGINES/prometheus/usr/bin/promtool" check metrics <<<"$output"
	assert_matches "agent_runc_events_total[^ ]*pod=\"$pod\",event=\"dns\",verdict=\"deny\"} [1-9]"
	try "$RUNTIME" audit --format json "default/$pod/work"
	assert_contains '"image":"'"$IMAGE"'"' '"limit":"time"'
	assert_equal "$("$RUNTIME" policy suggest "default/$pod/work" 2>/dev/null)" allowed.test:80
	pod_create renamed
	await_ready renamed
	"$RUNTIME" policy update default/renamed --allow other.test
	assert_reachable renamed other.test
}
