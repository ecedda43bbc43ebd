package rimeid.hibernate;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.IdGeneratorType;

/**
 * Gives an entity an ID when it is persisted: {@code @Id @GeneratedId Long id}. A {@code String} gets the digits. The
 * ID comes from {@link rimeid.Generator#getDefault}, unless the setting {@link #GENERATOR} names another generator.
 */
@IdGeneratorType(IdGenerator.class)
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD})
public @interface GeneratedId {
    /** The Hibernate setting whose value is the {@link rimeid.Generator} to use, in place of the default one. */
    String GENERATOR = "rimeid.generator";
}
