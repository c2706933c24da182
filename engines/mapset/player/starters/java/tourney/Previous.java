package tourney;

import java.util.ArrayList;
import java.util.List;

/** The result of the previous round. */
public final class Previous {
    /** The values of the arguments 1 to n. `guess` is empty if it was illegal or never made. */
    public final int[] mapping, guess;
    /** The query count if the guess was correct, else 10n. */
    public final int cost;
    /**
     * Adversary only: the round's first queries, each sorted and without duplicates.
     * At most n queries, with at most 32n arguments in total.
     */
    public final List<int[]> queries = new ArrayList<>();
    /** Adversary only: the round's total number of queries. */
    public final int queryCount;

    Previous(Json previous) {
        mapping = previous.get("mapping").asInts();
        guess = previous.get("guess").asInts();
        cost = previous.get("cost").asInt();
        queryCount = previous.get("query_count").asInt(0);
        for (Json query : previous.get("queries").items()) queries.add(query.asInts());
    }
}
