// A protocol client that logs what it expects of its process, and replies to `start`.
#include <pthread.h>

#include <cstdio>
#include <cstring>

static int count_down(int depth) {
    volatile char frame[100] = {1};
    return depth ? count_down(depth - 1) + frame[0] : 0;
}

int main() {
    char start[1000], data[10] = "", log[10] = "";
    if (std::strstr(std::fgets(start, sizeof start, stdin), "\"packet\":2")) return count_down(-1);
    if (std::strstr(start, "\"packet\":3") && !popen("true", "r")) return std::perror("popen"), 1;
    std::FILE* file = std::fopen("../bot.log", "a+");
    std::fputs("new", file);
    std::rewind(file);
    std::fgets(log, sizeof log, file);
    std::fgets(data, sizeof data, std::fopen("weights.txt", "r"));
    int thread_count = 0;
    for (pthread_t thread; thread_count < 60; thread_count++)
        if (pthread_create(&thread, nullptr, [](void* result) { return result; }, nullptr)) break;
    std::fprintf(stderr,
                 "{\"log_file\": \"%s\", \"data\": \"%s\", \"temporary_file\": %d, "
                 "\"recursion\": %d, \"threads\": %d}\n",
                 log, data, std::tmpfile() != nullptr, count_down(300000), thread_count);
    std::puts("{}");
}
