#include "tourney/skittles.hpp"

using namespace tourney;

// One friend. tourney/skittles.hpp documents the available state.
class Player : public Friend {
    Mouthful eat() override {
        int worst = -1;
        for (int color = 0; color < colors; color++) {
            if (hand[color] == 0) continue;
            if (!tried[color]) return {color, 1};
            if (worst < 0 || tastes[color] < tastes[worst]) worst = color;
        }
        return {worst, tastes[worst] > 0 ? hand[worst] : 1};
    }

    std::optional<Trade> offer() override {
        return std::nullopt;  // or Trade{give, want}: a count per color in each, with equal sums
    }

    std::optional<Offer> accept(const std::vector<Offer>& open) override {
        for (const Offer& offer : open) {
            double gain = 0;
            for (int c = 0; c < colors; c++) gain += tastes[c] * (offer.give[c] - offer.want[c]);
            if (gain > 0 && can_pay(offer)) return offer;
        }
        return std::nullopt;
    }
};

int main() {
    Player player;
    return Seat::play({&player});
}
