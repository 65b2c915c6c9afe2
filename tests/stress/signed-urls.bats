# Real clients of a bound host that hands out signed URLs and cookies. lib/clients/signing.py is the host.
# seconds: 10
load ../lib/all

URL=https://allowed.test:9005
PIP='python3 -m pip download -q --no-cache-dir --disable-pip-version-check --retries 0 -d /tmp/got a -i'

setup_file() {
	require curl git pip
	internet_start
	internet_git
	(exec nsenter --net=/run/netns/internet python3 "$TOP/tests/lib/clients/signing.py" "$INTERNET" \
		</dev/null >"$INTERNET/signing.log" 2>&1 3>&- 4>&- &)
	await grep -q ready "$INTERNET/signing.log"
}

setup() {
	host_bundle
	set_env TOKEN=fake-value-0123456789
	annotate egress.allow 'allowed.test allowed.test:9005'
	annotate secrets TOKEN@allowed.test
	internet_forget
}

assert_nothing_fetched() { not grep /store/ "$INTERNET/servers.log"; }

@test "git follows a redirect, and its cookie goes back to the host" {
	run_sh "for copy in a b; do
			git -c http.cookieFile=/tmp/jar -c http.saveCookies=true clone -q $URL/repo.git /tmp/\$copy
		done 2>/dev/null; cat /tmp/b/README"
	assert_output 'hello from git'
	assert_served 'signing GET /repo.git/info/refs id="a b=="'
}

@test "pip follows a redirect to a signed URL, which it escapes in its own way" {
	run_sh "$PIP $URL/redirecting && ls /tmp/got"
	assert_output a-1-py3-none-any.whl
}

@test "a signed URL in a body needs #shared, and the refusal says so" {
	run_sh "$PIP $URL/signing 2>&1 | grep -o -m1 'error 403'; curl -sS '$URL/store/large?token=signed'"
	assert_contains 'error 403' 'TOKEN@allowed.test#shared'
	assert_nothing_fetched
	annotate secrets 'TOKEN@allowed.test#shared'
	run_sh "$PIP $URL/signing && ls /tmp/got"
	assert_output a-1-py3-none-any.whl
}

@test "a signed URL may use the parameter that the secret is bound to" {
	annotate secrets 'TOKEN@allowed.test#?token'
	run_sh "curl -sS '$URL/store/large?token=theirs'"
	assert_contains 'agent-runc: the parameter token'
	assert_nothing_fetched
	run_sh "curl -sSL $URL/get/large"
	assert_output 'a large file'
}

@test "a query that the host has issued admits no foreign token in the path" {
	annotate secrets 'TOKEN@allowed.test#path'
	run_sh "next=\$(curl -sSI -X GET $URL/list | sed -n 's/.*<.*?\(.*\)>; rel=\"next.*/\1/p')
		curl -sS \"$URL/list?\$next\"; curl -sS \"$URL/store/ghp_$(printf 'aB3%.0s' {1..12})?\$next\""
	assert_matches '^\[2\]agent-runc: the path'
	assert_nothing_fetched
}

@test "the next page that Link names may be read" {
	run_sh "next=\$(curl -sSI -X GET $URL/list | sed -n 's/.*<\(.*\)>; rel=\"next.*/\1/p')
		curl -sS \"\$next\"; curl -sS \"\$next&more=data\""
	assert_matches '^\[2\]agent-runc: the parameter token'
}
