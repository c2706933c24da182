package tourney;

import java.util.ArrayList;
import java.util.List;

/** A guest in Wedding Gossip. A chair is a number: 10 * table + position. */
public abstract class Guest extends Seat {
    public enum Side {
        LEFT("left"), RIGHT("right");

        private final String wireName;

        Side(String wireName) { this.wireName = wireName; }
    }

    /** The return type of `talk`, `listen` and `move`. */
    public static final class Action {
        private final Object[] fields;

        private Action(Object... fields) { this.fields = fields; }
    }

    /** The action of a guest at your table. */
    public static final class Seen {
        public final int guest;
        public final boolean talked;
        public final Side side;

        private Seen(Json row) {
            guest = row.get(0).asInt();
            talked = row.get(1).asString().equals("talk");
            side = row.get(2).asString().equals("left") ? Side.LEFT : Side.RIGHT;
        }
    }

    /** The number of turns, and the zero-based index of the current one. */
    protected int turns, turn;
    /** Your items, in the order learned. */
    protected final List<Integer> known = new ArrayList<>();
    /** The guest on each chair, or -1, and the chair of each guest. */
    protected final int[] chairs = new int[100], chairOf = new int[90];
    /** Last turn: the item that you learned and who told it, or -1. */
    protected int heard, heardFrom;
    /** Last turn: the listeners to whom your item was new, and those who knew it. */
    protected int[] nods, shakes;
    /** Last turn: who talked or listened at your table. Empty if you chose to move. */
    protected final List<Seen> table = new ArrayList<>();

    protected Guest() { super("guest"); }

    /** Return `talk(...)`, `listen(...)` or `move(...)`. */
    protected abstract Action turn();

    /** Tell an item that you know to the three chairs on that side. */
    protected static Action talk(Side side, int item) {
        return new Action("talk", side.wireName, "gossip", item);
    }

    protected static Action listen(Side side) {
        return new Action("listen", side.wireName);
    }

    /** Take the first of these chairs that is free when the move resolves. */
    protected static Action move(List<Integer> preferences) {
        List<int[]> pairs = new ArrayList<>();
        for (int chair : preferences) pairs.add(new int[] {chair / 10, chair % 10});
        return new Action("move", pairs);
    }

    protected List<Integer> freeChairs() {
        List<Integer> free = new ArrayList<>();
        for (int chair = 0; chair < chairs.length; chair++) if (chairs[chair] < 0) free.add(chair);
        return free;
    }

    @Override
    protected final void prepare() {
        turns = request.get("params").get("turns").asInt();
        known.add(request.get("gossip").asInt());
        for (int chair = 0; chair < chairs.length; chair++) {
            chairs[chair] = request.get("chairs").get(chair).asInt(-1);
            if (chairs[chair] >= 0) chairOf[chairs[chair]] = chair;
        }
    }

    @Override
    protected final void track() {
        turn = request.get("turn").asInt(turns);
        int[] heardFields = request.get("heard").asInts();
        heard = heardFields.length > 0 ? heardFields[0] : -1;
        heardFrom = heardFields.length > 0 ? heardFields[1] : -1;
        if (heard > 0) known.add(heard);
        nods = request.get("nods").asInts();
        shakes = request.get("shakes").asInts();
        table.clear();
        for (Json row : request.get("table").items()) table.add(new Seen(row));
        for (Json row : request.get("moved").items()) {
            int guest = row.get(0).asInt();
            chairs[chairOf[guest]] = -1;
            chairOf[guest] = 10 * row.get(1).asInt() + row.get(2).asInt();
            chairs[chairOf[guest]] = guest;
        }
    }

    @Override
    protected final void answer() {
        reply(turn().fields);
    }
}
