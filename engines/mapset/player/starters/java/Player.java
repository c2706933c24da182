import tourney.Adversary;
import tourney.Guesser;
import tourney.Previous;
import tourney.Seat;

/** Both roles. To play only one, write a line such as `roles: guesser` in submission.yaml. */
public class Player {
    static class MyGuesser extends Guesser {
        @Override
        protected int[] solve(Previous previous) {
            int[] values = new int[n];
            for (int argument = 1; argument <= n; argument++) {
                values[argument - 1] = ask(argument)[0]; // the sorted set of the queried values
            }
            return values;
        }
    }

    static class MyAdversary extends Adversary {
        @Override
        protected int[] mapping(Previous previous) {
            int[] values = new int[n];
            for (int i = 0; i < n; i++) values[i] = 1 + random.nextInt(n);
            return values;
        }
    }

    public static void main(String[] args) {
        Seat.play(new MyGuesser(), new MyAdversary());
    }
}
