package io.ringstream.spring;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.ringstream.Ringstream;
import io.ringstream.Telemetry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;

/**
 * Configures the client, its codecs and its listeners. An application's own {@link Ringstream} bean replaces the
 * client.
 */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "ringstream.enabled", matchIfMissing = true)
@EnableConfigurationProperties(RingstreamProperties.class)
@Import({
    HealthIndicators.Boot4.class,
    HealthIndicators.Boot3.class,
    JsonCodecs.Jackson3.class,
    JsonCodecs.Jackson2.class
})
public final class RingstreamAutoConfiguration {
    /**
     * Spring closes the client after the web server has drained, and after it has destroyed the beans that depend on
     * it.
     */
    @Bean
    @ConditionalOnMissingBean
    Ringstream ringstream(
            RingstreamProperties properties,
            ObjectProvider<SslBundles> bundles,
            ObjectProvider<RingstreamCustomizer> customizers) {
        return ClientFactory.connect(
                properties, bundles::getObject, customizers.orderedStream().toList());
    }

    @Bean
    RingstreamCodecs ringstreamCodecs(
            ConfigurableListableBeanFactory beanFactory, ObjectProvider<JsonCodecs> jsonCodecFactories) {
        return new RingstreamCodecs(beanFactory, jsonCodecFactories);
    }

    @Bean
    RingstreamListeners ringstreamListeners(
            Ringstream client,
            RingstreamCodecs codecs,
            RingstreamProperties properties,
            ConfigurableListableBeanFactory beanFactory) {
        return new RingstreamListeners(client, codecs, properties.listener(), beanFactory);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    @ConditionalOnBooleanProperty(name = "ringstream.metrics.enabled", matchIfMissing = true)
    static final class Metrics {
        @Bean
        @Order(0)
        RingstreamCustomizer ringstreamMetrics(ObjectProvider<MeterRegistry> meters, RingstreamProperties properties) {
            return builder -> meters.ifUnique(registry -> builder.telemetry(
                    Telemetry.metrics(registry, properties.metrics().interval())));
        }
    }

    /** Requires a tracer: without one, an observation per record adds overhead and only duplicates the metrics. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.tracing.Tracer")
    @ConditionalOnBooleanProperty(name = "ringstream.tracing.enabled", matchIfMissing = true)
    static final class Tracing {
        @Bean
        @Order(0)
        RingstreamCustomizer ringstreamTracing(ObjectProvider<ObservationRegistry> observations) {
            return builder -> observations.ifUnique(registry -> builder.telemetry(Telemetry.tracing(registry)));
        }
    }
}
