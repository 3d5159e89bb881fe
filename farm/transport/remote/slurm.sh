# On a login node: hands the pipe to a shell in one allocation. "$@" are the user's options of srun.
# srun does not read its stdin while it is queued, so `cat` is what notices that the controller has left.
(while sleep "$beat"; do printf '\0'; done) </dev/null &
{ cat; kill 0; } | {
    srun --job-name=farm "$@" --nodes=1 --ntasks=1 /bin/sh -c "echo '@farm allocated '; $shell"
    printf '\n@farm released \n'
    kill 0
}
exit
