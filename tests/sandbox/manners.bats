#!/usr/bin/env bats
# shellcheck disable=SC2016
# variants: root user
# The same script, with and without `task` before its commands, must print the same.
# rigs: gvisor

load ../lib/all
load ../lib/user

setup_file() {
	install_runtime
	add_user /run/home
}

setup() {
	empty_bundle
	CALLER=(env HOME=/run/home) OWNER=0
	[ "$VARIANT" = root ] || CALLER+=("${AS_USER[@]}") OWNER=$USER_ID
	chmod 1777 "$TMPDIR"
}

# play PREFIX RUNNER...: runs $SCRIPT in a new directory, with PREFIX as $T.
play() {
	cd "$(mktemp -d -p "$BUNDLE")" && chown "$OWNER:$OWNER" . || return
	"${@:2}" "${CALLER[@]}" env "T=$1" bash -c "$SCRIPT" </dev/null >>printed 2>&1 3>&- 4>&-
	cat -v printed
}

# compare RUNNER...: the script is on stdin. Leaves what it printed in $output.
compare() {
	local plain
	SCRIPT=$(cat)
	plain=$(play env "$@")
	output=$(play "$INSTALLED task -q --" "$@")
	diff <(echo "$plain") <(echo "$output")
}

same() { compare timeout -s KILL 30; }
same_on_terminal() { compare python3 -S -c "$(<"$TOP/tests/lib/typist.py")" && assert_contains 'ended with'; }

@test "the command inherits the signals that are ignored and blocked" {
	not_on_gvisor 'reads /proc/self/status'
	same <<-'EOT'
		env --ignore-signal=CHLD,INT,HUP --block-signal=USR1,TERM $T grep -E '^Sig(Blk|Ign)' /proc/self/status
		env --ignore-signal=CHLD --block-signal $T sh -c 'exit 7'; echo status $?
	EOT
	assert_contains 'status 7'
}

@test "under nohup a hangup is survived, and USR1 reaches the command alone" {
	same <<-'EOT'
		mkfifo ready
		nohup $T sh -c 'sleep 600 & trap "kill $!; wait $! 2>&-; echo child \$?; exit 3" USR1; echo >ready; wait' &
		read -r <ready; kill -HUP $!; kill -USR1 $!; wait $!; echo status $?
	EOT
	assert_contains 'child 143' 'status 3'
}

@test "a caller can tell a death by a signal from an exit status" {
	same <<-'EOT'
		echo 'kill -TERM $$' >killed; echo 'exit 143' >exited
		printf '%s\n' killed exited | xargs -I% sh -c 'echo % | xargs $T sh 2>/dev/null; echo % $?'
	EOT
	assert_contains 'killed 125' 'exited 123'
}

@test "the command leads its process group only if a shell would have it do so" {
	same <<-'EOT'
		$T setsid sh -c 'exit 3'; echo status $?
		set -m; $T python3 -Sc 'import os; print("leads", os.getpgrp() == os.getpid())'; true
	EOT
	assert_contains 'status 3' 'leads True'
}

@test "input that the command does not read is left to the next" {
	same <<-'EOT'
		seq 3000 >numbers
		some() { $T true; $T sh -c 'read -r line; echo $line'; $T dd bs=1 count=5000 status=none | cksum; $T cksum; }
		some <numbers
		cat numbers | some
	EOT
	assert_lacks 4294967295
}

@test "pipes break, full disks fail, and process substitution works" {
	not_on_gvisor "a broken pipe of the host's raises no signal"
	same <<-'EOT'
		$T yes | head -1; echo status ${PIPESTATUS[0]}
		$T echo hi >/dev/full 2>/dev/null; echo full $?
		$T sh -c 'cat "$1" >"${2#*=}"' - <(echo substituted) --to=>(rev); wait $!
		mkfifo seen
		$T sh -c 'exec >&-; read -r _ <seen' | { cat; echo closed; echo >seen; }
		{ yes; echo >seen; } | $T sh -c 'exec <&-; read -r _ <seen; echo unread'
	EOT
	assert_contains 'status 141' 'full 1' detutitsbus closed unread
}

@test "any other descriptor of the caller's is passed on only on request" {
	SCRIPT='echo private >file; $T sh -c "cat \$0 <&6; cat \$0; ls /proc/\$\$/fd" /dev/fd/5 5<file 6< <(echo private)'
	output=$(play "$INSTALLED task -q --")
	assert_lacks private
	assert_matches $'\n0\n1\n2$'
	SCRIPT='$T sh -c "echo kept >&3" 3>file; rev file'
	assert_equal "$(play "$INSTALLED task -q --preserve-fds 1 --")" tpek
}

@test "a job stops and goes on without a terminal, and its time limit still ends it" {
	not_on_gvisor "looks for the task in the host's ps"
	same <<-'EOT'
		set -m; mkfifo ready go
		is_stopped() { [[ $(ps -o stat= -C waiter) == T* && $(ps -o stat= $!) == T* ]]; }
		cp /bin/sh waiter
		$T ./waiter -c 'echo >ready; read -r _ <go; exit 5' &
		set +m; read -r <ready; kill -TSTP $!
		until is_stopped; do sleep 0.01; done 2>/dev/null
		kill -CONT $!; echo >go; wait $! 2>/dev/null; echo status $?
	EOT
	assert_contains 'status 5'
	SCRIPT='$T sh -c "kill -STOP \$\$"'
	output=$(play "$INSTALLED task --time 100ms --" timeout -s KILL 30)
	assert_contains 'time limit'
}

@test "each stream is on the terminal or where it was redirected" {
	same_on_terminal <<-'EOT'
		echo 'for fd in 0 1 2; do [ -t $fd ] && echo "$fd is a terminal"; done; echo error >&2' >streams
		$T sh streams 2>err; rev err
		$T sh streams >out; rev out
		echo | $T sh streams
		stty erase ^H; $T stty -a
	EOT
	assert_contains rorre 'lanimret a si 2' 'erase = ^H' 'rows 31'
}

@test "a command runs in the background of a terminal, as under timeout" {
	same_on_terminal <<-'EOT'
		timeout 20 $T echo ran; echo status $?
		timeout 0.2 $T cat; echo status $?
	EOT
	assert_contains ran 'status 0' 'status 124'
}

@test "Ctrl-Z stops the job and its script, and fg continues them" {
	same_on_terminal <<-'EOT'
		set -m; before=$(stty -g)
		echo 'import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT])
		print(r"[type \x1a]"); signal.sigwait([signal.SIGCONT]); print(r"[type on\n]"); print("read", input())' >agent.py
		sh -c '$T python3 -S agent.py; echo script $?'; echo status $?
		[ "$(stty -g)" = "$before" ] && fg
		[ "$(stty -g)" = "$before" ] && echo restored
	EOT
	assert_contains 'status 148' 'read on' 'script 0' restored
}

@test "a command that suspends itself returns to the shell" {
	same_on_terminal <<-'EOT'
		set -m
		$T sh -c 'echo bye; kill -TSTP 0; echo back; kill -STOP $$; echo "[type on\x0a]"; head -1 | rev'
		echo status $?; fg; echo status $?; fg
	EOT
	assert_contains 'status 148' back 'status 147' 'no^M'
}

@test "a background job stops only when it reads the terminal" {
	same_on_terminal <<-'EOT'
		set -m; stty -echo
		$T sh -c 'read -r line; echo "read $line"' &
		wait $! 2>/dev/null; echo status $?
		echo '[type on\n]'; until read -rt 0; do sleep 0.01; done; fg >/dev/null
	EOT
	assert_contains 'status 149' 'read on'
}

@test "in a pipeline the keys go to whoever reads them" {
	not_on_gvisor 'opens /dev/tty'
	same_on_terminal <<-'EOT'
		mkfifo over
		$T sh -c 'echo; read -r _ <over' | { read -r; echo '[type pager\n]'; head -1 /dev/tty | rev; echo >over; }
		echo data | $T sh -c 'stty -echo </dev/tty; echo "[type secret\x0a]"; head -qn1 /dev/tty - | rev'
	EOT
	assert_contains regap terces atad
}

@test "Ctrl-C ends the script too, and a resize is noticed" {
	same_on_terminal <<-'EOT'
		$T sh -c 'trap "stty size; kill \$!; exit" WINCH; sleep 600 & echo "[resize]"; wait' 2>/dev/null </dev/tty
		for round in 1 2; do $T python3 -Sc 'import signal; signal.signal(2, signal.SIG_DFL); print(r"[type \x03]"); signal.pause()'; done
	EOT
	assert_contains '40 120' 'ended with -2'
}
