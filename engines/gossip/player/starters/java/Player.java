import java.util.Collections;
import java.util.List;
import tourney.Guest;

/** One guest. tourney/Guest.java documents the available state. */
public class Player extends Guest {
    @Override
    protected Action turn() {
        if (shakes.length > 0 && nods.length == 0) { // the neighbors knew it already
            List<Integer> free = freeChairs();
            Collections.shuffle(free, random);
            return move(free);
        }
        Side side = random.nextBoolean() ? Side.LEFT : Side.RIGHT;
        if (random.nextBoolean()) return talk(side, known.get(random.nextInt(known.size())));
        return listen(side);
    }

    public static void main(String[] args) {
        play(new Player());
    }
}
