package mapthatset.sim;

import java.util.ArrayList;

/** The classroom API's guesser. */
public abstract class Guesser {
    public abstract void startNewMapping(int n);

    public abstract GuesserAction nextAction();

    /** Receives a query's sorted values or, after a guess, [0] if it was correct, else [-1]. */
    public abstract void setResult(ArrayList<Integer> result);

    public abstract String getID();
}
