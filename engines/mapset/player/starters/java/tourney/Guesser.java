package tourney;

/** The guesser of one series of Map that Set. */
public abstract class Guesser extends Series {
    /** Unwinds `solve` at the limit of 10n queries. */
    private static final class QueryLimitError extends Error {
        private static final long serialVersionUID = 1;
    }

    protected Guesser() { super("guesser"); }

    /** Play a round: `ask` as often as you like, and return the values of 1 to n. */
    protected abstract int[] solve(Previous previous);

    /** Returns the sorted set of the values of `arguments`. */
    protected final int[] ask(int... arguments) {
        reply("query", arguments);
        if (request.get("answer").isNull()) throw new QueryLimitError();
        return request.get("answer").asInts();
    }

    @Override
    protected final void answer() {
        try {
            reply("guess", solve(previous));
        } catch (QueryLimitError error) {
            System.out.println("round " + round + " ended after " + 10 * n + " queries");
        }
    }
}
