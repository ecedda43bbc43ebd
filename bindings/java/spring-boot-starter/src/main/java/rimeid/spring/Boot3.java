package rimeid.spring;

import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.orm.jpa.HibernatePropertiesCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import rimeid.Generator;
import rimeid.hibernate.GeneratedId;

/** The beans whose types Spring Boot 3 has in packages of its own. {@link Boot4} differs only in imports. */
@Configuration(proxyBeanMethods = false)
class Boot3 {
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    static class Actuator {
        @Bean
        @ConditionalOnMissingBean(name = "rimeidHealthIndicator")
        HealthIndicator rimeidHealthIndicator(Generator ids) {
            return () -> {
                var health = ids.health();
                return (health.ready() ? Health.up() : Health.down())
                        .withDetails(HealthDetails.of(health))
                        .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(value = HibernatePropertiesCustomizer.class, name = "org.hibernate.SessionFactory")
    static class Hibernate {
        @Bean
        HibernatePropertiesCustomizer rimeidHibernateProperties(Generator ids) {
            return properties -> properties.putIfAbsent(GeneratedId.GENERATOR, ids);
        }
    }
}
