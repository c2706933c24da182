#include <iostream>

int main() {
    char line[16];
    std::cin.getline(line, sizeof line);
    std::cout << line << std::endl;
}
