package mapthatset.sim;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import tourney.Json;
import tourney.Seat;

/** Calls a guesser or a mapper in the same order as the classroom simulator. */
public final class Host {
    public static void main(String[] args) {
        Seat.play(new GuesserSeat(args[0]), new MapperSeat(args[0]));
    }

    private static ArrayList<Integer> toList(Json numbers) {
        ArrayList<Integer> list = new ArrayList<>(numbers.items().size());
        for (Json number : numbers.items()) list.add(number.asInt());
        return list;
    }

    private static final class GuesserSeat extends Seat {
        private final String className;
        private Guesser guesser;
        private GuesserAction lastAction;
        private int n;

        GuesserSeat(String className) {
            super("guesser");
            this.className = className;
        }

        @Override
        protected void prepare() throws ReflectiveOperationException {
            n = request.get("params").get("n").asInt();
            guesser = (Guesser) create(className);
        }

        @Override
        protected void track() {
            Json answer = request.get("answer"), previous = request.get("previous");
            if (!answer.isNull()) guesser.setResult(toList(answer));
            else if (!previous.isNull()) guesser.setResult(computeFinalResult(previous));
        }

        /** A round ends with a guess, or with the 10n-th query, which the referee never answers. */
        private ArrayList<Integer> computeFinalResult(Json previous) {
            int[] mapping = previous.get("mapping").asInts();
            if ("g".equals(lastAction.getType())) {
                boolean isCorrect = Arrays.equals(mapping, previous.get("guess").asInts());
                return new ArrayList<>(List.of(isCorrect ? 0 : -1));
            }
            TreeSet<Integer> values = new TreeSet<>();
            for (int argument : lastAction.getContent()) {
                if (1 <= argument && argument <= n) values.add(mapping[argument - 1]);
            }
            return new ArrayList<>(values);
        }

        @Override
        protected void answer() {
            if (request.get("answer").isNull()) guesser.startNewMapping(n);
            lastAction = guesser.nextAction();
            if (lastAction == null) throw new NullPointerException("nextAction() returned null");
            if ("q".equals(lastAction.getType())) reply("query", lastAction.getContent());
            else if ("g".equals(lastAction.getType())) reply("guess", lastAction.getContent());
            else reply("neither q nor g", lastAction.getType());
        }
    }

    private static final class MapperSeat extends Seat {
        private final String className;
        private Mapper mapper;
        private int n;

        MapperSeat(String className) {
            super("adversary");
            this.className = className;
        }

        @Override
        protected void prepare() throws ReflectiveOperationException {
            n = request.get("params").get("n").asInt();
            mapper = (Mapper) create(className);
        }

        @Override
        protected void track() {
            Json previous = request.get("previous");
            for (Json query : previous.get("queries").items()) {
                mapper.updateGuesserAction(new GuesserAction("q", toList(query)));
            }
            Json guess = previous.get("guess");
            if (!guess.isNull()) mapper.updateGuesserAction(new GuesserAction("g", toList(guess)));
        }

        @Override
        protected void answer() {
            reply("mapping", mapper.startNewMapping(n));
        }
    }
}
