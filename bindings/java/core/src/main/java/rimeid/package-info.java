/**
 * Unique, time-ordered IDs. {@link rimeid.Generator} issues those of 64 bits, and {@link rimeid.Ids} has UUIDv7s,
 * ULIDs and the text forms. Threads may share any object here but a builder. A null argument is a {@code
 * NullPointerException}, and any other failure a {@link rimeid.RimeidException}.
 *
 * <pre>{@code
 * Layout.of("discord").decode(175928847299117063L); // time, node, sequence, fields
 * ids.layout().range(firstOfMay, firstOfJune);      // id >= start AND id < end
 * Encoding.HEX.encode(61);                          // "000000000000003d"
 * Ids.toPrefixed(13587, "order");                   // "order_0000000000d8k"
 * Keys.fromEnv().mask(13587, "order");              // hides the time, the node and the order
 * }</pre>
 */
package rimeid;
