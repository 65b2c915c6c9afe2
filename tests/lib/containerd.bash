# shellcheck disable=SC2034,SC2153 # the suites use the variables; tests/run sets ENGINES
# containerd, or as the variant containerd2 that version, with the handler of contrib/containerd, and the runtime under test where that file expects it.

IMAGE=docker.io/library/busybox:1.37 # the name in contrib/kubernetes
ENGINE=$TMPDIR/engine
INSTALLED=/usr/local/bin/agent-runc
STATE=/run/containerd/runc/k8s.io
[ "${VARIANT:-}" != containerd2 ] || PATH=$ENGINES/containerd2/usr/bin:$PATH

ctr() { timeout -k 2 60 ctr -n k8s.io "$@" 3>&- 4>&-; }
ctr_run() { ctr run --runc-binary $INSTALLED "$@"; }

# daemon PROGRAM ARGUMENT...: runs until the isolation ends, and logs to $ENGINE/PROGRAM.log.
daemon() { (exec "$@" </dev/null >"$ENGINE/${1##*/}.log" 2>&1 3>&- 4>&- &); }

# with_terminal COMMAND: on a pseudo-terminal whose input stays open.
with_terminal() {
	[ -p "$ENGINE/idle" ] || mkfifo "$ENGINE/idle"
	timeout 30 script -qec "$1" /dev/null <>"$ENGINE/idle" 3>&- 4>&-
}

# add_link PATH TARGET DIRECTORY: PATH, below DIRECTORY, appears in the isolation alone.
add_link() {
	local layer
	layer=$(mktemp -d)
	chmod 755 "$layer"
	mkdir -p "$layer${1%/*}"
	ln -s "$2" "$layer$1"
	mount -t overlay -o "lowerdir=$layer$3:$3" overlay "$3"
}

# throwaway_layer DIRECTORY: what is written there goes to /run/isolate, as for /etc.
throwaway_layer() {
	mkdir -p "/run/isolate$1"/{upper,work}
	mount -t overlay -o "lowerdir=$1,upperdir=/run/isolate$1/upper,workdir=/run/isolate$1/work" overlay "$1"
}

# ctr --cni knows no other directories than these.
containerd_network() {
	throwaway_layer /opt
	rm -rf /opt/cni
	mkdir /opt/cni
	ln -s /usr/lib/cni /opt/cni/bin
	rm -rf /etc/cni/net.d
	mkdir -p /etc/cni/net.d
	cat >/etc/cni/net.d/10-pods.conflist <<-EOT
		{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "isGateway": true,
		 "ipam": {"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
	EOT
}

containerd_configure() {
	cat >"$ENGINE/containerd.toml" <<-EOT
		version = 2
		root = "$ENGINE/containerd"
		disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "$IMAGE"
		restrict_oom_score_adj = true # for a root that lacks CAP_SYS_RESOURCE
		cni = { bin_dir = "/opt/cni/bin", conf_dir = "/etc/cni/net.d" }
	EOT
}

containerd_with_handler() {
	[ "$RUNTIME" -ef $INSTALLED ] || add_link $INSTALLED "$RUNTIME" ${INSTALLED%/*}
	"$TOP/contrib/containerd/register" "$ENGINE/containerd.toml" >/dev/null
	daemon containerd --config "$ENGINE/containerd.toml"
}

# containerd_start [FUNCTION]: once, in setup_file, after internet_start. The function starts the daemon in another way.
# shellcheck disable=SC2120
containerd_start() {
	require containerd /usr/lib/cni/bridge
	[ "${VARIANT:-}" != containerd2 ] || require "$ENGINES/containerd2/usr/bin/containerd"
	mkdir -p "$ENGINE"
	containerd_network
	containerd_configure
	"${1:-containerd_with_handler}"
	image_archive busybox >"$ENGINE/busybox.tar"
	await test -S /run/containerd/containerd.sock || fail "$(tail "$ENGINE/containerd.log")"
	ctr images import "$ENGINE/busybox.tar" >/dev/null
	ctr images tag localhost/busybox:test $IMAGE >/dev/null
}

containerd_remove_containers() {
	local id
	for id in $(ctr task ls -q); do ctr task delete --force "$id" >/dev/null 2>&1; done
	for id in $(ctr container ls -q); do ctr container delete "$id"; done
}
