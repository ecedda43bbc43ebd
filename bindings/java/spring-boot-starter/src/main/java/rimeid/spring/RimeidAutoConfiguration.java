package rimeid.spring;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import rimeid.Generator;
import rimeid.mybatisplus.IdGenerator;

/** Opens a {@link Generator}, and hands it to whichever of Hibernate, MyBatis-Plus and Actuator is there. */
@AutoConfiguration(beforeName = "com.baomidou.mybatisplus.autoconfigure.IdentifierGeneratorAutoConfiguration")
@EnableConfigurationProperties(RimeidProperties.class)
@Import({Boot3.class, Boot4.class, Jackson2.class, Jackson3.class})
public class RimeidAutoConfiguration {
    /** Spring closes it after the beans that use it. */
    @Bean
    @ConditionalOnMissingBean
    Generator rimeidGenerator(RimeidProperties properties) {
        return properties.builder().open();
    }

    @Bean
    InitializingBean rimeidDefault(Generator ids) {
        return () -> Generator.setDefault(ids);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(IdentifierGenerator.class)
    static class MyBatisPlus {
        @Bean
        @ConditionalOnMissingBean
        IdentifierGenerator rimeidIdentifierGenerator(Generator ids) {
            return new IdGenerator(ids);
        }
    }
}
