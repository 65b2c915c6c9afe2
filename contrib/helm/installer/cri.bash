# Calls to containerd's CRI, as the kubelet makes them. A node need not have crictl, so curl speaks gRPC.
# Messages are protobuf in hex, with the field numbers of the CRI's runtime.v1.

# field NUMBER HEX: a string or a message, of less than 16 KiB.
field() {
	local size=$((${#2} / 2))
	printf %02x $(($1 << 3 | 2))
	if [ $size -lt 128 ]; then printf %02x $size; else printf %02x%02x $((size & 127 | 128)) $((size >> 7)); fi
	printf %s "$2"
}

text_field() { field "$1" "$(printf %s "$2" | od -An -v -t x1 | tr -d ' \n')"; }

# cri METHOD [HEX]: prints the reply, or the reason for a failure.
cri() {
	local message=${2:-} reply
	reply=$(printf %b "$(printf 00%08x%s $((${#message} / 2)) "$message" | sed 's/../\\x&/g')" |
		curl -q -sS -m "$CONTAINERD_TIMEOUT" --http2-prior-knowledge --unix-socket "$CONTAINERD_SOCKET" -D - \
			-H 'Content-Type: application/grpc' -H 'TE: trailers' --data-binary @- \
			"http://localhost/runtime.v1.RuntimeService/$1" 2>&1 | tr -cd '[:print:]\n') || :
	[[ $reply != *'grpc-status: 0'* ]] || { echo "$reply" && return 0; }
	sed -n 's/^grpc-message: //p; /^curl: /p' <<<"$reply"
	return 1
}

await_containerd() {
	local deadline=$((SECONDS + CONTAINERD_TIMEOUT))
	until cri Version >/dev/null; do
		[ $SECONDS -lt $deadline ] || return 1
		sleep 0.5
	done
}

# try_handler CGROUP-PARENT: starts and removes a sandboxed Pod with no containers, or prints why it cannot.
# It has the node's network, so that it needs no CNI, and annotations that every ceiling admits.
try_handler() {
	local config key reply id
	config=$(field 1 "$(text_field 1 agent-runc-check)$(text_field 2 "check-$RANDOM$RANDOM")$(text_field 3 "$NAMESPACE")")
	for key in egress.allow ingress.ports; do config+=$(field 7 "$(text_field 1 io.agent-runc.$key)"); done
	config+=$(field 8 "$(text_field 1 "$1")$(field 2 "$(field 1 0802)")")
	reply=$(cri RunPodSandbox "$(field 1 "$config")$(text_field 2 agent-runc)") || { echo "$reply" && return 1; }
	id=$(text_field 1 "$(grep -oE '[0-9a-f]{64}' <<<"$reply")")
	# If these fail, the kubelet removes a Pod that it does not know.
	{ cri StopPodSandbox "$id" && cri RemovePodSandbox "$id"; } >/dev/null || :
}
