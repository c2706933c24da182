package skittles.sim;

import java.util.Arrays;

/** One seat's offer in one round. All zeros is no offer. */
public class Offer {
    private final int maker;
    private boolean isSet;
    int[] give, want;
    int taker = -1;
    boolean live = true;

    public Offer(int seat, int colors) {
        maker = seat;
        give = new int[colors];
        want = new int[colors];
    }

    /** Only the first call has an effect. Unequal sums leave the offer empty. */
    public void setOffer(int[] give, int[] want) {
        if (isSet) return;
        isSet = true;
        int balance = 0;
        for (int color = 0; color < this.give.length; color++) balance += give[color] - want[color];
        if (balance == 0) {
            this.give = give;
            this.want = want;
        } else {
            System.out.println("setOffer was ignored, because its two sides have unequal sums");
        }
    }

    public int[] getOffer() { return give; }
    public int[] getDesire() { return want; }
    public int getOfferedByIndex() { return maker; }
    public boolean getOfferLive() { return live; }
    public int getPickedByIndex() { return taker; }

    @Override
    public String toString() {
        return "seat " + maker + " gives " + Arrays.toString(give) + " for " + Arrays.toString(want)
                + (taker < 0 ? "" : ", taken by seat " + taker);
    }
}
