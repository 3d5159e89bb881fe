/* Runs a script in a process group of its own, which does not outlive the request or the supervisor. */

static pid_t group;

static void end_group(void) {
    if (group) kill(-group, SIGKILL);
    while (group && waitpid(-group, NULL, 0) > 0) continue;
    group = 0;
}

/* The group's leader only waits for the supervisor to die, so that even SIGKILL leaves no orphan. */
static int start_group(void) {
    int lifeline[2];
    if (pipe(lifeline) || (group = fork()) < 0) group = 0, fail("start", "a process");
    if (!group) {
        char nothing;
        setpgid(0, 0);
        close(lifeline[1]);
        while (read(lifeline[0], &nothing, 1) < 0) continue;
        kill(0, SIGKILL);
    }
    setpgid(group, group);
    close(lifeline[0]);
    fcntl(lifeline[1], F_SETFD, FD_CLOEXEC);
    return lifeline[1];
}

/* A shell around the script reports its status on descriptor 3, so that one poll sees output and exit alike. */
static void start_script(int pipes[3][2]) {
    pid_t script = fork();
    if (script < 0) fail("start", "a process");
    if (script) return;
    setpgid(0, group);
    signal(SIGPIPE, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), 0);
    for (int i = 0; i < 3; i++) dup2(pipes[i][1], i + 1);
    if (!chdir(scratch)) execl("/bin/sh", "sh", "-c", "/bin/sh .script 3>&-; printf $? >&3", (char *)NULL);
    _exit(127);
}

static void run_script(double seconds, double limit) {
    enum { OUT, ERR, STATUS, CONTROLLER, STREAMS, MAX_STDERR = 1 << 16 };
    int lifeline = start_group(), pipes[3][2];
    struct pollfd streams[STREAMS] = {[CONTROLLER] = {0, POLLIN, 0}};
    for (int i = OUT; i <= STATUS; i++) {
        if (pipe(pipes[i])) fail("open", "a pipe");
        for (int end = 0; end < 2; end++) fcntl(pipes[i][end], F_SETFD, FD_CLOEXEC);
        streams[i] = (struct pollfd){pipes[i][0], POLLIN, 0};
    }
    start_script(pipes);
    for (int i = OUT; i <= STATUS; i++) close(pipes[i][1]);

    const char *outcome = NULL;
    char status[8] = "143", chunk[REPLY_BYTES]; /* as for SIGTERM, if the shell around it dies too */
    double deadline = now() + seconds, printed[2] = {0, 0};
    while (!outcome) {
        double left = deadline - now(), nap = left < 0 || !group ? 0 : left < patience / 2 ? left : patience / 2;
        poll(streams, STREAMS, (int)(nap * 1000) + !!group);
        attend();
        for (int i = OUT; i <= ERR; i++) {
            ssize_t size = streams[i].revents ? read(streams[i].fd, chunk, sizeof chunk) : -1;
            if (size == 0) streams[i].fd = -1;
            if (size <= 0) continue;
            if (i == OUT || printed[ERR] < MAX_STDERR) reply_bytes(i == OUT ? "out" : "err", chunk, size);
            printed[i] += size;
        }
        if (printed[OUT] > limit) outcome = "flood";
        else if (!group && !streams[OUT].revents && !streams[ERR].revents) outcome = "exit";
        else if (streams[STATUS].revents) {
            ssize_t size = read(streams[STATUS].fd, status, sizeof status - 1);
            if (size > 0) status[size] = 0;
            streams[STATUS].fd = -1;
            end_group(); /* and go on until its output is drained */
        } else if (left < 0) outcome = "late";
    }
    end_group();
    close(lifeline);
    for (int i = OUT; i <= STATUS; i++) close(pipes[i][0]);
    reply(outcome, status);
}
