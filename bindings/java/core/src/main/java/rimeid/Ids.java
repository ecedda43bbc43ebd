package rimeid;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.UUID;

/** UUIDv7s and ULIDs, which need no node id, and IDs with a prefix. */
public final class Ids {
    private Ids() {}

    /** A new UUIDv7. Those of one class loader rise strictly. */
    public static UUID uuid7() {
        long[] halves = Native.uuid7();
        return new UUID(halves[0], halves[1]);
    }

    /** The time of a UUIDv7. */
    public static Instant uuid7Time(UUID uuid) {
        return Instant.ofEpochMilli(Native.uuid7Time(uuid.toString()));
    }

    /** The UUIDv7s whose time is from {@code from} up to {@code to}. */
    public static Range<UUID> uuid7Range(Instant from, Instant to) {
        String[] ids = Native.uuid7Range(Native.unixMs(from), Native.unixMs(to)).split(",");
        return new Range<>(UUID.fromString(ids[0]), UUID.fromString(ids[1]));
    }

    /** A new ULID. Those of one class loader rise strictly. */
    public static String ulid() {
        return Native.ulid();
    }

    /** The time of a ULID. */
    public static Instant ulidTime(String ulid) {
        return Instant.ofEpochMilli(Native.ulidTime(requireNonNull(ulid)));
    }

    /** The ULIDs whose time is from {@code from} up to {@code to}. */
    public static Range<String> ulidRange(Instant from, Instant to) {
        String[] ids = Native.ulidRange(Native.unixMs(from), Native.unixMs(to)).split(",");
        return new Range<>(ids[0], ids[1]);
    }

    /** Writes an ID after the name of its type, as in {@code order_0000000000d8k}. */
    public static String toPrefixed(long id, String prefix) {
        return Native.toPrefixed(id, requireNonNull(prefix));
    }

    /** Reads what {@link #toPrefixed} wrote with this prefix. */
    public static long fromPrefixed(String text, String prefix) {
        return Native.fromPrefixed(requireNonNull(text), requireNonNull(prefix));
    }

    /** Writes a UUID as a TypeID, as in {@code user_01fwhe4ydgfk1shh6w1g60eecf}. */
    public static String toTypeId(UUID uuid, String prefix) {
        return Native.toTypeId(uuid.toString(), requireNonNull(prefix));
    }

    /** Reads a TypeID with this prefix. */
    public static UUID fromTypeId(String text, String prefix) {
        return UUID.fromString(Native.fromTypeId(requireNonNull(text), requireNonNull(prefix)));
    }

    /**
     * Makes a process safe that was resumed from a snapshot: every lease is claimed afresh, and UUIDs and ULIDs get new
     * random bits. Call it from the platform's restore hook, before the first ID.
     */
    public static void afterRestore() {
        Native.afterRestore();
    }
}
