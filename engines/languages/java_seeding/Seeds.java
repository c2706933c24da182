package tourney_runtime;

/** Supplies the argument that the build adds to each `new Random()`. */
public final class Seeds {
    private static final java.util.SplittableRandom SOURCE = new java.util.SplittableRandom(
            Long.parseUnsignedLong(System.getenv().getOrDefault("TOURNEY_SEED", "0")));

    private Seeds() {}

    public static synchronized long nextSeed() {
        return SOURCE.nextLong();
    }
}
