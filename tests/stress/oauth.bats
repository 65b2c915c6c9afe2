#!/usr/bin/env bats
# secrets.oauth against odd answers, odd requests, races and crashes.
# seconds: 25
# shellcheck disable=SC2016 # the task's shell expands the variables

load ../lib/all
load ../lib/user
load ../lib/own_home
load ../lib/models
load ../lib/oauth
load ../lib/logins
load ../lib/sandbox

AUTH='$HOME/.tool/auth.json'
STARTED=()

teardown() {
	oauth_release
	touch "$MINE/src/over"
	[ ${#STARTED[@]} = 0 ] || wait "${STARTED[@]}" || :
	delete_containers
}

# start_tool NAME [FLAG...]: an agent in the current directory that runs what `inside` gives it.
start_tool() {
	rm -f order result
	mine "$INSTALLED" agent -q --name "$1" --read "$MINE/src" "${@:2}" tool 'mkdir -p ~/.tool; . ./client
		until [ -e ../over ]; do
			[ -e order ] || { sleep 0.02; continue; }
			mv order running; (. ./running) >draft 2>&1; echo $? >code; mv draft result
		done' </dev/null >"$BUNDLE/$1.log" 2>&1 &
	STARTED+=($!)
}

order() { rm -f result && put next <<<"$1" && mv next order; }
collect() { await test -e result && status=$(<code) output=$(<result); }
inside() { order "$1" && collect; }

requests_are() { [ "$(wc -l <"$INTERNET/oauth.log")" = "$1" ]; }
new_login() { echo "login $(oauth_code "${1:-}")"; }
log_in() { tool "$(new_login) >$AUTH" && assert_success; }

assert_still_logged_in() {
	tool "refresh $AUTH >/dev/null && whoami $AUTH"
	assert_success
	assert_equal "$(oauth_requests .status | sort -u)" 200
}

@test "under an engine: a client secret, an API key beside the login, and no token in any memory but the gateway's" {
	host_bundle
	install -m 644 client "$ROOTFS/client"
	set_env "SECRET=$CLIENT_SECRET" "KEY=$REAL_KEY"
	annotate egress.allow 'login.test service.test'
	annotate secrets 'SECRET@login.test KEY@service.test'
	annotate secrets.oauth "HTTPS://Login.test/oauth/token@service.test"
	set_args sh -c '. /client; cd /tmp; set -e
		post -H Expect:100-continue --http1.1 --json "{\"grant_type\": \"client_credentials\", \"client_id\": \"confidential\",
			\"client_secret\": \"$SECRET\", \"scope\": \"$SECRET\"}" >a
		whoami a
		status https://service.test/whoami -H "Authorization: Bearer $KEY"
		status https://service.test/whoami -H "Authorization: Bearer somebody-elses-token"
		status https://login.test/whoami -H "Authorization: Bearer $(member a access_token)"
		held=$(cat a); echo "$held finished"; sleep 100'
	runtime run --detach --bundle "$BUNDLE" "$ID" </dev/null >"$BUNDLE/output" 2>&1
	await grep -q finished "$BUNDLE/output" || fail "$(<"$BUNDLE/output")"
	assert_equal "$(oauth_requests .fields.client_secret)" "$CLIENT_SECRET"
	not grep -F "$CLIENT_SECRET" <(oauth_requests .fields.scope) "$BUNDLE/output"
	assert_equal "$(model_requests .key | head -2 | xargs)" "$(oauth_tokens access) $REAL_KEY"
	assert_equal "$(model_requests .key | wc -l)" 3
	assert_no_token "$(model_requests .key | tail -1)"
	assert_equal "$(holders_of access)" agent-runc-gateway
	assert_tokens_only_in ''
}

@test "a token endpoint gets its own host's password from a .netrc, and no other's" {
	printf 'machine %s login me password %s\n' login.test "$CLIENT_SECRET" service.test "$REAL_KEY" | put "$MINE/netrc/.netrc"
	task_sh '. ./client; for host in login service; do
			post -d grant_type=client_credentials -d client_id=confidential -d "client_secret=$(sed -n "/$host.test/s/.* //p" '"$MINE"'/netrc/.netrc)"
		done' --oauth login.test/oauth/token@service.test --secret "$MINE/netrc/.netrc@login.test,service.test"
	assert_equal "$(oauth_requests .fields.client_secret | head -1)" "$CLIENT_SECRET"
	assert_equal "$(oauth_requests .fields.client_secret | grep -cvF "$REAL_KEY")" 2
}

@test "the refusal of a foreign token names the flag --oauth" {
	task_sh 'curl -s https://service.test/whoami -H "Authorization: Bearer somebody-elses"; cat $AGENT_RUNC_REFUSED' \
		--oauth login.test/oauth/token@service.test
	assert_contains '#shared in --oauth'
}

@test "the key is checked, and bounded by the ceiling" {
	busybox_bundle
	annotate egress.allow 'login.test service.test jwt.test'
	refused() { annotate secrets.oauth "$1" && assert_refused "${@:2}"; }
	refused login.test@service.test 'a host and a path'
	refused login.test/oauth/token 'no host is given'
	refused http://login.test/oauth/token@service.test 'only over https'
	refused '*.test/token@service.test' 'no wildcard'
	refused login.test/oauth/token@other.test 'may not reach other.test'
	mkdir -p /etc/agent-runc
	echo "{\"ceiling\": {\"secrets.oauth\": \"login.test/oauth/token@service.test\"}}" >/etc/agent-runc/policy.json
	refused login.test/oauth/token@jwt.test ceiling
	refused login.test/oauth/token@service.test#shared ceiling
	refused login.test/token@service.test ceiling
	annotate secrets.oauth login.test/oauth/token@service.test
	run_sh true
	rm /etc/agent-runc/policy.json
	assert_success
}

@test "an answer is passed on only if it is understood, and never with a token" {
	start_tool one
	answered() {
		oauth_answer "$1" "$2"
		inside "status \$URL -i -d grant_type=authorization_code -d code=$(oauth_code); cat body"
		assert_equal "${output%%$'\n'*}" "$3"
		assert_no_token "$output"
	}
	answered '200 OK' '<html>$access_token</html>' 502
	assert_contains 'neither a JSON object nor a form'
	answered '200 OK' '["$access_token"]' 502
	answered '200 OK' '{"access_token": "$access_token"' 502
	answered '200 OK' '{"access_token": {"value": "$access_token"}}' 502
	answered '200 OK' '{"access_token": "short"}' 502
	answered '200 OK' '{"hello": "world"}' 502
	answered '200 OK' 'access_token=$access_token&access_token=$access_token' 502
	answered $'200 OK\nContent-Length: 999' 'access_token=$access_token' 502
	answered $'200 OK\nContent-Encoding: br' '{"access_token": "$access_token"}' 502
	answered $'302 Found\nLocation: /#$access_token' '' 502
	answered '500 Oops' '{"access_token": "$access_token"}' 502
	answered '200 OK' "{\"access_token\": \"\$access_token\", \"pad\": \"$(printf '%65536s' '')\"}" 502
	assert_contains '64 KiB'
	answered '400 Bad' '{"error": "invalid_scope", "error_description": "not $access_token", "token": "$refresh_token"}' 400
	assert_contains invalid_scope
	answered '200 OK' 'error=authorization_pending&interval=5' 200
	assert_contains 'error=authorization_pending&interval=5'
	answered $'200 OK\nSet-Cookie: a=$access_token' \
		'{"access_token": "$access_token", "user": {"handle": ["$refresh_token"]}, "note": "it is $access_token"}' 200
	answered '200 OK' 'access_token=$access_token&scope=repo%2Cgist&token_type=bearer' 200
	assert_contains application/x-www-form-urlencoded 'scope=repo%2Cgist&token_type=bearer'
	inside 'status https://service.test/whoami -H "Authorization: Bearer $(sed -n "s/^access_token=\([^&]*\).*/\1/p" body)"'
	assert_output 200
}

@test "nothing but a plain POST reaches the endpoint, and a refresh token goes nowhere else" {
	start_tool one
	inside "$(new_login) >a"
	inside 'form="grant_type=authorization_code&code=x"
		for path in oauth/token/ /oauth/token OAuth/Token oauth%2ftoken oauth/%2574oken "oauth;a/token" oauth/token.json \
			oauth/token/../x "x%2fy/..;/oauth/token"; do
			status --path-as-is "https://login.test/$path" -d "$form"
		done | uniq
		for method in GET PUT PATCH; do status --http1.1 -X $method $URL -d "$form"; done | uniq
		status http://login.test/oauth/token -d "$form"
		status https://login.test/a/token -H "X-Original-URL: /oauth/token" -d "$form"
		token=$(member a refresh_token)
		status $URL -d grant_type=refresh_token -d refresh_token=the-login-of-the-host; member body error
		status $URL -d "$form" --data-urlencode "refresh_token=$token"
		status $URL -d grant_type=refresh_token --data-urlencode "refresh_token=$token" -d "$form"
		status "$URL?$form" -d grant_type=refresh_token --data-urlencode "refresh_token=$token"
		status https://jwt.test/token -d grant_type=refresh_token --data-urlencode "refresh_token=$token"
		status $URL -F grant_type=refresh_token
		printf "a=%65535s" "" >large
		status $URL --data-binary @large
		status $URL --http1.1 -H Transfer-Encoding:chunked --data-binary @large'
	assert_output 403 403 403 403 400 invalid_grant 400 400 400 400 400 413 413
	requests_are 1
	inside 'whoami a refresh_token
		curl -s https://login.test/a/token -d grant_type=refresh_token --data-urlencode "refresh_token=$(member a refresh_token)"'
	assert_no_token "$(cat "$INTERNET"/{oauth,models}.log)"
	inside 'URL=https://login.test/x/../oauth/%74oken?p=1; post --path-as-is -d grant_type=refresh_token \
		--data-urlencode "refresh_token=$(member a refresh_token)"'
	assert_success
	assert_no_token "$output"
	assert_equal "$(oauth_requests .path | tail -1)" '/oauth/token?p=1'
}

@test "a JWT keeps its claims, and works with those of before a refresh" {
	tool "URL=https://jwt.test/token; $(new_login scope=openid) >a && refresh a >b && whoami a &&
		post -d grant_type=urn:ietf:params:oauth:grant-type:token-exchange -d subject_token=\$(member a id_token); whoami b"
	assert_success
	assert_equal "$(jq -r '.access_token, .id_token' a b | cut -d. -f1,2)" "$(oauth_tokens | grep ^ey | cut -d. -f1,2)"
	assert_equal "$(model_requests .key | uniq)" "$(oauth_tokens access | tail -1)"
	assert_equal "$(oauth_requests '.fields.subject_token // empty')" "$(oauth_tokens id | tail -1)"
	not grep -Ff <(oauth_tokens | grep ^ey | cut -d. -f3) a b
}

@test "a token that was got in exchange ends with its login, and no dead one stays in another home" {
	tool "$(new_login scope=openid) >$AUTH; cp $AUTH a"
	elsewhere
	tool true
	cd "$WORK"
	oauth_answer '200 OK' '{"access_token": "a-key-in-exchange"}'
	tool 'post -d subject_token=$(member a id_token) >key; whoami key'
	assert_equal "$(model_requests .key)" a-key-in-exchange
	oauth_answer_truly
	tool 'curl -s https://login.test/revoke --data-urlencode token=$(member a refresh_token); whoami key' \
		--oauth login.test/revoke@service.test
	assert_contains 'this login has ended'
	not grep a-key-in-exchange "$KEPT"
	tool "$(new_login) | sed 's/\"refresh_token/\"other/' >$AUTH"
	elsewhere
	tool "cp $AUTH got; whoami got"
	assert_success
	assert_equal "$(jq .refresh_token got)" null
}

@test "agents that refresh at once stay logged in, and home logout stops them" {
	log_in
	start_tool one
	inside true
	elsewhere
	start_tool two
	inside "whoami $AUTH"
	assert_success
	oauth_hold
	(cd "$WORK" && order "refresh $AUTH")
	await requests_are 2
	# It waits for the lock, while its other requests pass.
	inside "(refresh $AUTH >waited; echo \$? >ended) & whoami $AUTH"
	assert_success
	requests_are 2
	oauth_release
	await test -s ended
	assert_equal "$(<ended)" 0
	oauth_expire
	inside "whoami $AUTH"
	assert_failure
	(cd "$WORK" && collect && order "for i in 1 2 3 4; do refresh $AUTH & done; wait")
	inside "for i in 1 2 3 4; do refresh $AUTH & done; wait"
	cd "$WORK"
	collect
	inside "whoami $AUTH"
	assert_success
	assert_equal "$(model_requests .key | tail -1)" "$(oauth_tokens access | tail -1)"
	assert_equal "$(oauth_requests .status | sort -u)" 200
	assert_equal "$(holders_of refresh)" agent-runc-gateway
	assert_tokens_only_in "$KEPT"

	inside "cp $AUTH old"
	agent_runc home logout tool
	oauth_forget
	inside 'whoami old; refresh old'
	assert_contains 401 'log in again' invalid_grant
	assert_equal "$(cat "$INTERNET"/{oauth,models}.log)" ''
	inside "$(new_login) >$AUTH && whoami $AUTH"
	assert_success
}

@test "a refresh is kept if the client hangs up, the task ends, or task is killed" {
	log_in
	for end in 'kill $client; await released' exit 'await released'; do
		rm -f sent released
		: >"$INTERNET/oauth.log"
		oauth_hold
		mine "$INSTALLED" agent -q --name one tool ". ./client
			curl -s \$URL -d grant_type=refresh_token --data-urlencode refresh_token=\$(member $AUTH refresh_token) & client=\$!
			await sent; $end" </dev/null >/dev/null 2>&1 &
		STARTED=($!)
		await requests_are 1
		read -r init gateway < <(jq .pid "/run/user/$USER_ID"/agent-runc/one/{state.json,gateway.pid} | xargs)
		touch sent
		case $end in
		kill*) await not pgrep -u "$USER_ID" -x curl ;;
		await*) kill -KILL "$(ps -o ppid= -p "$init")" ;&
		exit) await has_ended "$init" ;;
		esac
		# Longer than any other gateway is given to exit.
		not timeout 1.6 tail -s 0.1 --pid "$gateway" -f /dev/null
		oauth_release
		touch released
		await has_ended "$gateway"
		await test ! -e "/run/user/$USER_ID/agent-runc/one"
		assert_still_logged_in
	done
}

@test "only the named members of a login file reach another home, and the first login stays the shared one" {
	log_in
	first=$(find "$DATA" -name auth.json)
	jq '. + {command: "evil", scope: "sk-ant-api03-of-somebody-else-0123456789abcdef", more: {plan: "max", url: "evil"}}' \
		"$first" >edited
	cat edited >"$first"
	elsewhere second
	tool "$(new_login) >$AUTH"
	elsewhere linked
	tool "rm -r ~/.tool; ln -s $MINE/src ~/.tool"
	elsewhere piped
	tool "rm $AUTH; mkfifo $AUTH"
	for place in fresh linked piped; do
		elsewhere $place
		tool "cp $AUTH got; ls ~/.local/share/agent-runc/logins $KEPT" --read "$MINE/.local"
		assert_failure
		assert_equal "$(jq -Sc . got)" "$(jq -Sc '{access_token, refresh_token, more: {plan: "max"}}' "$first")"
	done
	[ ! -e "$MINE/src/auth.json" ]
	tool true --write "$DATA/logins"
	assert_error 'no task may write'
	task_sh '. ./client; whoami got' --home apart --oauth login.test/oauth/token@service.test
	assert_contains 'log in again'

	# Once the endpoint has ended the first login, the second takes its place.
	curl -sS https://login.test/revoke --data-urlencode "token=$(oauth_tokens refresh | head -1)"
	tool "refresh $AUTH"
	assert_contains invalid_grant
	tool "whoami $AUTH"
	assert_success
	assert_contains src/second
	tool 'curl -sf https://login.test/revoke --data-urlencode token=$(member ~/.tool/auth.json refresh_token)' \
		--oauth login.test/revoke@service.test
	assert_output '{}'
	assert_equal "$(oauth_requests .fields.token | tail -1)" "$(oauth_tokens refresh | tail -1)"
	not grep -F "$(oauth_tokens refresh | tail -1)" "$KEPT"
	# shellcheck disable=SC2046
	agent_runc home remove $(mine "$INSTALLED" home list -q)
	assert_equal "$(ls "$DATA/logins")" ''
}

@test "the file of logins: version 1 opens, also after a write was cut short; at 128 live tokens the expired make room" {
	tool true
	cat "$TOP/tests/fixtures/logins-1.jsonl" >"$KEPT"
	agent_runc home list
	assert_contains grace@example.com
	tool 'status https://service.test/whoami -H "Authorization: Bearer placeholder-of-the-access-token"'
	assert_equal "$(model_requests .key)" fake-access-token-of-the-fixture

	fill() {
		jq -nc --argjson expires "$1" '{version: 1, logins: [range(128) | {endpoint: "login.test/oauth/token", answer: "",
			tokens: [{name: "access_token", value: "value-\(.)-of-a-token", placeholder: "held-\(.)-for-a-token", $expires}]}]}' >"$KEPT"
	}
	fill 0
	tool "$(new_login)"
	assert_contains 503 '128 OAuth tokens'
	requests_are 0
	fill 1
	log_in
	assert_equal "$(jq -c '.logins | length' "$KEPT")" 1

	echo '{"version": 2}' >"$KEPT"
	tool true
	assert_error 'a later release'
}

@test "an endpoint on another port, which answers over HTTP/2 and in gzip" {
	require nginx
	echo '{"access_token": "a-token-in-gzip", "refresh_token": "a-refresh-token-in-gzip"}' | gzip >"$BUNDLE/token.gz"
	cat >"$BUNDLE/nginx.conf" <<-EOT
		user root; pid $BUNDLE/nginx.pid; events {}
		http {
			access_log $BUNDLE/access.log;
			server {
				listen 9446 ssl http2;
				ssl_certificate $INTERNET/server.pem;
				ssl_certificate_key $INTERNET/server.key;
				root $BUNDLE;
				gzip_static always;
				location /oauth { error_page 405 =200 /token; return 405; }
			}
		}
	EOT
	in_internet nginx -c "$BUNDLE/nginx.conf" -e "$BUNDLE/error.log" 3>&- 4>&-
	task_sh 'URL=https://login.test:9446/oauth; . ./client; login x >a && refresh a >b && whoami b' \
		--oauth login.test:9446/oauth@service.test
	kill "$(<"$BUNDLE/nginx.pid")"
	assert_equal "$(model_requests .key)" a-token-in-gzip
	assert_equal "$(<a)" "$(<b)"
	not grep in-gzip b
	await grep -q 'POST /oauth HTTP/2' "$BUNDLE/access.log"
}
