package skittles.sim;

import java.util.Arrays;
import tourney.Json;
import tourney.Seat;

/** Calls a player in the same order as the classroom simulator. */
public final class Host extends Seat {
    private final String className;
    private Player player;
    private int players, colors;
    private double enjoyment;
    /** The round's offers by seat: the same objects until the round is over. */
    private Offer[] offers;

    private Host(String className) {
        super("friend");
        this.className = className;
    }

    public static void main(String[] args) {
        play(new Host(args[0]));
    }

    @Override
    protected void prepare() throws ReflectiveOperationException {
        Json params = request.get("params");
        players = params.get("players").asInt();
        colors = params.get("colors").asInt();
        player = (Player) create(className);
        double tasteMean = params.get("taste_mean").asDouble();
        player.initialize(players, tasteMean, id, className, request.get("hand").asInts());
    }

    /** A round's result arrives with the next `eat`, or with `end`. */
    @Override
    protected void track() {
        if (offers == null || !(is("eat") || is("end"))) return;
        if (is("end")) player.happier(request.get("enjoyment").asDouble() - enjoyment);
        for (Offer offer : offers) offer.live = offer.taker < 0;
        for (Json past : request.get("offers").items()) {
            Offer offer = updateOffer(past);
            recordTaker(offer, past.get("taken_by"));
            offer.live = offer.taker < 0 && !past.get("withdrawn").asBoolean();
        }
        player.updateOfferExe(offers);
    }

    @Override
    protected void answer() {
        if (is("eat")) replyToEat();
        else if (is("offer")) replyToOffer();
        else replyToAccept();
    }

    private void replyToEat() {
        offers = new Offer[players];
        for (int seat = 0; seat < players; seat++) offers[seat] = new Offer(seat, colors);
        int[] mouthful = new int[colors];
        player.eat(mouthful);
        int chosen = 0, colorCount = 0;
        for (int color = 0; color < colors; color++) {
            if (mouthful[color] == 0) continue;
            chosen = color;
            colorCount++;
        }
        if (colorCount == 1) reply("color", chosen, "count", mouthful[chosen]);
        else reply("not exactly one color", mouthful);
    }

    private void replyToOffer() {
        enjoyment = request.get("enjoyment").asDouble();
        player.happier(request.get("gained").asDouble());
        player.offer(offers[id]);
        int[] hand = request.get("hand").asInts();
        int[] give = Arrays.copyOf(offers[id].give, colors);
        int[] want = Arrays.copyOf(offers[id].want, colors);
        for (int color = 0; color < colors; color++) {
            boolean isLegal = 0 <= give[color] && give[color] <= hand[color] && 0 <= want[color];
            if (!isLegal) offers[id] = new Offer(id, colors); // the referee will reject it
        }
        reply("give", give, "want", want);
    }

    /** The referee lists only open offers, so the others appear empty and closed. */
    private void replyToAccept() {
        for (Offer offer : offers) offer.live = offer == offers[id];
        for (Json open : request.get("offers").items()) updateOffer(open).live = true;
        recordTaker(offers[id], request.get("taken_by"));
        Offer picked = player.pickOffer(offers);
        boolean declines = picked == null || Arrays.equals(picked.give, new int[colors]);
        reply("accept", declines ? null : picked.getOfferedByIndex());
    }

    private Offer updateOffer(Json fields) {
        Offer offer = offers[fields.get("by").asInt()];
        offer.give = fields.get("give").asInts();
        offer.want = fields.get("want").asInts();
        return offer;
    }

    private void recordTaker(Offer offer, Json taker) {
        if (taker.isNull() || offer.taker >= 0) return;
        offer.taker = taker.asInt();
        offer.live = false;
        if (offer == offers[id]) player.offerExecuted(offer);
    }
}
