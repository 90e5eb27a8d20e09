package io.ringstream.spring;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClusterStatus;
import io.ringstream.Credentials;
import io.ringstream.PublishException;
import io.ringstream.Retention;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.testkit.RedisServers;
import io.ringstream.testkit.SentinelGroup;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class PropertiesTest {
    private static final String PASSWORD = "hunter2";

    @RegisterExtension
    static final RedisServers servers = RedisServers.start(1, "--requirepass", PASSWORD);

    @RegisterExtension
    final TestApplications applications = new TestApplications(servers.get(0));

    static class EmptyConfiguration {}

    @Test
    void propertiesConfigureClientAndStreams() throws IOException {
        int port;
        try (var probeSocket = new ServerSocket(0)) {
            port = probeSocket.getLocalPort();
        }
        var context = applications.start(
                EmptyConfiguration.class,
                "ringstream.username=",
                "ringstream.password=" + PASSWORD,
                "ringstream.max-record-size=1KB",
                "ringstream.gossip.port=" + port,
                "ringstream.streams[Shop.events].format=plain",
                "ringstream.streams[Shop.events].retention.max-age=7");
        Ringstream client = context.getBean(Ringstream.class);

        var events = client.stream("Shop.events").describe();
        assertEquals(StreamOptions.defaults().withFormat(StreamOptions.Format.PLAIN), events.options());
        assertEquals(Retention.keepAll().withMaxAge(Duration.ofDays(7)), events.retention());
        assertEquals("127.0.0.1:" + port, client.gossipAddress());
        assertThrows(PublishException.class, () -> client.stream("orders").add(Map.of("a", new byte[1024])));
        assertFalse(context.getBean(RingstreamProperties.class).toString().contains(PASSWORD));
    }

    @Test
    void sentinelAddressesKeepTheirCommasAndSentinelsGetTheirOwnCredentials() {
        try (SentinelGroup group = SentinelGroup.builder()
                .masters(2)
                .sentinels(2)
                .password(PASSWORD)
                .sentinelPassword("other")
                .start()) {
            var context = applications.start(
                    EmptyConfiguration.class,
                    "ringstream.redis=" + String.join(", ", group.getUris()),
                    "ringstream.sentinel.username=default",
                    "ringstream.sentinel.password=other");

            assertEquals(
                    group.getMasters().stream()
                            .map(master -> master.getPrimary().address())
                            .toList(),
                    context.getBean(Ringstream.class).status().nodes().stream()
                            .map(ClusterStatus.Node::primary)
                            .toList());
            assertFalse(context.getBean(RingstreamProperties.class)
                    .sentinel()
                    .toString()
                    .contains("other"));
            context.close();
        }
    }

    static class CredentialsConfiguration {
        @Bean
        RingstreamCustomizer credentialsCustomizer() {
            return builder -> builder.credentials(() -> new Credentials(null, PASSWORD));
        }
    }

    @Test
    void customizerOverridesProperties() {
        var context = applications.start(CredentialsConfiguration.class, "ringstream.password=outdated");

        assertEquals(1, context.getBean(Ringstream.class).health().nodesUp());
    }

    @Test
    void disabledStarterCreatesNoClient() {
        var context = applications.start(EmptyConfiguration.class, "ringstream.enabled=false");

        assertEquals(Map.of(), context.getBeansOfType(Ringstream.class));
    }

    @Test
    void startupFailureReportsCauseWithoutPassword() {
        assertStartupFails("no Redis address", "ringstream.redis=");
        assertStartupFails("ringstream.sentinel.password is not", "ringstream.sentinel.username=app");
        assertStartupFails("rejected the user name or password", "ringstream.password=not-" + PASSWORD);
        assertStartupFails(
                "as %2C",
                "ringstream.redis=redis://app:1," + PASSWORD + "@"
                        + servers.get(0).address());
    }

    @Test
    void everyPropertyHasMetadataDescriptionAndDocumentation() throws IOException {
        JsonNode properties = new JsonMapper()
                .readTree(Path.of("target/classes/META-INF/spring-configuration-metadata.json"))
                .get("properties");
        String documentation = Files.readString(Path.of("../docs/spring.md"));

        assertTrue(properties.size() > 20);
        for (JsonNode property : properties) {
            String name = property.get("name").asString();
            assertTrue(property.has("description"), name);
            assertTrue(documentation.contains("`" + name.replaceFirst("^ringstream\\.", "")), name);
        }
    }

    private void assertStartupFails(String expectedMessage, String property) {
        String stackTrace = applications.startAndGetStackTrace(EmptyConfiguration.class, property);
        assertTrue(stackTrace.contains(expectedMessage), stackTrace);
        assertFalse(stackTrace.contains(PASSWORD), stackTrace);
    }
}
