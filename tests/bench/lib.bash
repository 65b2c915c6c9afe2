# shellcheck disable=SC2034 # the parts use the variables
# What the parts of the benchmark share.
RUNTIME=$BUILD/agent-runc PATIENCE=600
# shellcheck source=tests/lib/all.bash
. "${BASH_SOURCE[0]%/*}/../lib/all.bash"
# shellcheck source=tests/lib/sandbox.bash
. "$TOP/tests/lib/sandbox.bash"

RACE=("$BUILD/tests/bench/race")
TOKEN=fake-token-for-the-benchmark
WWW=$TMPDIR/www GIB=$((1 << 30))
HTTP_PORT=9080 TLS_PORT=9443

# crun refuses a hybrid host.
[ ! -d /sys/fs/cgroup/unified ] || umount /sys/fs/cgroup/unified

row() { printf '|' && printf ' %s |' "$@" && echo; }
heading() { row "$@" && printf '|' && printf -- '---|%.0s' "$@" && echo; }
calculate() { awk "BEGIN { printf \"%.${2:-2}f\", $1 }"; }
median() { sort -g | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'; }

# race COMMAND...: sets $MEDIAN and $P99, in milliseconds, with an item for each command.
race() {
	local times
	times=$("${RACE[@]}" "$ROUNDS" 20 "$@")
	mapfile -t MEDIAN < <(cut -d' ' -f1 <<<"$times")
	mapfile -t P99 < <(cut -d' ' -f2 <<<"$times")
}

# stock_bundle: what `spec` writes, running busybox's true.
stock_bundle() {
	busybox_bundle job
	rm "$CONFIG"
	"$RUNTIME" spec --bundle "$BUNDLE"
	config '.process.terminal = false'
	set_args true
}

# nginx_start NAME SERVER_BLOCKS [WRAPPER...]: one worker.
nginx_start() {
	cat >"$TMPDIR/$1.conf" <<-EOT
		user root;
		pid $TMPDIR/$1.pid;
		events { worker_connections 4096; }
		http {
			access_log off;
			sendfile on;
			keepalive_requests 100000000;
			client_body_temp_path $TMPDIR/bodies;
			client_max_body_size 0;
			ssl_protocols TLSv1.3;
			ssl_certificate $INTERNET/server.pem;
			ssl_certificate_key $INTERNET/server.key;
			$2
		}
	EOT
	"${@:3}" nginx -e stderr -c "$TMPDIR/$1.conf"
}

# origin_start: nginx in the test internet, with /data of 1 GiB and /small. Over TLS it demands the real token.
# shellcheck disable=SC2016 # the dollars are nginx's
origin_start() {
	local site='root '$WWW'; dav_methods PUT; location = /small { return 200 "hello"; }'
	local guard='if ($http_authorization != "Bearer '$TOKEN'") { return 401; }'
	# A host's usual roots count towards the gateway's work, and internet_start leaves only its own.
	cp /etc/ssl/certs/ca-certificates.crt "$TMPDIR/roots.pem"
	internet_start
	cat "$TMPDIR/roots.pem" >>/etc/ssl/certs/ca-certificates.crt
	in_internet nft flush ruleset
	mkdir "$WWW"
	head -c $GIB /dev/urandom >"$WWW/data"
	nginx_start origin "server { listen $HTTP_PORT; $site }
		server { listen $TLS_PORT ssl http2; $site $guard }
		server { listen $((TLS_PORT + 1)) ssl; $site $guard }" in_internet
}

# client_bundle ID: this machine's programs, with the token, on the caller's network.
client_bundle() {
	host_bundle "$1"
	set_env TOKEN=$TOKEN
	set_network
}

with_secret() {
	annotate egress.allow 'allowed.test:*'
	annotate secrets TOKEN@allowed.test
}
