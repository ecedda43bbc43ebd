package rimeid;

import static java.util.Objects.requireNonNull;

import java.lang.ref.Reference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Issues 64-bit IDs that rise strictly. Threads may share it, and {@link #close} may race with their calls.
 *
 * <pre>{@code
 * try (var ids = Generator.open("store=postgres://app@db/orders")) {
 *     long id = ids.nextId();
 * }
 * }</pre>
 */
public final class Generator implements AutoCloseable {
    private static final Object OPENING = new Object();
    private static volatile Generator standard;

    /** The handle's, and one load nearer. */
    private final long address;

    private final Handle handle;
    private final Layout layout;
    private final Runnable stopLogging;

    private Generator(long address) {
        Runnable stopLogging = Native.hasStore(address) ? Events.watch() : () -> {};
        this.address = address;
        this.stopLogging = stopLogging;
        layout = new Layout(Native.layoutOf(address));
        handle = new Handle(address, generator -> {
            Native.freeGenerator(generator);
            stopLogging.run();
        });
    }

    /**
     * Opens a generator with settings such as {@code "store=redis://cache layout=twitter"}, which are split and quoted
     * as in a shell. It takes none from the environment. With a store, it waits for its lease. For a value that comes
     * from elsewhere, use {@link #builder}, which needs no quoting.
     */
    public static Generator open(String settings) {
        return builder().open(requireNonNull(settings));
    }

    /** Opens a generator with the {@code RIMEID_*} variables. */
    public static Generator fromEnv() {
        return builder().fromEnv().open();
    }

    /** Starts a list of settings. */
    public static Builder builder() {
        return new Builder();
    }

    /** The generator for code that is handed none. Unless one was set, the first call opens it from the environment. */
    public static Generator getDefault() {
        Generator known = standard;
        if (known != null) {
            return known;
        }
        synchronized (OPENING) {
            if (standard == null) {
                standard = fromEnv();
            }
            return standard;
        }
    }

    /** Makes {@code generator} the default one. Null forgets it. */
    public static void setDefault(Generator generator) {
        synchronized (OPENING) {
            standard = generator;
        }
    }

    /**
     * Issues an ID, and allocates nothing. It blocks for a bounded time if the tick is full, the clock has stepped back
     * a little, or a renewal is late. An interrupt does not end that wait.
     *
     * <p>In a 64-bit layout an ID can be a negative {@code long}. Every text form is unsigned.
     */
    public long nextId() {
        try {
            return Native.nextId(address);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** {@link #nextId} in decimal digits, for JSON. */
    public String nextString() {
        return Long.toUnsignedString(nextId());
    }

    /** Issues an ID, or throws where {@link #nextId} would wait. This is the call for an event loop. */
    public long tryNextId() {
        try {
            return Native.tryNextId(address);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Issues {@code count} IDs, waiting as {@link #nextId} does for each tick. */
    public long[] take(int count) {
        if (count < 0) {
            throw new RimeidException.InvalidValue("a batch has 0 IDs or more", "value", null);
        }
        long[] ids = new long[count];
        handle.run(generator -> Native.fill(generator, ids));
        return ids;
    }

    /** The layout of its IDs. */
    public Layout layout() {
        return layout;
    }

    /** Takes apart an ID of this generator's layout. */
    public Parts decode(long id) {
        return layout.decode(id);
    }

    /** Whether it can go on issuing IDs. It does no I/O. */
    public Health health() {
        return handle.get(Native::health);
    }

    /**
     * Makes later calls fail and gives the lease back, as the JVM's exit does too. It may be called again.
     *
     * @throws RimeidException.Store if the store could not be told; the lease then runs out by itself
     */
    @Override
    public void close() {
        try {
            handle.run(Native::close);
        } finally {
            stopLogging.run();
        }
    }

    /** A generator's settings, which are the command's options. A later one takes the place of an earlier. */
    public static final class Builder {
        private final List<String> pairs = new ArrayList<>();
        private boolean fromEnv;
        private ManualClock clock;
        private long above;

        private Builder() {}

        /** Takes each setting that is not given here from its {@code RIMEID_*} variable. */
        public Builder fromEnv() {
            fromEnv = true;
            return this;
        }

        /** Any setting by its name, such as {@code set("max-skew", "2s")}. */
        public Builder set(String name, String text) {
            pairs.addAll(List.of(name, text));
            return this;
        }

        /** A setting that is a length, such as {@code grace}. */
        public Builder set(String name, Duration length) {
            return set(name, length.getSeconds() + "s " + length.getNano() + "ns");
        }

        /** Where to lease a node id: a URL, or a directory. */
        public Builder store(String store) {
            return set("store", store);
        }

        /** The node id. Without a store, no other machine may use it. */
        public Builder node(long node) {
            return set("node", Long.toString(node));
        }

        /** A preset or a list of fields, as for {@link Layout#of}. */
        public Builder layout(String layout) {
            return set("layout", layout);
        }

        /** A clock for tests. */
        public Builder clock(ManualClock clock) {
            this.clock = requireNonNull(clock);
            return this;
        }

        /** Has {@link #open} fail unless new IDs will sort above {@code highest}, the highest that exists already. */
        public Builder above(long highest) {
            above = highest;
            return this;
        }

        /** Opens the generator. With a store, it waits for its lease. */
        public Generator open() {
            return open("");
        }

        private Generator open(String list) {
            Handle manual = clock == null ? null : clock.handle;
            try {
                String[] texts = pairs.toArray(String[]::new);
                return new Generator(Native.open(fromEnv, texts, list, manual == null ? 0 : manual.address, above));
            } finally {
                Reference.reachabilityFence(manual);
            }
        }
    }
}
