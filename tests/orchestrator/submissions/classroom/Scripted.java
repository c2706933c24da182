package scripted;

import java.util.ArrayList;
import java.util.List;
import mapthatset.sim.Guesser;
import mapthatset.sim.GuesserAction;
import mapthatset.sim.Mapper;

/** Prints each call. It guesses right, then wrong, and then only asks. */
public class Scripted extends Guesser {
    private final List<String> script = new ArrayList<>(List.of("q:2,1,2", "g:2,1", "g:1,1"));

    public void startNewMapping(int n) { System.out.println("start " + n); }

    public GuesserAction nextAction() {
        return new GuesserAction(script.isEmpty() ? "q:1" : script.remove(0));
    }

    public void setResult(ArrayList<Integer> result) { System.out.println("result " + result); }

    public String getID() { return "scripted"; }
}

class Swap extends Mapper {
    public ArrayList<Integer> startNewMapping(int n) {
        System.out.println("start " + n);
        return new ArrayList<>(List.of(2, 1));
    }

    public void updateGuesserAction(GuesserAction action) {
        System.out.println(action.getType() + " " + action.getContent());
    }

    public String getID() { return "swap"; }
}
