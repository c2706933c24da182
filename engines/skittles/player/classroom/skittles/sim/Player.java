package skittles.sim;

/** The classroom API's player. Each form of `initialize` falls back on the next older one. */
public abstract class Player {
    public void initialize(int players, double tasteMean, int seat, String className, int[] hand) {
        initialize(players, seat, className, hand);
    }

    public void initialize(int players, int seat, String className, int[] hand) {
        initialize(seat, className, hand);
    }

    public void initialize(int seat, String className, int[] hand) {}

    public abstract void eat(int[] mouthful);

    public abstract void happier(double gained);

    public abstract void offer(Offer own);

    public abstract Offer pickOffer(Offer[] bySeat);

    public abstract void offerExecuted(Offer own);

    public abstract void updateOfferExe(Offer[] bySeat);

    /** Never called. */
    public void syncInHand(int[] hand) {}

    public abstract String getClassName();

    public abstract int getPlayerIndex();
}
