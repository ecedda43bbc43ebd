package rimeid.spring;

import java.lang.reflect.RecordComponent;
import java.util.Locale;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.bind.Name;
import org.springframework.util.ReflectionUtils;
import rimeid.Generator;

/**
 * The properties under {@code rimeid}. Each text is the command's option of that name.
 *
 * @param store where to lease a node id: a URL, or a directory
 * @param node the node id; without a store, no other machine may use it
 * @param namespace the name of the ID space in the store
 * @param layout a preset such as twitter, or a list of fields
 * @param epoch the start of tick 0
 * @param tick the length of a tick
 * @param window how far ahead a lease is renewed
 * @param grace how long IDs go on without the store
 * @param patience how long to wait for the store or for a free node id
 * @param rollback what to do when the clock steps back
 * @param maxSkew how far this clock may be from the store's
 * @param quarantine whether to wait out any holder that the store may have forgotten
 * @param within the node ids that may be leased, such as 512..1024
 * @param expect the fingerprint that the store must have
 * @param clock the name of a clock, such as anchored
 * @param waitBy the property {@code wait}: whether to sleep or spin until the next tick
 * @param spread whether to vary the first sequence number of a tick
 * @param above the highest ID that exists already, which new IDs must sort above
 * @param jsonStrings whether Jackson writes a long that JavaScript would round as a string
 */
@ConfigurationProperties(prefix = "rimeid", ignoreUnknownFields = false)
public record RimeidProperties(
        String store,
        String node,
        String namespace,
        String layout,
        String epoch,
        String tick,
        String window,
        String grace,
        String patience,
        String rollback,
        String maxSkew,
        String quarantine,
        String within,
        String expect,
        String clock,
        @Name("wait") String waitBy,
        String spread,
        long above,
        @DefaultValue("true") boolean jsonStrings) {

    /** A builder with these settings, and the {@code RIMEID_*} variables for the rest. */
    public Generator.Builder builder() {
        Generator.Builder builder = Generator.builder().fromEnv().above(above);
        for (RecordComponent setting : getClass().getRecordComponents()) {
            if (ReflectionUtils.invokeMethod(setting.getAccessor(), this) instanceof String text) {
                // A record cannot have a component named wait.
                String name = setting.getName().replace("waitBy", "wait");
                builder.set(name.replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT), text);
            }
        }
        return builder;
    }

    /** It shows no value, since the store's may hold a password. */
    @Override
    public String toString() {
        return "RimeidProperties";
    }
}
