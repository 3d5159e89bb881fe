/* The host's files: cache/, a flat folder with a bound on its size, and scratch/, a folder for each session. */

static double cache_bound;
static char scratch[] = "scratch/XXXXXX";
static int scratch_claim = -1; /* locked for as long as this session lives */
static int cache_claim = -1;   /* shared among the sessions that rely on the cache */

static int remove_one(const char *path, const struct stat *file, int kind, struct FTW *place) {
    (void)file, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_tree(const char *path) { nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS); }

static const char *inside(const char *folder, const char *name) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void open_files(void) {
    char cache[PATH_MAX];
    if (!realpath("cache", cache)) fail("find", "the cache");
    setenv("CACHE", cache, 1);
    if (!mkdtemp(scratch)) fail("make a folder in", "the workdir");
    /* Compilers that are killed leave their temporary files behind. */
    if (realpath(scratch, cache)) setenv("TMPDIR", cache, 1);
    /* It gets its name once it is locked, so that no one takes the folder for abandoned. */
    char draft[PATH_MAX];
    scratch_claim = open(strcpy(draft, inside(scratch, ".draft")), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    flock(scratch_claim, LOCK_EX);
    rename(draft, inside(scratch, ".claim"));
    cache_claim = open("cache.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

/* Removes what a reboot left behind. */
static void sweep_scratch(void) {
    glob_t claims;
    if (glob("scratch/*/.claim", 0, NULL, &claims)) return;
    for (char **path = claims.gl_pathv; *path; path++) {
        if (!strncmp(*path, scratch, strlen(scratch))) continue;
        int claim = open(*path, O_RDWR);
        if (!flock(claim, LOCK_EX | LOCK_NB)) remove_tree(dirname(*path));
        close(claim);
    }
    globfree(&claims);
}

typedef struct {
    const char *path;
    time_t used;
    double bytes;
} Entry;

static int newest_first(const void *a, const void *b) {
    time_t first = ((const Entry *)a)->used, second = ((const Entry *)b)->used;
    return (first < second) - (first > second);
}

static void evict(void) {
    glob_t found;
    if (glob("cache/*", GLOB_NOSORT, NULL, &found)) return;
    Entry *entries = calloc(found.gl_pathc, sizeof *entries);
    size_t count = 0;
    struct stat file;
    for (char **path = found.gl_pathv; entries && *path; path++)
        if (!lstat(*path, &file)) entries[count++] = (Entry){*path, file.st_mtime, 512.0 * file.st_blocks};
    if (count) qsort(entries, count, sizeof *entries, newest_first);
    double kept = 0;
    for (size_t i = 0; i < count; i++)
        if ((kept += entries[i].bytes) > cache_bound) unlink(entries[i].path);
    free(entries);
    globfree(&found);
}

/* Machines may share a home folder: the last one to use the cache trims it. */
static void trim(void) {
    sweep_scratch();
    if (!flock(cache_claim, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK) evict();
    flock(cache_claim, LOCK_SH);
}

/* Names each file of a list that is missing or cut short, and marks the others as used. */
static void report_missing(char *list) {
    char name[256];
    long long size;
    struct stat file;
    for (char *line = strtok(list, "\n"); line; line = strtok(NULL, "\n")) {
        if (sscanf(line, "%255s %lld", name, &size) != 2) continue;
        const char *path = inside("cache", name);
        if (stat(path, &file) || file.st_size != size || utimes(path, NULL)) reply("missing", name);
    }
    reply("done", "");
}

/* Writes the body of a request to a file, which appears whole or not at all. */
static void receive_file(const char *folder, const char *name, size_t size) {
    static char chunk[1 << 16];
    char draft[PATH_MAX];
    FILE *file = fopen(strcpy(draft, inside(scratch, ".incoming")), "w");
    int cause = file ? 0 : errno;
    /* Reads on after an error: a controller that is still sending would not hear of it. */
    for (size_t got; size; size -= got) {
        got = receive(chunk, size < sizeof chunk ? size : sizeof chunk);
        if (!cause && fwrite(chunk, 1, got, file) != got) cause = errno;
    }
    if (file && fclose(file) && !cause) cause = errno;
    if ((errno = cause) || rename(draft, inside(folder, name))) fail("write in", "the workdir");
}
