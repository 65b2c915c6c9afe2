# The policy that a sandbox ends up with under the host file, and `policy check`.
# seconds: 10
# shellcheck disable=SC2016 # the container's shell expands these
load ../lib/all

setup_file() { internet_start; }

setup() {
	host_bundle
	mkdir -p /etc/agent-runc
	host_file '{}'
	internet_forget
}

check() { try runtime policy check --bundle "$BUNDLE" "$@"; }
report() { runtime policy check --bundle "$BUNDLE" --format json "${@:2}" | jq -r "$1" | paste -sd '|'; }
assert_setting() { assert_equal "$(report ".policy[\"$1\"]")" "$2"; }

# within KEY VALUE, and beyond KEY VALUE [TEXT]
within() { annotate "$1" "$2" && check && assert_success; }
beyond() { annotate "$1" "$2" && assert_refused "io.agent-runc.$1" "${3:-$2}" ceiling && config "del(.annotations[\"io.agent-runc.$1\"])"; }

@test "presets nest, and the stored policy does without them" {
	host_file '{"presets": {"site": ["@Inner", "denied.test"], "inner": "allowed.test", "bad": "denied.test"}}'
	annotate egress.allow @site
	annotate egress.deny @bad
	start_container --host-egress
	host_file '{}'
	exec_sh 'curl -s https://denied.test'
	assert_failure
	assert_nothing_arrived
	exec_sh 'curl -sS https://allowed.test'
	assert_output 'hello from allowed.test'
}

@test "defaults fill in, and keys need not list them" {
	host_file '{"defaults": {"egress.allow": "allowed.test", "limits.time": 90}}'
	annotate keys ''
	run_sh 'curl -sS https://allowed.test'
	assert_output 'hello from allowed.test'
	annotate keys egress.allow
	annotate egress.allow ''
	assert_setting egress.allow ''
	assert_setting limits.time 90
}

@test "a profile is a whole policy" {
	annotate profile Coder
	assert_refused 'no such profile'
	host_file '{"profiles": {"coder": {"egress.allow": "allowed.test"}}, "defaults": {"scrub.env": "COLOR"}}'
	set_env COLOR=red
	run_sh 'echo "[$COLOR]"; curl -sS https://allowed.test'
	assert_output '[]' 'hello from allowed.test'
	annotate profile writer
	assert_refused writer 'one of coder'
	annotate profile coder
	annotate scrub.keep COLOR
	assert_refused io.agent-runc.profile scrub.keep
}

@test "spec --agent knows the host file" {
	host_file '{"presets": {"site": "a.test"}, "ceiling": {"egress.allow": "@site"}}'
	rm -r "$CONFIG" "$ROOTFS"
	try runtime spec --agent --bundle "$BUNDLE" --workspace "$(mktemp -d)" --allow b.test
	assert_error b.test ceiling
	runtime spec --agent --bundle "$BUNDLE" --workspace "$(mktemp -d)" --allow @site
	assert_setting egress.allow a.test
}

@test "the ceiling covers destinations entry by entry, and opens nothing" {
	host_file '{"ceiling": {"egress.allow": "*.example.com a.test:1-5 a.test:6-9 10.0.0.0/8:22 *:8443"}}'
	within egress.allow ''
	check a.example.com
	assert_status 1
	within egress.allow 'a.example.com **.b.example.com a.test:2-8 10.1.0.0/16:22 192.0.2.0/24:8443 b.test:8443'
	for entry in example.com '**.example.com' 'a.example.com:*' '*' a.test:1-10 10.0.0.0/7:22 10.0.0.1:8443 \
		0.0.0.0/0:8443 localhost:8443; do
		beyond egress.allow "$entry"
	done
}

@test "an exact name under the ceiling's wildcard does not reach a private address" {
	annotate egress.allow private.example.com
	host_file '{"ceiling": {"egress.allow": "*.example.com"}}'
	run_sh 'curl -sS http://private.example.com'
	assert_contains "$PRIVATE_IP" ceiling
	assert_only_dns_arrived
	for more in private.example.com "$PRIVATE_IP"; do
		host_file "{\"ceiling\": {\"egress.allow\": \"*.example.com $more\"}}"
		run_sh 'curl -sS http://private.example.com'
		assert_output 'hello from private.example.com'
	done
}

@test "the ceiling adds what it denies and scrubs, and scrub.keep cannot undo that" {
	host_file '{"ceiling": {"egress.deny": "denied.test", "scrub.env": "SITE_*", "scrub.paths": "/etc/group",
		"egress.inspect": "other.test"}}'
	set_env SITE_NAME=x
	annotate egress.allow '*'
	annotate egress.deny b.test
	run_sh 'curl -s https://denied.test || cat /etc/group || echo "[$SITE_NAME]"'
	assert_contains 'Permission denied' '[]'
	assert_nothing_arrived
	assert_setting egress.deny 'b.test denied.test'
	assert_setting egress.inspect other.test
	for entry in SITE_NAME '*' /etc /etc/group '/e*'; do beyond scrub.keep "$entry"; done
	within scrub.keep 'OTHER /work'
}

@test "what is kept, served and bound must be a subset" {
	host_file '{"ceiling": {"scrub.keep": ["SENTRY_*", "/work/*/a", "/data"], "ingress.ports": [80, "90-99"],
		"secrets": "A@*.example.com#X-Key"}}'
	annotate egress.allow '*'
	for entry in 'S*' TOKEN '/work/**/a' /data/../root; do beyond scrub.keep "$entry"; done
	beyond ingress.ports 95-100 100
	for entry in B@a.example.com A@a.test A@a.example.com#shared 'A@a.example.com#?key' A@a.example.com#X-Other; do
		beyond secrets "$entry"
	done
	within scrub.keep 'SENTRY_DSN SENTRY_A* /work/x/a/b /data/*.env'
	within ingress.ports '80 91-92'
	within secrets 'A@a.example.com b.example.com#x-key'
}

@test "the ceiling's limits apply when unset, refuse more, and lift no default" {
	host_file '{"ceiling": {"limits.time": "1h", "limits.memory": "1G", "limits.cpus": 2, "limits.pids": 9000,
		"ephemeral": true, "ephemeral.size": "8G", "egress.max-upload": "1M"}}'
	annotate ephemeral false
	assert_equal "$(report '.policy[]')" '1M|1h|1G|2|4096|true|1G'
	beyond egress.max-upload 2M
	beyond limits.time 61m
	beyond limits.memory 1025M
	beyond limits.cpus 2001m
	beyond limits.pids 9001
	beyond ephemeral.size 9G
	within limits.time 3600
	within limits.pids 9000
	host_file '{"ceiling": {"limits.time": "200ms", "ephemeral": true}}'
	config '.annotations = {"io.agent-runc.keys": ""} | .root.readonly = false'
	run_sh 'touch /made; sleep 20'
	assert_contains limits.time
	[ ! -e "$ROOTFS/made" ]
}

@test "a later container joins under defaults and a ceiling" {
	local first=$ID network
	host_file '{"defaults": {"egress.allow": "other.test", "limits.time": "1h"}, "ceiling": {"egress.deny": "a.test"}}'
	annotate egress.allow allowed.test
	annotate egress.deny b.test
	start_container --host-egress
	network=/proc/$(state_of .pid)/ns/net
	ID=$first-second
	config --arg path "$network" '(.linux.namespaces[] | select(.type == "network")).path = $path'
	run_sh 'curl -sS https://allowed.test'
	assert_output 'hello from allowed.test'
	config '.annotations = {}'
	run_sh 'curl -sS https://allowed.test'
	assert_output 'hello from allowed.test'
	annotate egress.allow other.test
	try_create
	assert_error egress.allow differs
}

@test "check names the rule that decides" {
	annotate egress.allow '**.example.com db.test:5432 [2001:db8::/32] localhost:11434'
	annotate egress.deny bad.example.com
	annotate egress.http 'GET api.example.com/v1/**'
	check Example.COM. db.test:5432 2001:db8::1 localhost:11434 api.example.com 'https://u:fake@api.example.com/v1/a?k=fake'
	assert_success
	assert_contains '"db.test:5432"' 'only for the requests' '"GET api.example.com/v1/**"'
	assert_lacks fake
	assert_equal "$(report '.destinations[] | "\(.verdict) \(.rule)"' bad.example.com db.test http://a.example.com \
		POST api.example.com/v1/a 'get api.example.com/v1/../b')" \
		'deny bad.example.com|deny null|allow **.example.com|deny null|deny null'
	check example.com PUT api.example.com/v1/a
	assert_status 1
	assert_contains 'add "PUT api.example.com/v1/a"'
	for bad in '*.example.com' a.test:1-2 10.0.0.0/8 'a.test b.test' ''; do
		check "$bad"
		assert_error 'write it like'
	done
	assert_nothing_arrived
}

@test "check lists what create scrubs, shows no value and changes nothing" {
	local work before
	work=$(mktemp -d)
	mkdir "$work/.aws" "$ROOTFS/root/.ssh"
	echo API_KEY=plainly-fake-value-0 >"$work/.env"
	touch "$work/notes.key"
	bind_mount "$work" /work
	bind_mount "$work/.aws" /root/.aws
	bind_mount "$work/.env" /etc/.env
	set_env HOME=/root API_TOKEN=plainly-fake-value-1 BOUND=plainly-fake-value-2
	annotate egress.allow allowed.test
	annotate secrets BOUND@allowed.test
	annotate scrub.paths '/work/*.key'
	before=$(find "$BUNDLE" "$work" /run /var/log -printf '%p %T@\n')
	check
	assert_contains API_TOKEN /root/.aws /work/.env /etc/.env /work/notes.key /root/.ssh
	assert_lacks plainly-fake
	assert_equal "$(find "$BUNDLE" "$work" /run /var/log -printf '%p %T@\n')" "$before"
	before=$(report '[.scrubbed[].name] | join(",")')
	run_sh 'echo "$AGENT_RUNC_SCRUBBED"'
	assert_output "$before"
}

@test "check says when there is no sandbox" {
	check a.test
	assert_success
	assert_contains 'Not sandboxed'
}

@test "policy check takes a config that has no process" {
	annotate egress.allow allowed.test
	annotate secrets TOKEN@allowed.test
	config 'del(.process)'
	try runtime policy check --bundle "$BUNDLE"
	assert_success
	assert_contains allowed.test
}
