package rimeid;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** The shape of a 64-bit ID. */
public final class Layout {
    private final Handle handle;
    private final String[] names;
    private final String text;

    Layout(long address) {
        handle = new Handle(address, Native::freeLayout);
        names = handle.get(Native::fieldNames).split(",");
        text = handle.get(Native::layoutText);
    }

    /** A preset such as {@code default} or {@code twitter}, or fields such as {@code time:41,node:10,sequence:12}. */
    public static Layout of(String layout) {
        return new Layout(Native.newLayout(false, new String[] {"layout", requireNonNull(layout)}));
    }

    /** The layout that {@code RIMEID_LAYOUT}, {@code RIMEID_EPOCH} and {@code RIMEID_TICK} give. */
    public static Layout fromEnv() {
        return new Layout(Native.newLayout(true, new String[0]));
    }

    /** Takes an ID apart. */
    public Parts decode(long id) {
        long[] parts = handle.get(layout -> Native.decode(layout, id));
        Map<String, Long> fields = new LinkedHashMap<>();
        for (int index = 0; index < names.length; index++) {
            fields.put(names[index], parts[3 + index]);
        }
        return new Parts(Instant.ofEpochMilli(parts[0]), parts[1], parts[2], Collections.unmodifiableMap(fields));
    }

    /** The IDs whose time is from {@code from} up to {@code to}. A bound beyond a {@code BIGINT} is its highest. */
    public Range<Long> range(Instant from, Instant to) {
        long[] ids = handle.get(layout -> Native.range(layout, Native.unixMs(from), Native.unixMs(to)));
        return new Range<>(ids[0] < 0 ? Long.MAX_VALUE : ids[0], ids[1] < 0 ? Long.MAX_VALUE : ids[1]);
    }

    /** The text that {@link #of} and the command take. */
    @Override
    public String toString() {
        return text;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Layout layout && text.equals(layout.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }
}
