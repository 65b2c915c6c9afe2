#!/usr/bin/env bats
# The Helm chart, on a cluster whose node knows nothing of agent-runc. The tests are one story, and run in order.
# shellcheck disable=SC2016 # the dollars are jq's, or another shell's
# variants: containerd1 containerd2
# seconds: 120
load ../lib/all
load ../lib/containerd
load ../lib/kubernetes
load ../lib/log

CHART=$TOP/contrib/helm/agent-runc
SETTINGS=/etc/containerd/config.toml HOST_FILE=/etc/agent-runc/policy.json
ON_NODE=/opt/agent-runc/current/bin/agent-runc
EARLIER_HOST_FILE='{"defaults": {"egress.allow": "other.test"}}'

helm() { timeout -k 2 120 "$ENGINES/helm/bin/helm" --namespace sandboxes "$@" 3>&- 4>&-; }
deploy() { helm upgrade --install agent-runc "$CHART" --create-namespace -f "$ENGINE/values.yaml" "$@" >/dev/null; }
await_rollout() { kubectl -n sandboxes rollout status --timeout=60s daemonset/agent-runc >/dev/null || fail "$(installer_log)"; }
installer_log() { kubectl -n sandboxes logs -l app.kubernetes.io/component=installer --tail=-1; }
installer_said() { [[ $(installer_log) == *"$1"* ]] || fail "the installer said: $(installer_log)"; }
await_installer() { PATIENCE=60 await installer_said "$1"; }
installer_pod() { kubectl -n sandboxes get pods -l app.kubernetes.io/component=installer -o jsonpath='{.items[0].metadata.name}'; }
labels() { kubectl get node isolated -o json | jq -r '[.metadata.labels | keys[] | select(test("agent-runc"))] | join(" ")'; }
has_labels() { assert_equal "$(labels)" "$*"; }
has_no_objects() {
	output=$(kubectl get -A -o name "$(echo all secrets serviceaccounts {,cluster}role{s,bindings} runtimeclasses \
		validatingadmissionpolic{ies,ybindings} | tr ' ' ,)") && assert_lacks agent-runc
}
restarts() { grep -c . "$ENGINE/restarts" || :; }

# All that the isolation has written where the installer could, with each file's contents.
node_files() {
	(cd /run/isolate && find {etc,opt,usr/local,var/lib}/upper -mindepth 1 \
		\( -path 'var/lib/upper/*' ! -path '*agent-runc*' -prune \) -o -printf "%p %y %m %l ${1:-}\n" \
		-type f -exec sha256sum {} + | sort)
}
assert_node_is() { diff "$1" <(node_files "${2:-}") >&2 || fail "the node's files differ"; }

# In place of systemd: containerd runs outside the installer's Pod, and is started again when it ends. While the file
# "sabotage" exists, it does not start with the handler. Each restart notes the handler's cgroup driver.
containerd_as_service() {
	install -D -m 640 "$ENGINE/containerd.toml" $SETTINGS
	touch "$ENGINE/restarts"
	cat >"$ENGINE/service" <<-EOT
		#!/bin/bash
		while sleep 0.1; do
			[ -e $ENGINE/sabotage ] && grep -q agent-runc $SETTINGS && continue
			containerd &
			echo \$! >$ENGINE/containerd.pid
			wait
			rm $ENGINE/containerd.pid
		done
	EOT
	cat >"$ENGINE/restart" <<-EOT
		#!/bin/bash
		grep SystemdCgroup $SETTINGS >>$ENGINE/restarts || echo none >>$ENGINE/restarts
		pid=\$(cat $ENGINE/containerd.pid 2>/dev/null) || exit 0
		kill \$pid
		while [ -d /proc/\$pid ]; do sleep 0.05; done
	EOT
	chmod +x "$ENGINE"/{service,restart}
	daemon "$ENGINE/service"
}

# The next release is this one with another file.
import_images() {
	local release
	release=$("$TOP/contrib/release" "$ENGINE/release")
	mkdir "$ENGINE/next"
	tar -xzf "$release" -C "$ENGINE/next"
	(cd "$ENGINE"/next/* && touch next)
	tar -C "$ENGINE/next" -cI 'gzip -1' -f "$ENGINE/${release##*/}" "$(ls "$ENGINE/next")"
	ctr images import "$("$TOP/contrib/helm/image" "$release" "$ENGINE/image")"
	ctr images import "$("$TOP/contrib/helm/image" --name localhost/agent-runc:next "$ENGINE/${release##*/}" "$ENGINE/next")"
}

setup_file() {
	require "$ENGINES/helm/bin/helm" "$ENGINES/prometheus/usr/bin/promtool" runc
	internet_start
	throwaway_layer /usr/local
	kubernetes_start containerd_as_service
	kubernetes_api_service
	import_images
	cat >"$ENGINE/values.yaml" <<-EOT
		path: $PATH
		containerd: {restart: 'test "\$\$" -gt 0 && $ENGINE/restart', timeoutSeconds: 30}
		hostFile: {audit: {forward: syslog}}
	EOT
	host_file "$EARLIER_HOST_FILE"
	node_files >"$ENGINE/before"
}

setup() { internet_forget; }
teardown() { rm -f "$ENGINE/sabotage"; }

assert_reachable() { pod_sh "$1" "wget -qO- http://$2" && assert_output "hello from $2"; }

assert_unreachable() {
	internet_forget
	pod_sh "$1" "wget -qO- http://$2"
	assert_contains 'bad address'
	assert_nothing_arrived
}

# install_again CGROUP: what the installer's Pod does at its start, in that cgroup and with no wait for the kubelet.
install_again() (
	local pid settings top=/sys/fs/cgroup/pids
	[ -d $top ] || top=/sys/fs/cgroup
	mkdir -p "$top/$1"
	pid=$(pgrep -of '^bash /proc/.*/installer/keep')
	mapfile -d '' settings <"/proc/$pid/environ"
	echo $BASHPID >"$top/$1/cgroup.procs"
	exec env -i "${settings[@]}" bash -c 'bash "$POD/installer/node" install' 3>&- 4>&-
)

# refused TEXT JQ: the API server turns that Pod away, and stores nothing.
refused() {
	try pod_create refused "$2"
	assert_failure
	assert_contains "ValidatingAdmissionPolicy 'agent-runc'" "$1"
	assert_equal "$(kubectl get pod refused --ignore-not-found)" ''
}

# admitted JQ: no scheduler takes the Pod.
admitted() { pod_create "admitted-$RANDOM" "$1"' | .spec.schedulerName = "none"' >/dev/null; }

@test "the chart has the keys and the version of the runtime" {
	assert_equal "$(sed -n 's/^  - //p' "$CHART/keys.yaml")" \
		"$(sed -nE 's/^\t\{ "([^"]+)".*/\1/p' "$TOP/spec/policy/keys.c")"
	output=$(helm show chart "$CHART" | sed -nE 's/^(appV|v)ersion: //p' | uniq)
	assert_equal "$(basename "$ENGINE"/image/*)" "agent-runc-$output-image-$(dpkg --print-architecture).tar"
}

@test "a misspelt value is refused" {
	local value
	helm lint --strict "$CHART" --set nodeSelector.pool=agents,containerd.timeoutSeconds=5,overhead.cpu=0
	for value in hostfile.sandbox=always containerd.restrat=x image.tga=x overhead.memory=16MB cgroupDriver=sytemd \
		directory=opt directory=/opt/.. 'tolerations[0].efect=NoSchedule'; do
		try helm template "$CHART" --set "$value"
		assert_failure
		assert_contains "values don't meet the specifications"
	done
}

@test "the image is the same each time, and needs a static busybox" {
	cmp "$ENGINE"/image/*.tar "$("$TOP/contrib/helm/image" "$ENGINE"/release/*.tar.gz "$BATS_TEST_TMPDIR")"
	try "$TOP/contrib/helm/image" --busybox /bin/bash "$ENGINE"/release/*.tar.gz "$BATS_TEST_TMPDIR"
	assert_error 'not a static program'
}

@test "a host file that the runtime refuses does not reach the node" {
	deploy --set hostFile.sandbx=always
	await_installer 'as they were'
	installer_said 'the value hostFile: line 5: sandbx: no such key; did you mean "sandbox"?'
	has_labels agent-runc/managed
	assert_node_is "$ENGINE/before"
	assert_equal "$(restarts)" 0
	await eval 'kubectl -n sandboxes describe pod | grep "Readiness probe failed: .*sandbx"'
}

@test "a containerd that does not come back gets its old config" {
	touch "$ENGINE/sabotage"
	deploy --set containerd.timeoutSeconds=6
	await_installer 'to try again'
	try installer_log
	assert_contains 'containerd did not come back within 6s of "test "$$"'
	assert_lacks 'old config too'
	assert_equal "$(<"$ENGINE/restarts")" $'SystemdCgroup = false\nnone'
	has_labels agent-runc/managed
	assert_node_is "$ENGINE/before"
}

@test "a handler that cannot start a sandbox is taken out, and the node is not labelled" {
	deploy --set cgroupDriver=systemd # which this node lacks
	await_installer 'containerd cannot start a sandbox'
	await_installer 'to try again'
	assert_equal "$(tail -n 2 "$ENGINE/restarts")" $'SystemdCgroup = true\nnone'
	has_labels agent-runc/managed
	assert_node_is "$ENGINE/before"
}

@test "installing labels the node, and a Pod that waited for it starts with its overhead" {
	pod_create lasting 'policy({"egress.allow": "allowed.test"})'
	await pod_has_event lasting "didn't match Pod's node affinity/selector"
	deploy
	await_rollout
	has_labels agent-runc/managed agent-runc/ready
	assert_equal "$(stat -c %a $HOST_FILE $SETTINGS | xargs) $(jq -c . $HOST_FILE)" '600 640 {"audit":{"forward":"syslog"}}'
	await_ready lasting
	pod_has lasting '.spec.overhead | .memory + " " + .cpu' '16Mi 50m'
	assert_unreachable lasting denied.test
	assert_reachable lasting allowed.test
}

@test "a sandboxed Job's refusal is in the forwarded log and in the metrics, under its Pod's name" {
	local pod
	log_start /dev/log
	kubectl create -f "$TOP/contrib/kubernetes/job.yaml"
	kubectl wait --for=condition=Complete --timeout=60s job/agent-task
	pod=$(kubectl get pods -l job-name=agent-task -o jsonpath='{.items[0].metadata.name}')
	try kubectl logs "$pod"
	assert_contains 'www.example.com is not allowed' 'hello from example.com'
	assert_not_resolved www.example.com
	await grep -q '"pod":"'"$pod"'".*"verdict":"deny".*www.example.com' "$LOG"
	try $ON_NODE metrics
	"$ENGINES/prometheus/usr/bin/promtool" check metrics <<<"$output"
	assert_matches "agent_runc_events_total[^ ]*pod=\"$pod\",event=\"dns\",verdict=\"deny\"} [1-9]"
}

@test "admission refuses our annotations without our RuntimeClass, in kube-system too" {
	local plain='del(.spec.runtimeClassName)' annotated='policy({"egress.allow": "allowed.test"})'
	refused 'set runtimeClassName: agent-runc' "$annotated | $plain"
	refused 'set runtimeClassName: agent-runc' "$annotated | $plain"' | .metadata.namespace = "kube-system"'
	kubectl create -f - <<<'{"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "other"}, "handler": "runc"}'
	refused 'set runtimeClassName: agent-runc' "$annotated"' | .spec.runtimeClassName = "other"'
	admitted "$annotated"
	admitted "$plain"
}

@test "admission refuses hostAliases and dnsConfig, only in a sandbox" {
	local aliases='.spec.hostAliases = [{ip: "192.0.2.20", hostnames: ["allowed.test"]}]'
	local resolver='.spec.dnsConfig.nameservers = ["192.0.2.20"]'
	refused 'hostAliases could' "$aliases"
	refused 'dnsConfig could' "$resolver"
	admitted "$aliases | $resolver | del(.spec.runtimeClassName)"
}

@test "admission takes each key, and refuses the same misspellings as the runtime" {
	local key
	admitted "$(sed -n 's/^  - //p' "$CHART/keys.yaml" | jq -Rnr '"policy(\([{(inputs): ""}] | add))"')"
	busybox_bundle
	for key in io.agent-runc.egress.alow io.agent-runc.Egress.allow agent-runc.io/egress.allow io.agent_runc.x \
		io.agentRunc.x example.com/agent-runcs io.agnet-runc.egress.allow io.agent-run.limits.time io.gent-rnc.secrets \
		agents-runtc/keys io.agant-rune.egress.max-upload; do
		config '.annotations = {"'$key'": "x"}'
		try runtime policy check --bundle "$BUNDLE"
		assert_error 'no such key'
		refused "annotation $key: no such key" '.metadata.annotations["'$key'"] = "x"'
	done
	config '.annotations = ([{("agent.runcount", "example.com/secrets", "io.agnet-rnc.egress.allow", "io.agnet-runc.other",
		"io.agent.profile"): "x"}] | add)'
	runtime policy check --bundle "$BUNDLE"
	admitted ".metadata.annotations = $(jq .annotations "$CONFIG") | del(.spec.runtimeClassName)"
	admitted '.metadata.annotations = ([range(1000) | {"example.com/\(.)-secrets": ""}] | add)'
}

@test "admission judges what an update changes" {
	local patch='{"metadata": {"annotations": {"io.agent-runc.egress.allow": ""}}}'
	pod_create plain 'del(.spec.runtimeClassName) | .spec.schedulerName = "none"'
	try kubectl patch pod plain -p "$patch"
	assert_contains 'set runtimeClassName: agent-runc'
	try kubectl patch pod plain --subresource status -p "$patch"
	assert_contains 'set runtimeClassName: agent-runc'
	try kubectl annotate pod lasting io.agent-runc.egress.alow=x
	assert_contains 'no such key'
	pod_has plain .metadata.annotations null
	pod_has lasting '.metadata.annotations | length' 1
	kubectl annotate pod plain lasting note=x
}

@test "the installer's account can change its own labels on its own node, and nothing else" {
	local token change
	kubectl create -f - <<<'{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "another", "labels": {"a": "b"}}}'
	token=$(kubectl -n sandboxes create token agent-runc --bound-object-kind Pod --bound-object-name "$(installer_pod)")
	patch_node() {
		try curl -sS --cacert "$ENGINE/cert.pem" -H "Authorization: Bearer $token" -X PATCH -d "$2" \
			-H 'Content-Type: application/merge-patch+json' "https://$HOST_IP:6443/api/v1/nodes/$1"
	}
	patch_node another '{"metadata": {"labels": {"agent-runc/ready": "true"}}}'
	assert_contains 'only the node that its Pod runs on'
	assert_equal "$(kubectl get node another -o jsonpath='{.metadata.labels}')" '{"a":"b"}'
	kubectl delete node another
	for change in '"metadata": {"labels": {"stray": "x"}}' '"metadata": {"labels": {"kubernetes.io/arch": null}}' \
		'"metadata": {"annotations": {"stray": "x"}}' '"spec": {"taints": [{"key": "stray", "effect": "NoSchedule"}]}'; do
		patch_node isolated "{$change}"
		assert_contains 'only the labels'
	done
	try kubectl get node isolated -o json
	assert_lacks stray
	patch_node isolated '{"metadata": {"labels": {"agent-runc/managed": "again"}}}'
	assert_contains '"agent-runc/managed": "again"'
	try kubectl --token "$token" -n sandboxes get secrets,pods,jobs
	assert_equal "$(grep -c Forbidden <<<"$output")" 3
}

@test "installing twice changes nothing, and neither does a new Pod on a cordoned node" {
	local pod count
	pod=$(installer_pod) count=$(restarts)
	node_files '%i' >"$BATS_TEST_TMPDIR/installed"
	deploy
	await_rollout
	assert_equal "$(installer_pod)" "$pod"
	"$ENGINES/bin/kubectl" get node isolated --watch -o jsonpath='{.metadata.labels.agent-runc/ready}{"\n"}' \
		>"$BATS_TEST_TMPDIR/seen" 3>&- &
	kubectl cordon isolated
	kubectl -n sandboxes delete pod "$pod"
	await_installer 'installed '
	kubectl uncordon isolated
	kill $!
	assert_equal "$(sort -u "$BATS_TEST_TMPDIR/seen")" true
	assert_node_is "$BATS_TEST_TMPDIR/installed" '%i'
	assert_equal "$(restarts)" "$count"
}

@test "a containerd that has not read its config yet is restarted" {
	cp $SETTINGS "$BATS_TEST_TMPDIR/registered"
	"$TOP/contrib/containerd/register" --remove
	"$ENGINE/restart"
	await ctr version
	cp "$BATS_TEST_TMPDIR/registered" $SETTINGS
	try install_again other/kubepods/pod
	assert_success
	assert_contains 'restarting containerd' 'with the cgroup driver cgroupfs'
}

@test "a Pod in one of systemd's slices takes the kubelet's driver for systemd" {
	try install_again kubepods.slice/pod
	assert_status 2 # this node has no systemd
	assert_equal "$(tail -n 2 "$ENGINE/restarts" | xargs)" 'SystemdCgroup = true SystemdCgroup = false'
}

@test "an upgrade that fails leaves the node serving as it was" {
	deploy --set image.tag=next,directory=/opt/elsewhere
	await_installer 'to change them, uninstall first'
	deploy --set image.tag=next,hostFile.ceiling.isolation=gvsor
	await_installer 'the value hostFile'
	has_labels agent-runc/managed agent-runc/ready
	assert_equal "$(jq -c . $HOST_FILE)" '{"audit":{"forward":"syslog"}}'
	[ ! -e /opt/agent-runc/current/next ]
}

@test "a Pod runs on through an upgrade, also where the node is no longer selected" {
	local count
	count=$(restarts)
	echo '{"defaults": {"egress.allow": "denied.test"}}' >"$BATS_TEST_TMPDIR/policy.json"
	deploy --set image.tag=next,nodeSelector.pool=none --set-file hostFile="$BATS_TEST_TMPDIR/policy.json"
	await_rollout
	[ -e /opt/agent-runc/current/next ]
	cmp "$BATS_TEST_TMPDIR/policy.json" $HOST_FILE
	assert_equal "$(restarts)" "$count"
	pod_create later
	assert_unreachable lasting denied.test
	assert_reachable lasting allowed.test
	pod_has lasting '.status.containerStatuses[0].restartCount' 0
	await_ready later
	assert_reachable later denied.test
	kubectl delete pod later
}

@test "an upgrade without hostFile gives the node its own host file back, and keeps only the releases in use" {
	local in_use=(/opt/agent-runc/releases/*)
	mkdir /opt/agent-runc/releases/stale
	sed -i /^hostFile/d "$ENGINE/values.yaml"
	deploy --set image.tag=next
	await_rollout
	assert_equal "${#in_use[@]} $(echo /opt/agent-runc/releases/*)" "2 ${in_use[*]}"
	assert_equal "$(stat -c %a $HOST_FILE) $(<$HOST_FILE)" "644 $EARLIER_HOST_FILE"
	deploy --set hostFile.sandbox=always
	await_rollout
	assert_equal "$(jq -r .sandbox $HOST_FILE)" always
}

@test "uninstalling unlabels the node, waits for its sandboxed Pods, and restores it" {
	local uninstall
	helm uninstall agent-runc &
	uninstall=$!
	await_installer "once this node's sandboxed Pods have ended"
	has_labels agent-runc/managed
	assert_unreachable lasting denied.test
	assert_reachable lasting allowed.test
	refused 'hostAliases could' '.spec.hostAliases = [{ip: "192.0.2.20", hostnames: ["allowed.test"]}]'
	await eval 'kubectl -n sandboxes logs job/agent-runc-uninstall | grep "waiting for isolated:"'
	kubectl delete pod lasting
	wait $uninstall
	has_labels ''
	assert_node_is "$ENGINE/before"
	assert_equal "$(tail -n 1 "$ENGINE/restarts")" none
	await has_no_objects
	kubectl delete job agent-task --cascade=foreground
}

@test "without hostFile the node's host file is left alone, and uninstalling keeps edits and an earlier handler" {
	"$TOP/contrib/containerd/register" --binary "$RUNTIME"
	pod_create older 'policy({"egress.alow": ""}) | del(.spec.runtimeClassName) | .spec.schedulerName = "none"'
	deploy
	await_rollout
	assert_equal "$(<$HOST_FILE)" "$EARLIER_HOST_FILE"
	grep -F $ON_NODE $SETTINGS
	kubectl label pod older still=editable
	host_file '{}'
	sed -i '1i # an edit' $SETTINGS
	helm uninstall agent-runc
	assert_equal "$(<$HOST_FILE)" '{}'
	output=$(<$SETTINGS)
	assert_contains '# an edit' "BinaryName = \"$RUNTIME\""
	[ ! -e /opt/agent-runc ]
}
