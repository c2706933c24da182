package skittles.sim;

/** Empty. Exists only because classroom players import it. */
public class Game {}
