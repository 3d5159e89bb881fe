# run_jobs WORKERS COUNT calls the functions job_0, job_1, ... and prints "@job NUMBER STATUS OUTPUT" for each.

work() {
    number=0
    while [ "$number" -lt "$1" ]; do
        # Under `set -C` only one worker can create a file, and that one takes the job.
        if true 2>/dev/null >"claim.$number"; then
            output=$( (job_"$number") 2>&1)
            # One short write, so that workers do not mix their reports.
            printf '\n@job %s %s %.3000s\n' "$number" "$?" "$output"
        fi
        number=$((number + 1))
    done
}

run_jobs() {
    rm -f claim.*
    set -C
    workers=0
    while [ "$workers" -lt "$1" ]; do
        work "$2" &
        workers=$((workers + 1))
    done
    wait
}
