#include <algorithm>

#include "tourney/gossip.hpp"

using namespace tourney;

// One guest. tourney/gossip.hpp documents the available state.
class Player : public Guest {
    Action turn() override {
        if (!shakes.empty() && nods.empty()) {  // the neighbors knew it already
            std::vector<int> free = free_chairs();
            std::shuffle(free.begin(), free.end(), random);
            return move(free);
        }
        Side side = random() % 2 ? Side::left : Side::right;
        if (random() % 2) return talk(side, known[random() % known.size()]);
        return listen(side);
    }
};

int main() {
    Player player;
    return Seat::play({&player});
}
