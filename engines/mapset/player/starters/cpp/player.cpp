// Both roles. To play only one, write `roles: guesser` or `roles: adversary` in submission.yaml.
#include "tourney/mapset.hpp"

using namespace tourney;

class MyGuesser : public Guesser {
    std::vector<int> solve() override {
        std::vector<int> values;
        for (int argument = 1; argument <= n; argument++) values.push_back(ask({argument})[0]);
        return values;
    }
};

class MyAdversary : public Adversary {
    std::vector<int> mapping() override {
        std::vector<int> values(n);
        for (int& value : values) value = 1 + random() % n;
        return values;
    }
};

int main() {
    MyGuesser guesser;
    MyAdversary adversary;
    return Seat::play({&guesser, &adversary});
}
