package group.nine;

import java.util.Arrays;
import skittles.sim.*;

/** Prints each call. It tracks its hand, so a missed or late call makes its moves illegal. */
public class Swapper extends Player {
    private int seat;
    private int[] hand;
    private Offer currentOffer, pickedOffer;

    @Override
    public void initialize(int seat, String className, int[] hand) {
        System.out.println("{\"call\": \"initialize\", \"name\": \"" + className + "\"}");
        this.seat = seat;
        this.hand = hand;
        if (hand.length == 1) throw new IllegalStateException("only one color");
    }

    public void eat(int[] eatenCounts) {
        logCall("eat", "\"hand\": " + Arrays.toString(hand));
        int color = chooseHeldColor();
        eatenCounts[color] = 1;
        hand[color]--;
    }

    public void happier(double gained) {
        logCall("happier", "\"gained\": " + gained);
    }

    public void offer(Offer offer) {
        logCall("offer", "\"by\": " + offer.getOfferedByIndex());
        if (offer == currentOffer) throw new AssertionError("last round's object");
        currentOffer = offer;
        int[] offered = new int[hand.length], desired = new int[hand.length];
        offered[chooseHeldColor()]++;
        desired[(int) (Math.random() * hand.length)]++;
        offer.setOffer(offered, desired);
        offer.setOffer(new int[hand.length], new int[hand.length]);
    }

    public Offer pickOffer(Offer[] bySeat) {
        logCall("pickOffer", "\"hand\": " + Arrays.toString(hand));
        if (bySeat[seat] != currentOffer) throw new AssertionError("another object");
        for (Offer offer : bySeat) {
            boolean payable = offer != currentOffer && offer.getOfferLive();
            for (int c = 0; c < hand.length; c++) payable &= offer.getDesire()[c] <= hand[c];
            if (payable) return pickedOffer = offer;
        }
        return null;
    }

    public void offerExecuted(Offer offer) {
        logCall("offerExecuted", "\"taker\": " + offer.getPickedByIndex());
        if (offer != currentOffer || offer.getOfferLive()) throw new AssertionError(offer);
        applyTrade(offer, -1);
    }

    public void updateOfferExe(Offer[] bySeat) {
        logCall("updateOfferExe", "\"seats\": " + bySeat.length);
        if (pickedOffer != null && pickedOffer.getPickedByIndex() == seat) applyTrade(pickedOffer, 1);
        pickedOffer = null;
    }

    public String getClassName() { return "Swapper"; }

    public int getPlayerIndex() { return seat; }

    private void applyTrade(Offer offer, int sign) {
        for (int c = 0; c < hand.length; c++) {
            hand[c] += sign * (offer.getOffer()[c] - offer.getDesire()[c]);
        }
    }

    private int chooseHeldColor() {
        int color = (int) (Math.random() * hand.length);
        while (hand[color] == 0) color = (color + 1) % hand.length;
        return color;
    }

    private void logCall(String call, String field) {
        System.out.println("{\"call\": \"" + call + "\", " + field + "}");
    }
}
