package io.ringstream.spring;

import io.ringstream.ClientHealth;
import io.ringstream.Ringstream;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * The health indicator, with one configuration each for Boot 3 and Boot 4, whose health types are in different
 * packages. Boot ignores unknown statuses when it aggregates, so DEGRADED is reported without affecting overall health
 * or readiness.
 */
final class HealthIndicators {
    private static final String BEAN_NAME = "ringstreamHealthIndicator";
    private static final String ENABLED_EXPRESSION =
            "${management.health.ringstream.enabled:${management.health.defaults.enabled:true}}";

    private HealthIndicators() {}

    private static Map<String, Object> toDetails(ClientHealth health) {
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("nodes", health.nodes());
        details.put("nodesUp", health.nodesUp());
        details.put("agents", health.agents());
        details.put("epoch", health.epoch());
        details.put("problems", health.problems());
        return details;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    @ConditionalOnExpression(ENABLED_EXPRESSION)
    static final class Boot4 {
        @Bean(BEAN_NAME)
        @ConditionalOnMissingBean(name = BEAN_NAME)
        HealthIndicator createHealthIndicator(Ringstream client) {
            return () -> {
                ClientHealth health = client.health();
                return Health.status(health.state().name())
                        .withDetails(toDetails(health))
                        .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(org.springframework.boot.actuate.health.HealthIndicator.class)
    @ConditionalOnExpression(ENABLED_EXPRESSION)
    static final class Boot3 {
        @Bean(BEAN_NAME)
        @ConditionalOnMissingBean(name = BEAN_NAME)
        org.springframework.boot.actuate.health.HealthIndicator createHealthIndicator(Ringstream client) {
            return () -> {
                ClientHealth health = client.health();
                return org.springframework.boot.actuate.health.Health.status(
                                health.state().name())
                        .withDetails(toDetails(health))
                        .build();
            };
        }
    }
}
