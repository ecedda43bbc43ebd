package rimeid;

import java.util.List;

/** Prints an ID from each of two generators, on the store in the environment, and closes nothing. */
final class OnAStore {
    /** A generator that is collected gives its lease back, and here the exit must do that. */
    private static final List<Generator> BOTH = List.of(Generator.fromEnv(), Generator.fromEnv());

    private OnAStore() {}

    public static void main(String[] args) {
        BOTH.forEach(ids -> System.out.println(ids.nextString()));
    }
}
