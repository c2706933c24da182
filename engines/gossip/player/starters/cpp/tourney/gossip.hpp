// A guest in Wedding Gossip. A chair is a number: 10 * table + position.
#pragma once

#include "seat.hpp"

namespace tourney {

enum class Side { left, right };

// The return type of talk(), listen() and move().
struct Action {
    std::string fields;
};

// The action of a guest at your table.
struct Seen {
    int guest;
    bool talked;
    Side side;
};

class Guest : public Seat {
protected:
    int turns = 0, turn_number = 0;  // the number of turns, and the current one's zero-based index
    std::vector<int> known;          // your items, in the order learned
    std::vector<int> chairs;         // the guest on each chair, or -1
    std::vector<int> chair_of;       // the chair of each guest

    // These report the previous turn.
    int heard = -1, heard_from = -1;  // the item that you learned and who told it, or -1
    std::vector<int> nods, shakes;    // listeners to whom your item was new, and who knew it
    std::vector<Seen> table;          // empty if you chose to move

    Guest() : Seat("guest") {}

    // Return talk(...), listen(...) or move(...).
    virtual Action turn() = 0;

    // Tell an item that you know to the three chairs on that side.
    static Action talk(Side side, int item) {
        return {field("talk", encode_side(side)) + ',' + field("gossip", item)};
    }

    static Action listen(Side side) { return {field("listen", encode_side(side))}; }

    // Take the first of these chairs that is free when the move resolves.
    static Action move(const std::vector<int>& preferences) {
        std::vector<std::vector<int>> pairs;
        for (int chair : preferences) pairs.push_back({chair / 10, chair % 10});
        return {field("move", pairs)};
    }

    std::vector<int> free_chairs() const {
        std::vector<int> free;
        for (int chair = 0; chair < 100; chair++)
            if (chairs[chair] < 0) free.push_back(chair);
        return free;
    }

private:
    static const char* encode_side(Side side) { return side == Side::left ? "left" : "right"; }

    void prepare() final {
        turns = request["params"]["turns"].as_int();
        known = {request["gossip"].as_int()};
        chairs = request["chairs"].as_ints();
        chair_of.resize(90);
        for (int chair = 0; chair < 100; chair++)
            if (chairs[chair] >= 0) chair_of[chairs[chair]] = chair;
    }

    void track() final {
        turn_number = request["turn"].as_int(turns);
        std::vector<int> heard_fields = request["heard"].as_ints();
        heard = heard_fields.empty() ? -1 : heard_fields[0];
        heard_from = heard_fields.empty() ? -1 : heard_fields[1];
        if (heard > 0) known.push_back(heard);
        nods = request["nods"].as_ints();
        shakes = request["shakes"].as_ints();
        table.clear();
        for (const Json& row : request["table"].items) {
            Side side = row.items[2].as_string() == "left" ? Side::left : Side::right;
            table.push_back({row.items[0].as_int(), row.items[1].as_string() == "talk", side});
        }
        for (const Json& row : request["moved"].items) {
            int guest = row.items[0].as_int();
            chairs[chair_of[guest]] = -1;
            chair_of[guest] = 10 * row.items[1].as_int() + row.items[2].as_int();
            chairs[chair_of[guest]] = guest;
        }
    }

    void answer() final { reply(turn().fields); }
};

}  // namespace tourney
