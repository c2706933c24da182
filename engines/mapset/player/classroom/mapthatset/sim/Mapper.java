package mapthatset.sim;

import java.util.ArrayList;

/** The classroom API's adversary. */
public abstract class Mapper {
    public abstract ArrayList<Integer> startNewMapping(int n);

    /** Receives a round's first queries (at most n, 32n arguments in total), then its guess. */
    public abstract void updateGuesserAction(GuesserAction action);

    public abstract String getID();
}
