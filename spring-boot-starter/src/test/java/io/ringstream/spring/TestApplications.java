package io.ringstream.spring;

import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ringstream.testkit.RedisServer;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Starts and closes the Spring applications of one test. They share a uniquely named cluster on the given server. */
final class TestApplications implements AfterEachCallback {
    @ImportAutoConfiguration({PropertyPlaceholderAutoConfiguration.class, RingstreamAutoConfiguration.class})
    static class BaseConfiguration {}

    private final RedisServer server;
    private final String clusterName = UUID.randomUUID().toString();
    private final List<ConfigurableApplicationContext> contexts = new ArrayList<>();

    TestApplications(RedisServer server) {
        this.server = server;
    }

    static ConditionFactory await() {
        return Awaitility.await().pollInterval(Duration.ofMillis(20)).atMost(Duration.ofSeconds(60));
    }

    ConfigurableApplicationContext start(Class<?> configurationClass, String... properties) {
        ConfigurableApplicationContext context = new SpringApplicationBuilder(
                        configurationClass, BaseConfiguration.class)
                .bannerMode(Banner.Mode.OFF)
                .properties("ringstream.redis=" + server.address(), "ringstream.cluster=" + clusterName)
                .properties("ringstream.streams.orders.partitions=4")
                .properties(properties)
                .run();
        contexts.add(context);
        return context;
    }

    /** Asserts that the application fails to start, and returns the stack trace. */
    String startAndGetStackTrace(Class<?> configurationClass, String... properties) {
        var trace = new StringWriter();
        assertThrows(RuntimeException.class, () -> start(configurationClass, properties))
                .printStackTrace(new PrintWriter(trace));
        return trace.toString();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        contexts.forEach(ConfigurableApplicationContext::close);
    }
}
