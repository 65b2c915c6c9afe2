# shellcheck disable=SC2016
# What passes through the gateway. Clients run in a sandbox, or in a plain container for the peers.

REPEATS=9 PROXY_PORT=3128 FRONT_PORT=8443
CIPHER=TLS_AES_128_GCM_SHA256 # the gateway's first choice
AUTHORIZED='-H "Authorization: Bearer $TOKEN"'

# These print a rate. CONTAINER is direct, relayed or inspected.
megabytes() { runtime exec "$1" sh -c "curl -fsS --http1.1 -o /dev/null -w '%{speed_download}' $2" | awk '{ print $1 / 1e6 }'; }
requests() {
	runtime exec "$1" sh -c "wrk -t1 -d${SECONDS_EACH}s $2" |
		awk '/^Requests.sec/ { rate = $2 } /Non-2xx|Socket errors/ { print >"/dev/stderr"; exit 1 } END { print rate }'
}

# interleave COMMAND...: sets $RATE, with the median of each.
interleave() {
	local index
	rm -f "$TMPDIR"/rate-*
	for _ in $(seq $REPEATS); do
		for index in $(seq $#); do eval "${!index}" >>"$TMPDIR/rate-$index"; done
	done
	mapfile -t RATE < <(for index in $(seq $#); do median <"$TMPDIR/rate-$index"; done)
}

# compare WORK PEER UNIT INDEX: ours is the first of $RATE.
compare() {
	row "$1" "$2" "$(calculate "${RATE[0]}" 0) $3" "$(calculate "${RATE[$4]}" 0) $3" \
		"$(calculate "${RATE[0]} / ${RATE[$4]}")"
}

start_peers() {
	printf 'Port %s\nListen 127.0.0.1\nLogLevel Critical\nPidFile "%s"\n' $PROXY_PORT "$TMPDIR/tinyproxy.pid" >"$TMPDIR/tinyproxy.conf"
	tinyproxy -c "$TMPDIR/tinyproxy.conf" 2>/dev/null
	nginx_start front "upstream origin { server $ALLOWED_IP:$((TLS_PORT + 1)); keepalive 64; keepalive_requests 100000000; }
		server {
			listen $FRONT_PORT ssl;
			ssl_prefer_server_ciphers on;
			ssl_conf_command Ciphersuites $CIPHER;
			proxy_ssl_conf_command Ciphersuites $CIPHER;
			location / {
				proxy_pass https://origin;
				proxy_http_version 1.1;
				proxy_ssl_protocols TLSv1.3;
				proxy_max_temp_file_size 0;
				proxy_set_header Connection '';
				proxy_set_header Authorization 'Bearer $TOKEN';
			}
		}"
}

start_clients() {
	client_bundle direct
	start_container
	host_bundle relayed
	annotate egress.allow 'allowed.test:*'
	config '.linux.sysctl["net.ipv4.tcp_max_tw_buckets"] = "0"'
	start_container --host-egress
	client_bundle inspected
	with_secret
	start_container
}

origin_start
# Else thousands of connections a second use up the ports, and the search for a free one is what is measured.
sysctl -q net.ipv4.tcp_max_tw_buckets=0
in_internet sysctl -q net.ipv4.tcp_max_tw_buckets=0
start_peers
start_clients
plain=http://allowed.test:$HTTP_PORT secure=https://allowed.test:$((TLS_PORT + 1)) front=https://127.0.0.1:$FRONT_PORT

heading Work Peer agent-runc Peer Ratio
interleave "megabytes relayed $plain/data" "megabytes direct $plain/data" \
	"megabytes direct '-p -x 127.0.0.1:$PROXY_PORT $plain/data'"
compare 'bulk TCP' direct MB/s 1
compare 'bulk TCP' tinyproxy MB/s 2
interleave "megabytes inspected '$AUTHORIZED $secure/data'" "megabytes direct '-k $front/data'"
compare 'inspected HTTPS, bulk' nginx MB/s 1
interleave "requests inspected '-c16 $AUTHORIZED $secure/small'" "requests direct '-c16 $front/small'"
compare 'inspected HTTPS, 16 kept-alive connections' nginx requests/s 1
one_by_one="-c1 -H \"Connection: close\" $plain/small"
interleave "requests relayed '$one_by_one'" "requests direct '$one_by_one'"
compare 'new connections, one at a time' direct connections/s 1
