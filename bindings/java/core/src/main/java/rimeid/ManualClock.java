package rimeid;

import java.time.Duration;
import java.time.Instant;

/**
 * A clock for tests, which moves only when told to or when a call would wait. A generator on it shares nothing with
 * others of its node id, and so gives the same IDs in every run. It needs no store. In a Spring test, make that
 * generator a bean.
 *
 * <pre>{@code
 * var clock = new ManualClock(Instant.parse("2026-05-01T00:00:00Z"));
 * var ids = Generator.builder().node(1).clock(clock).open();
 * }</pre>
 */
public final class ManualClock {
    final Handle handle;

    /** A clock that stands at {@code time}. */
    public ManualClock(Instant time) {
        handle = new Handle(Native.newClock(Native.unixMs(time)), Native::freeClock);
    }

    /** The time it shows. */
    public Instant now() {
        return Instant.ofEpochMilli(handle.get(Native::clockNow));
    }

    /** Sets it to {@code time}, forward or back. */
    public void set(Instant time) {
        handle.run(clock -> Native.setClock(clock, Native.unixMs(time)));
    }

    /** Moves it by a length, which may be negative. */
    public synchronized void advance(Duration by) {
        set(now().plus(by));
    }
}
