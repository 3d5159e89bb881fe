# Builds the supervisor unless it is there already, and becomes it. boot.py defines what is not defined here.
draft='' watcher=''
tidy() {
    [ -z "$watcher" ] || { kill -9 "$watcher" && wait "$watcher"; } 2>/dev/null
    [ -z "$draft" ] || rm -rf "$draft"
    draft='' watcher=''
}
fail() {
    tidy
    printf '\n@farm %s \n' "$1"
    exit 1
}

umask 077
cd 2>/dev/null
case $workdir in /*) ;; *) workdir=./$workdir ;; esac
# Nothing outside this folder is ever removed, whatever the workdir holds.
mkdir -p "$workdir/farm-files" && cd "$workdir/farm-files" || fail unwritable
[ -O . ] || { echo "it belongs to another user"; fail unwritable; }
mkdir -p cache scratch || fail unwritable
# Machines of several kinds may share a home folder. Slurm cannot signal a process with a space in its name.
supervisor=$PWD/cache/supervisor-$build-$(uname -s)-$(uname -m)
touch -c "$supervisor"
if [ ! -s "$supervisor" ]; then
    find . -maxdepth 1 -name 'draft.*' -mmin +60 -exec rm -rf {} +
    draft=$(mktemp -d "$PWD/draft.XXXXXX") || fail unwritable
    trap 'tidy; exit 1' HUP PIPE TERM
    # Until there is a supervisor, this is what ends a hung compiler when the controller leaves.
    exec 3<&0
    (read -r _ <&3; kill 0) &
    watcher=$!
    exec 3<&-
    (cd "$draft" && unpack) || fail unwritable
    (cd "$draft" && TMPDIR=$draft && export TMPDIR && compile) </dev/null || fail uncompiled
    emulate "$draft/supervisor" </dev/null || fail unrunnable
    mv -f "$draft/supervisor" "$supervisor" || fail unwritable
    tidy
fi
trap 'fail unrunnable' EXIT
start "$supervisor"
