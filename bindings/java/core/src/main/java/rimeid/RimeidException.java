package rimeid;

import java.time.Duration;
import java.util.Optional;

/** Any failure of rimeid's, with the library's message. */
@SuppressWarnings("serial")
public class RimeidException extends RuntimeException {
    private final String name;
    private final Duration retryAfter;

    RimeidException(String message, String name, Duration retryAfter) {
        super(message);
        this.name = name;
        this.retryAfter = retryAfter;
    }

    /** A label for a metric or a log, such as {@code clock_behind}. */
    public String name() {
        return name;
    }

    /** How long until another try can succeed, where time alone will mend it. */
    public Optional<Duration> retryAfter() {
        return Optional.ofNullable(retryAfter);
    }

    /** A setting, a layout or a key is wrong. */
    public static final class Setting extends RimeidException {
        Setting(String message, String name, Duration retryAfter) {
            super(message, name, retryAfter);
        }
    }

    /** A number, a text or a time is not an ID's. */
    public static final class InvalidValue extends RimeidException {
        InvalidValue(String message, String name, Duration retryAfter) {
            super(message, name, retryAfter);
        }
    }

    /** The tick is used up, and this call does not wait for the next. */
    public static final class WouldWait extends RimeidException {
        WouldWait(String message, String name, Duration retryAfter) {
            super(message, name, retryAfter);
        }
    }

    /** The clock has gone back, or is far from the store's, or is outside the layout's years. */
    public static final class Clock extends RimeidException {
        Clock(String message, String name, Duration retryAfter) {
            super(message, name, retryAfter);
        }
    }

    /** The lease has run out. IDs resume once it is renewed. */
    public static final class Lease extends RimeidException {
        Lease(String message, String name, Duration retryAfter) {
            super(message, name, retryAfter);
        }
    }

    /** Another process has the lease on the node id, or none is free. */
    public static final class NodeUnavailable extends RimeidException {
        NodeUnavailable(String message, String name, Duration retryAfter) {
            super(message, name, retryAfter);
        }
    }

    /** The store failed, or cannot be trusted. */
    public static class Store extends RimeidException {
        Store(String message, String name, Duration retryAfter) {
            super(message, name, retryAfter);
        }
    }

    /** The store has another fingerprint than the one expected, or has moved. */
    public static final class WrongStore extends Store {
        WrongStore(String message, String name, Duration retryAfter) {
            super(message, name, retryAfter);
        }
    }

    /** The generator is closed. */
    public static final class Closed extends RimeidException {
        Closed(String message, String name, Duration retryAfter) {
            super(message, name, retryAfter);
        }
    }
}
