# shellcheck disable=SC2016
# What real work takes under `task`, against no sandbox.

PACKAGES=500 PROJECT=$TMPDIR/project
SITE=https://allowed.test:$TLS_PORT
export PATH=$ENGINES/node/bin:$ENGINES/gvisor/usr/bin:$PATH NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt
TASK="$RUNTIME task -q --read $ENGINES/node --allow allowed.test:$TLS_PORT"

# As a forge would serve it: the whole repository is one pack, here of 300 MB in 15,000 files.
publish_repository() {
	local source=$TMPDIR/source
	git init -q -b main "$source"
	head -c 225M /dev/urandom | base64 | split -a 4 -b 20K - "$source/part-"
	git -C "$source" add -A
	git -C "$source" -c gc.auto=0 -c user.name=a -c user.email=a@a.test commit -qm all
	git clone -q --bare --no-local "$source" "$WWW/large.git"
	rm -rf "$source"
}

start_servers() {
	cp /etc/ssl/certs/ca-certificates.crt "$TMPDIR/roots.pem"
	internet_start
	cat "$TMPDIR/roots.pem" >>/etc/ssl/certs/ca-certificates.crt
	in_internet nft flush ruleset
	mkdir "$WWW"
	python3 "$TOP/tests/lib/registry.py" "$WWW" "$SITE" $PACKAGES
	publish_repository
	fcgiwrap -s "unix:$TMPDIR/cgi.sock" </dev/null >/dev/null 2>&1 &
	nginx_start origin "server { listen $TLS_PORT ssl; root $WWW; default_type application/json;
		location /large.git { include /etc/nginx/fastcgi_params; fastcgi_pass unix:$TMPDIR/cgi.sock;
			fastcgi_buffering off; fastcgi_param SCRIPT_FILENAME $(git --exec-path)/git-http-backend;
			fastcgi_param GIT_HTTP_EXPORT_ALL 1; fastcgi_param GIT_PROJECT_ROOT $WWW;
			fastcgi_param PATH_INFO \$uri; } }" in_internet
}

npm_project() { jq -n "{dependencies: ([range($PACKAGES) | {\"p\\(.)\": \"1.0.0\"}] | add)}" >package.json; }
sources() { tar -C "$TOP" -c base spec | tar -x; }

# seconds PREPARE SCRIPT PREFIX: in a new project.
seconds() {
	local start
	mkdir "$PROJECT" && cd "$PROJECT" && $1 && sync
	start=${EPOCHREALTIME/./}
	$3 sh -c "$2" </dev/null &>"$TMPDIR/printed" || fail "$(<"$TMPDIR/printed")"
	calculate "(${EPOCHREALTIME/./} - $start) / 1e6" 3 && echo
	cd / && rm -rf "$PROJECT" "$TMPDIR/review.tar"
}

# measure WORK PREPARE SCRIPT FLAGS...: each FLAGS is one way to run the task. They take turns with no sandbox.
measure() {
	local prefixes=(env) index alone inside flags
	for flags in "${@:4}"; do prefixes+=("$TASK $flags --"); done
	rm -f "$TMPDIR"/seconds-*
	for _ in $(seq "$TURNS"); do
		for index in "${!prefixes[@]}"; do (seconds "$2" "$3" "${prefixes[index]}") >>"$TMPDIR/seconds-$index"; done
	done
	alone=$(median <"$TMPDIR/seconds-0") index=0
	for flags in "${@:4}"; do
		index=$((index + 1))
		inside=$(median <"$TMPDIR/seconds-$index") flags=${flags%% /*}
		row "$1" "\`task${flags:+ $flags}\`" "$(calculate "$inside") s" "$(calculate "$alone") s" \
			"$(calculate "$inside / $alone")"
	done
}

start_servers
heading Work Under Time 'With no sandbox' Ratio
measure "\`npm install\` of $PACKAGES packages" npm_project \
	"npm install --registry $SITE --cache .cache --no-audit --no-fund --no-update-notifier" \
	'' '--inspect allowed.test' '--isolation gvisor'
# One clone differs from the next by a tenth.
TURNS=$((3 * TURNS)) measure '`git clone` of 300 MB' : "git clone -q $SITE/large.git" '' '--inspect allowed.test'
measure 'a C build' sources \
	'find . -name "*.c" | xargs -P 2 -I{} cc -O2 -w -D_GNU_SOURCE -iquote . -I/usr/include/libmount -c {} -o {}.o' \
	"--review $TMPDIR/review.tar" '--isolation gvisor'
