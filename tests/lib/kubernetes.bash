# shellcheck disable=SC2016,SC2153 # the dollars are jq's; containerd.bash sets $ENGINE
# A real cluster of one node, on containerd.bash. The Pods' resolver is that of the test internet.

ENGINES=${ENGINES:-/var/tmp/agent-runc-engines}
export KUBECONFIG=$ENGINE/kubeconfig
API_SERVICE_IP=10.96.0.1

kubectl() { timeout -k 2 90 "$ENGINES/bin/kubectl" "$@" 3>&- 4>&-; }

# The kubelet insists on some machine-wide values. It is shown private files, and cannot write the real ones.
kubernetes_shield_machine() {
	local directory setting file
	for directory in /proc/sys/{vm,kernel}; do mount --bind -o ro "$directory" "$directory"; done
	for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
		kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
		file=$(mktemp)
		echo "${setting#*=}" >"$file"
		mount --bind "$file" "/proc/sys/${setting%=*}"
	done
	ln -s null /dev/kmsg
	mkdir -p "$ENGINE/kubelet" /var/lib/kubelet
	mount --bind "$ENGINE/kubelet" /var/lib/kubelet
}

kubernetes_credentials() {
	local token
	token=$(openssl rand -hex 16)
	echo "$token,admin,admin,system:masters" >"$ENGINE/tokens.csv"
	openssl ecparam -name prime256v1 -genkey -noout -out "$ENGINE/key.pem"
	openssl req -x509 -key "$ENGINE/key.pem" -out "$ENGINE/cert.pem" -days 2 -subj /CN=cluster \
		-addext "subjectAltName=IP:$HOST_IP,IP:$API_SERVICE_IP"
	cat >"$KUBECONFIG" <<-EOT
		current-context: test
		contexts: [{name: test, context: {cluster: test, user: admin}}]
		clusters: [{name: test, cluster: {server: "https://$HOST_IP:6443", certificate-authority: $ENGINE/cert.pem}}]
		users: [{name: admin, user: {token: "$token"}}]
	EOT
}

kubernetes_api_server() {
	daemon "$ENGINES/bin/etcd" --data-dir "$ENGINE/etcd" --unsafe-no-fsync
	daemon "$ENGINES/bin/kube-apiserver" --etcd-servers http://127.0.0.1:2379 \
		--advertise-address "$HOST_IP" --bind-address "$HOST_IP" --service-cluster-ip-range 10.96.0.0/24 \
		--tls-cert-file "$ENGINE/cert.pem" --tls-private-key-file "$ENGINE/key.pem" \
		--token-auth-file "$ENGINE/tokens.csv" --authorization-mode RBAC \
		--service-account-key-file "$ENGINE/key.pem" --service-account-signing-key-file "$ENGINE/key.pem" \
		--service-account-issuer "https://$HOST_IP:6443" --kubelet-preferred-address-types InternalIP \
		--disable-admission-plugins TaintNodesByCondition --allow-privileged
}

kubernetes_controllers() {
	local common=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
	daemon "$ENGINES/bin/kube-scheduler" "${common[@]}"
	daemon "$ENGINES/bin/kube-controller-manager" "${common[@]}" --root-ca-file "$ENGINE/cert.pem" \
		--controllers daemonset,garbagecollector,job,serviceaccount,root-ca-cert-publisher
}

kubernetes_kubelet() {
	cat >"$ENGINE/kubelet.yaml" <<-EOT
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
		authentication: {anonymous: {enabled: true}, webhook: {enabled: false}} # only the isolation reaches it
		authorization: {mode: AlwaysAllow}
		cgroupDriver: cgroupfs
		oomScoreAdj: 0
		maxOpenFiles: $(ulimit -Hn)
		protectKernelDefaults: true
		failSwapOn: false
		makeIPTablesUtilChains: false
		volumePluginDir: $ENGINE/volume-plugins
		evictionHard: {memory.available: 1Mi}
		imageGCHighThresholdPercent: 100
		featureGates: {KubeletCrashLoopBackOffMax: true}
		crashLoopBackOff: {maxContainerRestartPeriod: 1s}
		clusterDNS: [$RESOLVER_IP]
		clusterDomain: cluster.local
	EOT
	daemon "$ENGINES/bin/kubelet" --config "$ENGINE/kubelet.yaml" --kubeconfig "$KUBECONFIG" --node-ip "$HOST_IP"
}

# await_daemon NAME COMMAND...
await_daemon() { PATIENCE=120 await "${@:2}" || fail "$(tail "$ENGINE/$1.log")"; }

# In place of kube-proxy, for Pods that call the API.
kubernetes_api_service() {
	ip address add $API_SERVICE_IP/32 dev lo
	daemon socat "TCP-LISTEN:443,bind=$API_SERVICE_IP,fork,reuseaddr" "TCP:$HOST_IP:6443"
}

# kubernetes_start [FUNCTION]: once, in setup_file, after internet_start. With a function for containerd_start, the
# cluster has no handler and no RuntimeClass.
# shellcheck disable=SC2120
kubernetes_start() {
	require "$ENGINES"/bin/{etcd,kube-apiserver,kube-controller-manager,kube-scheduler,kubelet,kubectl}
	mkdir -p "$ENGINE"
	echo 'nameserver 127.0.0.1' >/etc/resolv.conf # nothing listens, so only a Pod's own resolver answers
	kubernetes_shield_machine
	kubernetes_credentials
	kubernetes_api_server
	containerd_start "$@"
	await_daemon kube-apiserver kubectl get --raw /readyz
	kubernetes_kubelet
	kubernetes_controllers
	[ $# -gt 0 ] || kubectl create -f "$TOP/contrib/kubernetes/runtimeclass.yaml"
	await_daemon kube-controller-manager kubectl get serviceaccount/default configmap/kube-root-ca.crt
	await_daemon kubelet kubectl wait --for=condition=Ready node/isolated
}

# pod_create NAME [JQ]: a Pod of the RuntimeClass, whose container "app" idles. The filter edits it, and may use
# policy({KEY: VALUE}), container(NAME; SCRIPT), which idles after the script, and app, the path of that container.
pod_create() {
	jq -n --arg name "$1" --arg image "$IMAGE" '
		def policy($keys): .metadata.annotations += ($keys | with_entries(.key |= "io.agent-runc." + .));
		def container($name; $script): {$name, $image,
			command: ["sh", "-c", "trap exit TERM; \($script); sleep 3600 & wait"]};
		def app: .spec.containers[0];
		{apiVersion: "v1", kind: "Pod", metadata: {$name},
		 spec: {runtimeClassName: "agent-runc", containers: [container("app"; "echo started")]}} | '"${2:-.}" |
		kubectl create -f -
}

pod_field() { kubectl get pod "$1" -o json | jq -r "$2"; }
pod_has() { assert_equal "$(pod_field "$1" "$2")" "$3"; }
pod_events() { kubectl get events --field-selector "involvedObject.name=$1" -o jsonpath='{.items[*].message}'; }
pod_has_event() { [[ $(pod_events "$1") == *"$2"* ]] || fail "the events are: $(pod_events "$1")"; }
await_ready() { kubectl wait --for=condition=Ready --timeout=80s "pod/$1" >/dev/null || fail "$(pod_events "$1")"; }

# pod_sh POD SCRIPT [KUBECTL FLAG...]: sets $status and $output.
pod_sh() { try kubectl exec -q "${@:3}" "$1" -- sh -c "$2"; }

# pod_states POD: the state directory of each of its containers, the pause container included.
pod_states() { grep -lF "\"io.kubernetes.cri.sandbox-name\":\"$1\"" "$STATE"/*/state.json | xargs -r dirname; }

# fetch_forwarded POD PORT: one HTTP request through kubectl port-forward.
fetch_forwarded() {
	local log pid status=0
	log=$(mktemp)
	"$ENGINES/bin/kubectl" port-forward --address 127.0.0.1 "$1" ":$2" >"$log" 2>&1 3>&- 4>&- &
	pid=$!
	await grep -q '^Forwarding from' "$log" &&
		curl -fsS -m 10 "http://$(awk '/^Forwarding from/ { print $3 }' "$log")" || status=$?
	kill $pid 2>/dev/null || :
	return $status
}
