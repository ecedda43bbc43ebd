package rimeid;

import java.time.Instant;
import java.util.Map;

/**
 * An ID taken apart.
 *
 * @param time the start of its tick
 * @param node the node id: every field but time and sequence
 * @param sequence the sequence number
 * @param fields the value of each of the layout's fields, from the high bit down
 */
public record Parts(Instant time, long node, long sequence, Map<String, Long> fields) {}
