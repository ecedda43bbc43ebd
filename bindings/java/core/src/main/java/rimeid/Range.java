package rimeid;

/**
 * Bounds for {@code WHERE id >= start AND id < end}.
 *
 * @param <T> the type of the IDs
 * @param start the first ID
 * @param end the first ID beyond
 */
public record Range<T>(T start, T end) {}
