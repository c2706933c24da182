package tourney;

/** The state common to both roles of Map that Set. */
abstract class Series extends Seat {
    /** Arguments and values run from 1 to n. `round` counts from 0 up to `rounds`. */
    protected int n, rounds, round;
    /** The previous round: null in the first round, and the last round in `end()`. */
    protected Previous previous;

    Series(String role) { super(role); }

    @Override
    protected final void prepare() {
        n = request.get("params").get("n").asInt();
        rounds = request.get("params").get("rounds").asInt();
    }

    @Override
    protected final void track() {
        round = request.get("round").asInt(rounds);
        if (round > 0) previous = new Previous(request.get("previous"));
    }
}
