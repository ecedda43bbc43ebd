/**
 * Unique, time-ordered IDs. {@link rimeid.Generator} issues those of 64 bits, and {@link rimeid.Ids} has UUIDv7s,
 * ULIDs and the text forms. Threads may share any object here but a builder. A null argument is a {@code
 * NullPointerException}, and any other failure a {@link rimeid.RimeidException}.
 */
package rimeid;
