/* Serves one session on a host, and leaves nothing behind when the controller leaves or goes silent.
 *
 * Usage: supervisor SECONDS_OF_PATIENCE CACHE_MEGABYTES, in the folder that holds cache/ and scratch/.
 * It is C because macOS has no timeout, flock or setsid command. */
#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

#include "wire.h"

#include "cache.h"
#include "cpu.h"
#include "lock.h"
#include "script.h"

static void clean_up(void) {
    end_group();
    close(scratch_claim);
    remove_tree(scratch);
    if (machine_lock >= 0) trim();
    close(cache_claim);
    close(machine_lock);
    scratch_claim = cache_claim = machine_lock = -1;
}

/* Slurm and shutdowns send these. With stdin at its end, the next read exits in good order. */
static void hang_up(int signal) {
    (void)signal;
    dup2(open("/dev/null", O_RDONLY), 0);
}

static void serve(const char *request) {
    char name[256];
    double seconds, limit;
    size_t size;
    char *body = NULL;
    if (sscanf(request, "run %lf %lf %zu", &seconds, &limit, &size) == 3) {
        receive_file(scratch, ".script", size);
        run_script(seconds, limit);
    } else if (sscanf(request, "put %255s %zu", name, &size) == 2) {
        receive_file("cache", name, size);
    } else if (sscanf(request, "have %zu", &size) == 1) {
        report_missing(body = receive_text(size));
    } else if (sscanf(request, "lock %zu", &size) == 1) {
        body = receive_text(size);
        take_lock(body, body + strlen(body) + 1);
    } else if (!strcmp(request, "trim 0")) {
        trim();
        reply("done", "");
    } else if (!strcmp(request, "exit 0")) {
        clean_up();
        reply("done", "");
        exit(0);
    }
    free(body);
}

int main(int count, char **arguments) {
    if (count != 3) return 0; /* boot.sh only asks whether this runs */
    patience = atof(arguments[1]);
    cache_bound = atof(arguments[2]) * (1 << 20);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, hang_up);
    signal(SIGTERM, hang_up);
    open_files();
    atexit(clean_up);
    greet();
    for (;;) {
        char request[512];
        size_t length = 0;
        while (receive(request + length, 1) && request[length] != '\n' && length < sizeof request - 1) length++;
        request[length] = 0;
        serve(request);
    }
}
