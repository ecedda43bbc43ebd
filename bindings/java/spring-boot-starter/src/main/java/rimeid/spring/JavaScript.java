package rimeid.spring;

/** Which longs go into JSON as numbers. The value decides, since nothing marks a foreign key as an ID. */
final class JavaScript {
    private static final long MAX_SAFE_INTEGER = (1L << 53) - 1;

    private JavaScript() {}

    static boolean isSafeInteger(long number) {
        return -MAX_SAFE_INTEGER <= number && number <= MAX_SAFE_INTEGER;
    }
}
