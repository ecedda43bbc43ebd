package rimeid;

import static java.util.Objects.requireNonNull;

/** The keys that mask IDs. The first masks, and all are read. */
public final class Keys {
    private final Handle handle;

    /** Up to 16 keys of 32 hex digits, with commas between. */
    public Keys(String keys) {
        handle = new Handle(Native.newKeys(requireNonNull(keys)), Native::freeKeys);
    }

    /** The keys in {@code RIMEID_KEY}. */
    public static Keys fromEnv() {
        String keys = System.getenv("RIMEID_KEY");
        if (keys == null) {
            throw new RimeidException.Setting("RIMEID_KEY: it is not set", "setting", null);
        }
        return new Keys(keys);
    }

    /** Writes an ID as a text that shows nothing of its time, node or order. The prefix may be empty. */
    public String mask(long id, String prefix) {
        return handle.get(keys -> Native.mask(keys, id, requireNonNull(prefix)));
    }

    /** Reads what any of the keys has masked with this prefix. */
    public long unmask(String text, String prefix) {
        return handle.get(keys -> Native.unmask(keys, requireNonNull(text), requireNonNull(prefix)));
    }
}
