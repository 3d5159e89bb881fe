/* The supervisor's end of the conversation that link.py describes. */

static double patience; /* the seconds of silence after which the controller counts as gone */
static double last_heard;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

/* Waits at most `seconds` for a descriptor. */
static int is_ready(int descriptor, short event, double seconds) {
    struct pollfd wanted = {descriptor, event, 0};
    return poll(&wanted, 1, (int)(seconds * 1000)) > 0;
}

/* A line is shorter than PIPE_BUF on Linux, so it neither blocks nor mixes with another writer's. */
enum { REPLY_BYTES = 2000 };

static void reply_bytes(const char *kind, const char *content, size_t size) {
    char line[2 * REPLY_BYTES + 32];
    char *end = line + sprintf(line, "@farm %s ", kind);
    for (size_t i = 0; i < size && i < REPLY_BYTES; i++) {
        *end++ = "0123456789abcdef"[(unsigned char)content[i] >> 4];
        *end++ = "0123456789abcdef"[content[i] & 15];
    }
    *end++ = '\n';
    for (char *next = line; next < end;) {
        ssize_t sent = is_ready(1, POLLOUT, patience) ? write(1, next, end - next) : -1;
        if (sent < 0) exit(1);
        next += sent;
    }
}

static void reply(const char *kind, const char *text) { reply_bytes(kind, text, strlen(text)); }

static void fail(const char *action, const char *path) {
    char message[REPLY_BYTES];
    snprintf(message, sizeof message, "cannot %s %s: %s", action, path, strerror(errno));
    reply("error", message);
    exit(1);
}

/* Reads some bytes, or exits if the controller has left. */
static size_t receive(char *into, size_t most) {
    ssize_t size = is_ready(0, POLLIN, patience) ? read(0, into, most) : 0;
    if (size <= 0) exit(1);
    last_heard = now();
    return size;
}

static char *receive_text(size_t size) {
    char *text = calloc(size + 1, 1);
    if (!text) fail("hold", "a request");
    for (size_t got = 0; got < size;) got += receive(text + got, size - got);
    return text;
}

/* During a long request: answers heartbeats, and exits if they have stopped. */
static void attend(void) {
    char beats[256];
    if (is_ready(0, POLLIN, 0)) {
        receive(beats, sizeof beats);
        reply("beat", "");
    }
    if (now() - last_heard > patience) exit(1);
}
