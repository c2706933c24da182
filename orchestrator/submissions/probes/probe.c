#include <stdio.h>

int main(void) {
    char line[16];
    return !fgets(line, sizeof line, stdin) || fputs(line, stdout) < 0;
}
