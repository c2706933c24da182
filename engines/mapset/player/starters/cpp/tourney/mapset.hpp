// The two roles of Map that Set.
#pragma once

#include <optional>

#include "seat.hpp"

namespace tourney {

// The result of the previous round.
struct Previous {
    std::vector<int> mapping;               // the values of the arguments 1 to n
    std::vector<int> guess;                 // empty if it was illegal or never made
    int cost;                               // the query count if the guess was correct, else 10n
    // Adversary only: the round's first queries, each sorted and without duplicates.
    // At most n queries, with at most 32n arguments in total.
    std::vector<std::vector<int>> queries;
    int query_count = 0;  // adversary only: the round's total number of queries
};

// The state common to both roles.
class Series : public Seat {
protected:
    int n = 0;                         // arguments and values run from 1 to n
    int rounds = 0, round_number = 0;  // the round count, and the current zero-based index
    std::optional<Previous> previous;  // none in the first round, and the last round in end()

    using Seat::Seat;

private:
    void prepare() final {
        n = request["params"]["n"].as_int();
        rounds = request["params"]["rounds"].as_int();
    }

    void track() final {
        round_number = request["round"].as_int(rounds);
        const Json& report = request["previous"];
        if (report.is_null()) return;
        previous = {report["mapping"].as_ints(), report["guess"].as_ints(),
                    report["cost"].as_int(), {}};
        previous->query_count = report["query_count"].as_int(0);
        for (const Json& query : report["queries"].items)
            previous->queries.push_back(query.as_ints());
    }
};

class Guesser : public Series {
protected:
    Guesser() : Series("guesser") {}

    // Play a round: ask() as often as you like, and return the values of 1 to n.
    virtual std::vector<int> solve() = 0;

    // Returns the sorted set of the values of `arguments`.
    std::vector<int> ask(const std::vector<int>& arguments) {
        reply(field("query", arguments));
        if (request["answer"].is_null()) throw QueryLimitError();
        return request["answer"].as_ints();
    }

private:
    struct QueryLimitError {};  // unwinds solve() at the limit of 10n queries

    void answer() final {
        try {
            reply(field("guess", solve()));
        } catch (QueryLimitError) {
            std::printf("round %d ended after %d queries\n", round_number, 10 * n);
        }
    }
};

class Adversary : public Series {
protected:
    Adversary() : Series("adversary") {}

    // Return the values of the arguments 1 to n for the next round.
    virtual std::vector<int> mapping() = 0;

private:
    void answer() final { reply(field("mapping", mapping())); }
};

}  // namespace tourney
