package rimeid.hibernate;

import java.util.EnumSet;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.generator.BeforeExecutionGenerator;
import org.hibernate.generator.EventType;
import org.hibernate.generator.EventTypeSets;
import org.hibernate.id.IdentifierGenerationException;
import rimeid.Generator;

/** What Hibernate makes of {@link GeneratedId}. It asks the session for all it needs, as both 6 and 7 allow. */
public final class IdGenerator implements BeforeExecutionGenerator {
    private static final long serialVersionUID = 1;

    @Override
    public Object generate(SharedSessionContractImplementor session, Object entity, Object current, EventType event) {
        Object given = session.getFactory().getProperties().get(GeneratedId.GENERATOR);
        Generator ids = given == null ? Generator.getDefault() : (Generator) given;
        Class<?> type =
                session.getEntityPersister(null, entity).getIdentifierType().getReturnedClass();
        if (type == Long.class) {
            return ids.nextId();
        }
        if (type == String.class) {
            return ids.nextString();
        }
        throw new IdentifierGenerationException(
                "the @GeneratedId of " + entity.getClass().getName() + " must be a Long, a long or a String");
    }

    @Override
    public EnumSet<EventType> getEventTypes() {
        return EventTypeSets.INSERT_ONLY;
    }
}
