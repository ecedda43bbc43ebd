package rimeid;

import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** Fetches the library's events for the logger {@code rimeid}. The threads that keep a lease never enter the JVM. */
final class Events {
    private static final long POLL_NANOS = 250_000_000;

    private static int leases;
    /** It runs only while there is a lease, so that a class loader can be collected. */
    private static volatile Thread thread;

    private Events() {}

    /** Logs events until the result is run, which may happen more than once. */
    static synchronized Runnable watch() {
        if (thread == null) {
            Thread fresh = new Thread(null, Events::poll, "rimeid-log", 0, false);
            fresh.setDaemon(true);
            thread = fresh;
            fresh.start();
        }
        leases++;
        AtomicBoolean isOver = new AtomicBoolean();
        return () -> {
            if (!isOver.getAndSet(true)) {
                unwatch();
                flush();
            }
        };
    }

    private static synchronized void unwatch() {
        if (--leases == 0) {
            LockSupport.unpark(thread);
            thread = null;
        }
    }

    private static void poll() {
        while (thread == Thread.currentThread()) {
            flush();
            // An interrupt would end every later pause at once.
            Thread.interrupted();
            LockSupport.parkNanos(POLL_NANOS);
        }
    }

    private static void flush() {
        for (String event; (event = Native.takeEvent()) != null; ) {
            String[] parts = event.split(" ", 2);
            Level level =
                    switch (parts[0]) {
                        case "error" -> Level.ERROR;
                        case "warn" -> Level.WARNING;
                        default -> Level.INFO;
                    };
            try {
                System.getLogger("rimeid").log(level, parts[1]);
            } catch (RuntimeException broken) {
                System.err.println("rimeid: " + parts[1] + " (the logger failed: " + broken + ")");
            }
        }
    }
}
