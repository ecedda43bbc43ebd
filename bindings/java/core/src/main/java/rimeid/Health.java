package rimeid;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Whether a generator can go on issuing IDs.
 *
 * @param ready the answer for a readiness probe
 * @param problem what is wrong, even if IDs are still being issued
 * @param mayHaveRepeated whether the store has shown, at any time, that IDs may have repeated
 * @param node the node id, which can change with a lease on any free one
 * @param leaseLeft how long IDs go on without the store
 * @param fingerprint that of the namespace in the store, for the setting {@code expect}
 */
public record Health(
        boolean ready,
        Optional<RimeidException> problem,
        boolean mayHaveRepeated,
        OptionalLong node,
        Optional<Duration> leaseLeft,
        Optional<String> fingerprint) {}
