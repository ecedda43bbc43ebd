package rimeid;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;

/** The methods of the crate in {@code native/}. An address must be that of a {@link Handle} that stays reachable. */
final class Native {
    static {
        Library.load();
        listen();
    }

    private Native() {}

    static native long open(boolean fromEnv, String[] pairs, String list, long clock, long above);

    static native long nextId(long generator);

    static native long tryNextId(long generator);

    static native void fill(long generator, long[] ids);

    static native long layoutOf(long generator);

    static native boolean hasStore(long generator);

    static native Health health(long generator);

    static native void close(long generator);

    static native void freeGenerator(long generator);

    static native long newLayout(boolean fromEnv, String[] pairs);

    static native String layoutText(long layout);

    static native String fieldNames(long layout);

    static native long[] decode(long layout, long id);

    static native long[] range(long layout, long start, long end);

    static native void freeLayout(long layout);

    static native long[] uuid7();

    static native long uuid7Time(String uuid);

    static native String uuid7Range(long start, long end);

    static native String ulid();

    static native long ulidTime(String ulid);

    static native String ulidRange(long start, long end);

    static native String toText(long id, String encoding);

    static native long fromText(String text, String encoding);

    static native String toPrefixed(long id, String prefix);

    static native long fromPrefixed(String text, String prefix);

    static native String toTypeId(String uuid, String prefix);

    static native String fromTypeId(String text, String prefix);

    static native long newKeys(String keys);

    static native String mask(long keys, long id, String prefix);

    static native long unmask(long keys, String text, String prefix);

    static native void freeKeys(long keys);

    static native long newClock(long unixMs);

    static native long clockNow(long clock);

    static native void setClock(long clock, long unixMs);

    static native void freeClock(long clock);

    static native void listen();

    static native String takeEvent();

    static native void afterRestore();

    /** A time as the methods take it. One beyond a long, such as {@code Instant.MAX}, is the nearest. */
    static long unixMs(Instant time) {
        try {
            return time.toEpochMilli();
        } catch (ArithmeticException beyond) {
            return time.getEpochSecond() < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
        }
    }

    /** Called from Rust. A number is -1 where there is none. */
    private static RimeidException newException(String kind, String name, String message, long retryNanos) {
        Duration retry = retryNanos < 0 ? null : Duration.ofNanos(retryNanos);
        return switch (kind) {
            case "Setting" -> new RimeidException.Setting(message, name, retry);
            case "Value" -> new RimeidException.InvalidValue(message, name, retry);
            case "WouldWait" -> new RimeidException.WouldWait(message, name, retry);
            case "Clock" -> new RimeidException.Clock(message, name, retry);
            case "Lease" -> new RimeidException.Lease(message, name, retry);
            case "NodeUnavailable" -> new RimeidException.NodeUnavailable(message, name, retry);
            case "Store" -> new RimeidException.Store(message, name, retry);
            case "WrongStore" -> new RimeidException.WrongStore(message, name, retry);
            case "Closed" -> new RimeidException.Closed(message, name, retry);
            default -> new RimeidException(message, name, retry);
        };
    }

    /** Called from Rust. A number is -1 where there is none. */
    private static Health newHealth(
            boolean ready, RimeidException problem, boolean repeated, long node, long leftMs, String fingerprint) {
        return new Health(
                ready,
                Optional.ofNullable(problem),
                repeated,
                node < 0 ? OptionalLong.empty() : OptionalLong.of(node),
                leftMs < 0 ? Optional.empty() : Optional.of(Duration.ofMillis(leftMs)),
                Optional.ofNullable(fingerprint));
    }
}
