package rimeid;

import static java.util.Objects.requireNonNull;

import java.util.Locale;

/** A way to write an ID. All but {@link #DECIMAL} have a fixed width, and sort as the IDs do. */
public enum Encoding {
    /** Digits, without a sign. */
    DECIMAL,
    /** 16 hex digits. */
    HEX,
    /** 13 characters of Crockford's alphabet. */
    BASE32,
    /** 11 digits and letters. */
    BASE62;

    /** Writes an ID. */
    public String encode(long id) {
        return Native.toText(id, name().toLowerCase(Locale.ROOT));
    }

    /** Reads what {@link #encode} wrote. */
    public long decode(String text) {
        return Native.fromText(requireNonNull(text), name().toLowerCase(Locale.ROOT));
    }
}
