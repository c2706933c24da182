package mapthatset.sim;

import java.util.ArrayList;

/** A query, of type "q", or a guess, of type "g". */
public class GuesserAction {
    private final String type;
    private final ArrayList<Integer> content;
    private boolean valid = true;

    public GuesserAction(String type, ArrayList<Integer> content) {
        this.type = type;
        this.content = content;
    }

    /** Parses text such as "q:1,2". */
    public GuesserAction(String text) {
        this(text.split(":", 2)[0], new ArrayList<>());
        valid = type.equals("q") || type.equals("g");
        try {
            for (String number : text.substring(text.indexOf(':') + 1).split(",")) {
                content.add(Integer.valueOf(number.trim()));
            }
        } catch (NumberFormatException error) {
            valid = false;
        }
    }

    public String getType() { return type; }
    public ArrayList<Integer> getContent() { return content; }
    public boolean getMappingValid() { return valid; }
}
