package tourney;

/** The adversary of one series of Map that Set. */
public abstract class Adversary extends Series {
    protected Adversary() { super("adversary"); }

    /** Return the values of the arguments 1 to n for the next round. */
    protected abstract int[] mapping(Previous previous);

    @Override
    protected final void answer() {
        reply("mapping", mapping(previous));
    }
}
