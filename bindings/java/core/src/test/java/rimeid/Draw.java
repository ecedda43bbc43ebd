package rimeid;

/** Prints IDs from the generator in the environment until one fails, for bindings/common/tests/one_node.rs. */
final class Draw {
    private Draw() {}

    public static void main(String[] args) {
        Generator ids = Generator.fromEnv();
        while (true) {
            System.out.println(ids.nextString());
        }
    }
}
