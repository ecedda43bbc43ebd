package rimeid.spring;

import java.util.LinkedHashMap;
import java.util.Map;
import rimeid.Health;

/** What the health indicator shows beside its status. */
final class HealthDetails {
    private HealthDetails() {}

    static Map<String, Object> of(Health health) {
        Map<String, Object> details = new LinkedHashMap<>();
        health.node().ifPresent(node -> details.put("node", node));
        health.leaseLeft().ifPresent(left -> details.put("leaseLeftMs", left.toMillis()));
        health.fingerprint().ifPresent(fingerprint -> details.put("fingerprint", fingerprint));
        health.problem().ifPresent(problem -> details.put("problem", problem.getMessage()));
        details.put("mayHaveRepeated", health.mayHaveRepeated());
        return details;
    }
}
