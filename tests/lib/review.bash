# shellcheck shell=bash
# A workspace, $WORK, to review and to apply to, as root or as an ordinary user. Load task.bash first.

review_setup() {
	empty_bundle
	WORK=$BUNDLE/project OUT=$BUNDLE/out OWNER=0
	FILE=$OUT/r.tar
	# shellcheck disable=SC2034 # task.bash reads it
	CALL_SECONDS=60
	CALLER=(env HOME=/run/home LC_ALL=C)
	[ "${VARIANT:-user}" = root ] || CALLER+=("${AS_USER[@]}") OWNER=$USER_ID
	mkdir -p "$WORK"/{src/deep,tree,again} "$OUT"
	cd "$WORK" || return
	echo old | tee edited removed plain script src/{a,b,deep/c} tree/leaf again/former >/dev/null
	own
}

own() { chown -hR "$OWNER:$OWNER" "$BUNDLE"; }
apply() { try agent_runc apply "$FILE" "$@"; }

# review SCRIPT [FLAG...]
review() {
	try agent_runc task --review "$FILE" "${@:2}" -- sh -ec "$1"
	assert_success
}

# A script that prints every name, type, mode, target and content.
LISTING='find . -mindepth 1 \( -printf "%p %y %m %l\n" -type f -exec cksum {} \; \) | sort'
listing() { LC_ALL=C sh -c "$LISTING"; }

# A script that makes every kind of change.
# shellcheck disable=SC2034
EVERYTHING='echo new | tee edited >added; rm removed; rm -r src; chmod +x script; ln added twin; ln -s edited link
	rm plain; mkdir plain; echo new >plain/in; rm -r tree; echo new >tree; rm -r again; mkdir again; touch again/later
	mkdir -p closed/in; echo new >closed/in/f; chmod 555 closed/in; mkfifo pipe; truncate -s 1M hole'

# craft ENTRY...: writes $FILE as a plain layer. An entry is NAME, NAME/, NAME->TARGET, NAME=>TARGET or NAME%.
craft() {
	python3 -c '
import io, sys, tarfile
with tarfile.open(sys.argv[1], "w") as archive:
    for word in sys.argv[2:]:
        entry = tarfile.TarInfo(word)
        for mark, kind in ("->", tarfile.SYMTYPE), ("=>", tarfile.LNKTYPE), ("%", tarfile.CHRTYPE):
            if mark in word:
                (entry.name, entry.linkname), entry.type = word.split(mark), kind
        if word.endswith("/"):
            entry.type, entry.mode = tarfile.DIRTYPE, 0o755
        entry.size = 4 * entry.isreg()
        archive.addfile(entry, io.BytesIO(b"new\n"))' "$FILE" "$@"
}

# assert_refused_whole TEXT [ARGUMENT...]: `apply` fails with TEXT, and changes nothing in or beside the workspace.
assert_refused_whole() {
	local before
	before=$(cd "$BUNDLE" && listing)
	apply "${@:2}"
	assert_status 1
	assert_contains "$1"
	assert_equal "$(cd "$BUNDLE" && listing)" "$before"
}
