/* One benchmark on a machine at a time: a flock, which dies with its holder, on a file that names the holder. */

#define LOCK_HEADING "farm lock: "

static int machine_lock = -1;

/* Every user must be able to take it, in a folder where anyone may have planted a link. */
static int open_lock(const char *path) {
    int flags = O_RDWR | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK;
    mode_t mask = umask(0);
    int lock = open(path, flags | O_CREAT | O_EXCL, 0666);
    umask(mask);
    /* Without O_CREAT, which Linux refuses on another user's file in /tmp. */
    if (lock < 0 && errno == EEXIST) lock = open(path, flags);
    if (lock < 0) fail("open the lock", path);

    struct stat file;
    char start[sizeof LOCK_HEADING] = "";
    fstat(lock, &file);
    if (!S_ISREG(file.st_mode) || (pread(lock, start, sizeof start - 1, 0) > 0 && strcmp(start, LOCK_HEADING))) {
        errno = EEXIST;
        fail("overwrite a file that is not a lock,", path);
    }
    return lock;
}

static void interrupt(int signal) { (void)signal; }

static void wait_for(int lock, const char *path) {
    struct sigaction action = {.sa_handler = interrupt};
    sigaction(SIGALRM, &action, NULL);
    char told[256] = "?";
    for (;;) {
        /* Blocking hands the lock over at once; the timer leaves room for heartbeats. */
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200000}, {0, 200000}}, NULL);
        int cause = flock(lock, LOCK_EX) ? errno : 0;
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
        if (!cause) return;
        if ((errno = cause) != EINTR) fail("lock", path);
        char holder[sizeof told] = "";
        if (pread(lock, holder, sizeof holder - 1, strlen(LOCK_HEADING)) >= 0 && strcmp(holder, told))
            reply("held", strcpy(told, holder));
        attend();
    }
}

static void take_lock(const char *given, const char *holder) {
    char path[PATH_MAX];
    int in_home = given[0] == '~' && getenv("HOME");
    snprintf(path, sizeof path, "%s%s", in_home ? getenv("HOME") : "", given + in_home);
    while (machine_lock < 0) {
        int lock = open_lock(path);
        wait_for(lock, path);
        /* If the file was removed meanwhile, others now lock a new one. */
        struct stat held, named;
        if (!fstat(lock, &held) && !stat(path, &named) && held.st_ino == named.st_ino) machine_lock = lock;
        else close(lock);
    }
    /* The name is a courtesy: a full /tmp must not stop the run. */
    if (!ftruncate(machine_lock, 0) && !lseek(machine_lock, 0, SEEK_SET))
        dprintf(machine_lock, LOCK_HEADING "%s\n", holder);
    reply("done", "");
}
