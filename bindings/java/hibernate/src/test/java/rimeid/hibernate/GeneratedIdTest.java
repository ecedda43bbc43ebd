package rimeid.hibernate;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.List;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.Configuration;
import org.hibernate.id.IdentifierGenerationException;
import org.junit.jupiter.api.Test;
import rimeid.Generator;

class GeneratedIdTest {
    @Entity(name = "Boxed")
    static class Boxed {
        @Id
        @GeneratedId
        Long id;
    }

    @Entity(name = "Plain")
    static class Plain {
        @Id
        @GeneratedId
        long id;
    }

    @Entity(name = "Digits")
    static class Digits {
        @Id
        @GeneratedId
        String id;
    }

    @Entity(name = "Narrow")
    static class Narrow {
        @Id
        @GeneratedId
        Integer id;
    }

    private static Configuration configuration() {
        var configuration = new Configuration()
                .setProperty("hibernate.connection.url", "jdbc:h2:mem:test")
                .setProperty("hibernate.hbm2ddl.auto", "create-drop")
                .setProperty("hibernate.jdbc.batch_size", "50");
        List.of(Boxed.class, Plain.class, Digits.class, Narrow.class).forEach(configuration::addAnnotatedClass);
        return configuration;
    }

    @Test
    void everyWayToInsertGivesARowItsOwnId() {
        Generator.setDefault(Generator.open("node=7"));
        try (SessionFactory factory = configuration().buildSessionFactory()) {
            for (int n = 0; n < 100; n++) {
                factory.inTransaction(session -> {
                    session.persist(new Boxed());
                    session.merge(session.merge(new Boxed()));
                });
                factory.inStatelessTransaction(session -> session.insert(new Boxed()));
            }
            List<Long> ids = factory.fromSession(session ->
                    session.createQuery("select id from Boxed", Long.class).list());
            assertEquals(300, ids.size());
            ids.forEach(id -> assertEquals(7, Generator.getDefault().decode(id).node()));
        }
    }

    @Test
    void theSettingNamesTheGeneratorAndNoIdIsCutShort() {
        var ids = Generator.open("node=8");
        var configuration = configuration();
        configuration.getProperties().put(GeneratedId.GENERATOR, ids);
        try (SessionFactory factory = configuration.buildSessionFactory()) {
            var plain = new Plain();
            var digits = new Digits();
            factory.inTransaction(session -> List.of(plain, digits).forEach(session::persist));
            assertEquals(8, ids.decode(plain.id).node());
            assertTrue(Long.parseLong(digits.id) > plain.id);
            assertThrows(
                    IdentifierGenerationException.class,
                    () -> factory.inTransaction(session -> session.persist(new Narrow())));
        }
    }
}
