#!/usr/bin/env bats
# shellcheck disable=SC2016
# variants: root userns user
# seconds: 15
# Throwaway layers and `diff`: as root, as root with a user namespace, and as an ordinary user.
# rigs: gvisor

load ../lib/all
load ../lib/user
load ../lib/sandbox

setup_file() {
	install_runtime
	add_user "$TMPDIR/home"
}

runtime() { env -C / timeout --foreground -k 2 30 "${CALLER[@]}" "$INSTALLED" --root "$STATE" "$@" 3>&- 4>&-; }

setup() {
	busybox_bundle
	WORK=$BUNDLE/work LAYER=$BUNDLE/layer.tar CALLER=() OWNER=0
	mkdir -p "$WORK/tree/branch"
	echo old | tee "$WORK"/{edited,removed,tree/leaf,tree/kept,tree/branch/twig} >/dev/null
	case $VARIANT in
	userns) OWNER=100000 && user_namespace ;;
	user) as_ordinary_user ;;
	esac
	chown -hR "$OWNER:$OWNER" "$ROOTFS" "$WORK"
	config '.root.readonly = false | .mounts |= map(select(.destination != "/tmp"))'
	bind_mount "$WORK" /mnt/work
	annotate ephemeral true
	annotate ephemeral.paths /mnt/work
}

as_ordinary_user() {
	CALLER=(env "HOME=$TMPDIR/home" "${AS_USER[@]}") OWNER=$USER_ID STATE=/run/user/$USER_ID/state-$BATS_TEST_NUMBER
	rm "$CONFIG"
	chown "$USER_ID" "$BUNDLE"
	runtime spec --rootless --bundle "$BUNDLE"
	config '.process.terminal = false | .mounts |= map(select(.destination != "/sys")) |
		.linux.namespaces += [{type: "network"}]'
}

fingerprint() { find "$ROOTFS" "$WORK" -printf '%p %m %s %C@\n' | sort | md5sum; }
run_and_keep() { run_sh "set -e; cd /mnt/work; $1" --keep && assert_success; }
save_layer() { runtime diff --tar - "$ID" >"$LAYER" 2>"$BUNDLE/warnings"; }
list_layer() { try tar -tf "$LAYER"; }

CHANGES='echo new >/etc/added; echo new >edited; rm removed; rm -r tree; mkdir tree; echo new >tree/kept'

@test "the task sees its writes, and the host sees none, not even mount points" {
	before=$(fingerprint)
	run_sh "cd /mnt/work; $CHANGES; cat /etc/added edited; ls . tree | xargs"
	assert_output new new '.: edited tree tree: kept'
	assert_equal "$(fingerprint)" "$before"
	assert_nothing_left
	annotate ephemeral ' Off '
	annotate ephemeral.paths ''
	run_sh "cd /mnt/work; $CHANGES"
	assert_equal "$(cat "$ROOTFS/etc/added" "$WORK/edited")" $'new\nnew'
}

@test "tasks share a root that is a read-only overlay" {
	mkdir "$BUNDLE"/{empty,merged}
	mount -t overlay -o "ro,lowerdir=$ROOTFS:$BUNDLE/empty" overlay "$BUNDLE/merged"
	config '.root.path = "merged"'
	annotate ephemeral YES
	set_args sh -c 'echo first >/mine; echo ready; exec sleep 600'
	start_container
	await has_printed ready
	ID=other run_sh 'test ! -e /mine && echo second >/mine && cat /mine'
	assert_output second
	exec_sh 'cat /mine'
	assert_output first
	try runtime diff "$ID"
	assert_output 'A /mine'
	runtime delete --force "$ID"
	umount "$BUNDLE/merged"
	assert_nothing_left
}

@test "read-only, the mount's restrictions, and the top's owner and mode are kept" {
	not_on_gvisor 'reads the mount table'
	chmod 2750 "$WORK"
	bind_mount "$WORK" /ro ro
	bind_mount "$WORK" '/no exec' noexec nosuid nodev
	annotate ephemeral.paths '/ro/, /no?exec'
	config '.root.readonly = true'
	run_sh 'touch /x /ro/x "/no exec/x" 2>&1 | grep -c Read-only; stat -c "%a %u" /no*; grep -o "exec rw,nosuid,nodev,noexec" /proc/self/mountinfo'
	assert_output 2 '2750 0' 'exec rw,nosuid,nodev,noexec'
	[ ! -e "$WORK/x" ]
}

@test "the layers together are capped in bytes and in files" {
	annotate ephemeral.size '2 MB'
	run_sh 'head -c 1500000 /dev/zero >/a && echo fits; cp /a /mnt/work/b'
	assert_contains fits 'No space left'
	run_sh 'mkdir $(seq 600) 2>&1 | tail -n 1'
	assert_contains 'No space left'
}

@test "what cannot have a layer is refused" {
	bind_mount "$WORK/edited" /file
	for case in '/file:single file' '/mnt/work/tree:list that instead' '/etc:no bind mount' 'work:absolute'; do
		annotate ephemeral.paths "${case%:*}"
		assert_refused ephemeral.paths "${case#*:}"
	done
	annotate ephemeral.paths /mnt/work
	mount -t tmpfs tmpfs "$WORK/tree"
	try_create
	umount "$WORK/tree"
	assert_error "$WORK/tree is a mount"
	annotate ephemeral.size 512
	assert_refused 'like 512M'
	annotate ephemeral maybe
	assert_refused 'true or false'
}

@test "a layer that another mount covers through a link is refused" {
	ln -s /mnt/work "$ROOTFS/alias"
	bind_mount "$WORK" /alias
	assert_refused 'place of the throwaway layer at /mnt/work'
}

@test "a Pod's container that lacks the mount skips it" {
	[ "$VARIANT" = root ] || skip 'needs no more than one caller'
	set_args sleep 600
	start_container
	member_bundle
	config '.root.readonly = false'
	run_sh 'touch /made'
	assert_success
	[ ! -e "$ROOTFS/made" ]
}

@test "a Pod's containers share one layer over a volume, which outlasts each and ends with the Pod" {
	[ "$VARIANT" = root ] || skip 'a layer is shared only without a user namespace'
	local before pause=$ID
	in_pod() { config --arg id "$pause" '.annotations["io.kubernetes.cri.sandbox-id"] = $id'; }
	member() {
		busybox_bundle "member-$1"
		set_network "/proc/$(runtime state "$pause" | jq .pid)/ns/net"
		in_pod
		bind_mount "$WORK" /mnt/work "${@:2}"
	}
	in_pod
	set_args sleep 600
	start_container
	before=$(find "$WORK" -printf '%p %s %C@\n')
	member looker
	try runtime policy check --bundle "$BUNDLE"
	assert_success
	not grep -F "$STATE" /proc/self/mountinfo
	run_sh true --keep
	try runtime diff "$ID"
	assert_lacks /mnt/work
	runtime delete "$ID"
	member filler
	run_sh 'cd /mnt/work; echo filled >edited; rm removed; touch /in-its-root || :'
	assert_success
	member reader ro
	run_sh 'cd /mnt/work; cat edited; ls removed /in-its-root; touch new' --keep
	assert_contains filled 'removed: No such' 'in-its-root: No such' Read-only
	try runtime diff "$ID"
	assert_contains 'C /mnt/work/edited' 'D /mnt/work/removed'
	runtime delete "$ID"
	assert_equal "$(find "$WORK" -printf '%p %s %C@\n')" "$before"
	runtime delete --force "$pause"
	assert_nothing_left
	not grep -F "$STATE" /proc/self/mountinfo
}

@test "a Pod's layer that could not be made fails each attempt, and leaves the volume mounted nowhere" {
	[ "$VARIANT" = root ] || skip 'a layer is shared only without a user namespace'
	local pause=$ID
	config --arg id "$pause" '.annotations["io.kubernetes.cri.sandbox-id"] = $id'
	set_args sleep 600
	start_container
	member_bundle
	config --arg id "$pause" '.annotations["io.kubernetes.cri.sandbox-id"] = $id'
	mkdir "$BUNDLE"/{a,b,c,d}
	mount -t overlay -o "lowerdir=$BUNDLE/a:$BUNDLE/b" overlay "$BUNDLE/c"
	mount -t overlay -o "lowerdir=$BUNDLE/c:$BUNDLE/b" overlay "$BUNDLE/d"
	bind_mount "$BUNDLE/d" /mnt/work
	for _ in first second; do
		try_run
		assert_error 'overlays stack only two deep'
	done
	assert_equal "$(grep -cF "$STATE" /proc/self/mountinfo)" 1
	umount "$BUNDLE"/{d,c}
}

@test "scrubbing, secrets and trust work on top" {
	echo 'machine example.com password fake-password' >"$WORK/.netrc"
	echo fake-token-0123456789 >"$WORK/token"
	chown "$OWNER:$OWNER" "$WORK/token" "$WORK/.netrc" "$BUNDLE" "$CONFIG"
	bind_mount "$BUNDLE" /bundle
	annotate ephemeral.paths '/mnt/work /bundle'
	annotate egress.allow allowed.test
	annotate secrets /mnt/work/token@allowed.test
	run_and_keep 'cat .netrc /bundle/config.json || :; test -s token; cat token; grep -c BEGIN "$SSL_CERT_FILE"'
	assert_lacks fake-password fake-token-0123456789 ociVersion
	try runtime diff "$ID"
	assert_output
}

@test "diff lists the changes until delete" {
	run_and_keep "$CHANGES; touch \"\$(printf 'a\\n\\033b')\""
	has_status stopped
	try runtime diff "$ID"
	assert_output 'C /etc' 'A /etc/added' 'C /mnt/work' 'A /mnt/work/a\x0a\x1bb' 'C /mnt/work/edited' \
		'D /mnt/work/removed' 'C /mnt/work/tree' 'D /mnt/work/tree/branch' 'D /mnt/work/tree/leaf' 'C /mnt/work/tree/kept'
	assert_equal "$(runtime diff --format json "$ID" | jq -c '[.added[0], .changed[0], .deleted[0]]')" \
		'["/etc/added","/etc","/mnt/work/removed"]'
	runtime delete "$ID"
	assert_nothing_left
	config '.annotations = {}'
	run_and_keep :
	try runtime diff "$ID"
	assert_error 'no throwaway layer'
}

@test "the archive is an OCI layer" {
	python3 -c 'import os, sys; os.setxattr(sys.argv[1], "user.colour", b"blue")' "$WORK/edited"
	run_and_keep "$CHANGES; ln edited twin; mkdir .wh.edited; touch .wh.edited/inner é"
	save_layer
	grep -qF '/mnt/work/.wh.edited: left out' "$BUNDLE/warnings"
	LC_ALL=C.UTF-8 list_layer
	assert_output etc/ etc/added mnt/work/{,edited,.wh.removed,tree/,tree/.wh..wh..opq,tree/kept,twin,é}
	try tar --numeric-owner --xattrs --xattrs-include='*' -tvvf "$LAYER"
	assert_contains 'twin link to mnt/work/edited' user.colour ' 0/0 '
	assert_lacks overlay " $((OWNER + !OWNER))/"
	assert_equal "$(tar -xOf "$LAYER" mnt/work/edited)" new
}

@test "links, FIFOs, holes, closed files and deep trees do not trouble the archive" {
	not_on_gvisor 'FIFOs are not shared with the host'
	echo host-only >"$BUNDLE/private"
	run_and_keep "ln -s $BUNDLE/private link; rm -r tree; ln -s $BUNDLE tree; mkfifo pipe"'
		echo start >sparse; truncate -s 100G sparse; echo end >>sparse; truncate -s 1G hole; truncate -s 9000G huge
		mkdir closed; echo inside >closed/file; chmod 0 closed/file closed
		deep=$(seq -s / 700); mkdir -p $deep $deep-2/$(seq -s / 300); mv 1 first; mkdir -p $deep; mv first $deep'
	save_layer
	grep -q 'longer than 4095 bytes' "$BUNDLE/warnings"
	grep -q 'huge: left out' "$BUNDLE/warnings"
	not grep -q host-only "$LAYER"
	tar -xf "$LAYER" -C "$BUNDLE" mnt/work/{link,tree,pipe,sparse,hole,closed}
	cd "$BUNDLE/mnt/work"
	[ -L link ] && [ -L tree ] && [ -p pipe ] || fail 'a file changed its type'
	assert_equal "$(head -c 5 sparse) $(tail -c 4 sparse) $(stat -c %s hole) $(<closed/file)" 'start end 1073741824 inside'
}

@test "a running task that swaps a directory for a link leads the archive nowhere" {
	mkdir "$BUNDLE/private"
	echo host-only >"$BUNDLE/private/file"
	set_args sh -c "echo ready; while :; do mkdir /d; echo own >/d/file; rm -r /d; ln -s $BUNDLE/private /d; rm /d; done"
	start_container
	await has_printed ready
	for _ in {1..20}; do
		save_layer
		not grep -q host-only "$LAYER"
		list_layer
		[[ $output != *d/file* || $output == d/$'\n'* ]] || fail 'an entry lies below a link'
	done
}

@test "delete --force clears up after a create that did not finish" {
	create_container
	jq '.complete = false' "$STATE/$ID/state.json" >"$BUNDLE/state.json"
	cat "$BUNDLE/state.json" >"$STATE/$ID/state.json"
	rm "$STATE/$ID/config.json"
	runtime delete --force "$ID"
	assert_nothing_left
	try_create --pid-file /no/such/directory
	assert_error --pid-file
	assert_nothing_left
}
