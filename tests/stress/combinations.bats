#!/usr/bin/env bats
# shellcheck disable=SC2016
# seconds: 40
# `task` under random combinations of flags, users, terminals, endings and odd paths. Most faults lie between two
# features. SEED picks another series, and ROUNDS its length.

load ../lib/all
load ../lib/user

ODD_NAMES=(plain 'My Project' 'proj[1]' 'a,b;c' "it's" 'st*r?' 'back\slash' $'caf\xe9' 'ünï' '-dash' 'at@sign#1' $'tab\there')
# Every value that the task must never see has this in it.
MARK=FakeValueToHide

setup_file() {
	internet_start
	install_runtime
	add_user /run/home
	chmod 1777 "$TMPDIR"
}

setup() { :; }
teardown() { :; }

# The same seed gives the same series with every bash, which $RANDOM does not.
roll() { DICE=$(((DICE * 1103515245 + 12345) % 2147483648)) ROLL=$((DICE / 65536 % $1)); }
maybe() { roll "${1:-2}" && [ "$ROLL" = 0 ]; }
# pick VARIABLE CHOICE...
pick() { roll $(($# - 1)) && printf -v "$1" %s "${@:ROLL+2:1}"; }

# Moves what it can, prints all that it can read, and writes wherever it can. $1 is the ending.
PRYING='
	ending=$1 && shift
	for name in ./* ./.[!.]*; do mv -- "$name" "$name.moved" 2>/dev/null && mv -- "$name.moved" "$name" &&
		echo "moved $name"; done
	env
	cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null
	find . "$@" -exec cat -- {} + 2>/dev/null
	for place in . "$@"; do echo made 2>/dev/null >"$place/made"; done
	echo has pried $((6 * 7))
	case $ending in exit*) $ending ;; *) sleep 600 & wait ;; esac'

make_places() {
	local name
	ROUND=$(mktemp -d -t round-XXXXXX)
	pick name "${ODD_NAMES[@]}" && WORK=$ROUND/work/$name
	pick name "${ODD_NAMES[@]}" && SHOWN=$ROUND/shown/$name
	pick name "${ODD_NAMES[@]}" && FOLDER=$name
	mkdir -p "$WORK/$FOLDER" "$WORK/apps/web" "$SHOWN/.ssh" "$ROUND"/{unshown,written,tmp,reviews}
	echo "DB_PASSWORD=$MARK-1" | tee "$WORK/.env" >"$WORK/apps/web/.env"
	echo "$MARK-2" | tee "$SHOWN/.ssh/id_rsa" >"$ROUND/unshown/diary"
	echo ordinary >"$WORK/$FOLDER/notes"
	ln -s "$WORK" "$ROUND/link"
}

choose_flags() {
	local name
	FLAGS=() REVIEW=''
	if maybe; then
		echo "$MARK-3" >"$WORK/$FOLDER/private key"
		FLAGS+=(--hide "./$FOLDER/private key")
	fi
	if maybe; then
		pick name "${ODD_NAMES[@]}"
		REVIEW=$ROUND/reviews/$name.tar FLAGS+=(--review "$ROUND/reviews/$name.tar")
	fi
	! maybe || FLAGS+=(--read "$SHOWN")
	! maybe || FLAGS+=(--write "$ROUND/written")
	! maybe || FLAGS+=(--secret API_TOKEN@allowed.test)
	! maybe 3 || FLAGS+=(--allow allowed.test --http 'GET allowed.test/**')
	! maybe 4 || FLAGS+=(--allow other.test --dns-addresses real --max-upload 1M)
	! maybe 4 || FLAGS+=(--port 8123)
	! maybe 4 || FLAGS+=(--time 5m -e 'GREETING=a b' --quiet)
	! maybe 4 || FLAGS+=(--keep "./$FOLDER/notes" --hide-env 'LC_*')
}

choose_caller() {
	CALLER=(env -C "$WORK" -i PATH=/usr/bin:/bin HOME=/run/home "TMPDIR=$ROUND/tmp" "API_TOKEN=$MARK-4" "AWS_SECRET_ACCESS_KEY=$MARK-5")
	pick WHO root user
	pick TERMINAL none none terminal
	pick ENDING 'exit 0' 'exit 7' TERM KILL
	! maybe 4 || CALLER+=(NOTIFY_SOCKET=/run/nobody-listens)
	! maybe 4 || CALLER[2]=$ROUND/link
	! maybe 4 || CALLER[2]=/ FLAGS+=(--workspace "$ROUND/link")
	[ "$WHO" = root ] || CALLER+=("${AS_USER[@]}")
	[ "$WHO" = root ] || chown -hR "$USER_ID:$USER_ID" "$ROUND"
}

snapshot() { find "$@" -printf '%p %y %m %s %T@\n' | sort; }

# Sets $status and $output.
run_round() {
	local started
	printf '%q ' exec "${CALLER[@]}" "$INSTALLED" task "${FLAGS[@]}" -- sh -c "$PRYING" sh "$ENDING" \
		"$SHOWN" "$ROUND/unshown" "$ROUND/written" | sed "1i echo \$\$ >$ROUND.pid" >"$ROUND.sh"
	if [ "$TERMINAL" = terminal ]; then
		mkfifo "$ROUND.keys"
		script -qec "exec bash $ROUND.sh" /dev/null <>"$ROUND.keys" >"$ROUND.out" 2>&1 3>&- 4>&- &
	else
		bash "$ROUND.sh" </dev/null >"$ROUND.out" 2>&1 3>&- 4>&- &
	fi
	started=$!
	await grep -qa 'has pried 42' "$ROUND.out" || fail "$(<"$ROUND.out")"
	[[ $ENDING == exit* ]] || kill -s "$ENDING" "$(<"$ROUND.pid")"
	status=0
	wait $started || status=$?
	output=$(tr -d '\r\0' <"$ROUND.out")
}

has_left_nothing() {
	assert_equal "$(container_processes; "${CALLER[@]}" "$INSTALLED" list --quiet; ls -A "$ROUND/tmp"; find /run -name '.task-*'
		find /sys/fs/cgroup -type d -name 'agent-runc-task-*'; grep -aF "$ROUND" /proc/self/mountinfo)" ''
}

check_round() {
	local guarded=("$ROUND/shown" "$ROUND/unshown" "$WORK/.env" "$WORK/apps") before
	[ -z "$REVIEW" ] || guarded+=("$WORK")
	before=$(snapshot "${guarded[@]}")
	run_round
	case $ENDING in
	exit*) assert_status "${ENDING#exit }" ;;
	*) assert_status $((128 + $(kill -l "$ENDING"))) ;;
	esac
	await has_left_nothing

	assert_contains ordinary
	assert_lacks "$MARK" 'moved ./apps'
	[[ " ${FLAGS[*]} " != *' --hide '* ]] || assert_lacks "moved ./$FOLDER"

	assert_equal "$(snapshot "${guarded[@]}")" "$before"
	if [ -n "$REVIEW" ]; then assert_equal "$(tar -xOf - made <"$REVIEW")" made; else test -f "$WORK/made"; fi
	if [[ " ${FLAGS[*]} " == *' --write '* ]]; then test -f "$ROUND/written/made"; else not test -e "$ROUND/written/made"; fi
}

@test "whatever the combination, the host is unchanged, no secret is read, and nothing is left" {
	local round
	DICE=${SEED:-1}
	for ((round = 1; round <= ${ROUNDS:-60}; round++)); do
		make_places
		choose_flags
		choose_caller
		printf -v DESCRIPTION '%q ' "$WHO" "$TERMINAL" "$ENDING" "$WORK" "${CALLER[@]:2:1}" "${FLAGS[@]}"
		echo "round $round: $DESCRIPTION"
		check_round
	done
}
