package io.ringstream.spring.application;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.StringValue;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.TypedStream;
import io.ringstream.spring.RingstreamCodecs;
import io.ringstream.spring.application.Shop.Bill;
import io.ringstream.spring.application.Shop.Order;
import io.ringstream.testkit.CertificateAuthority;
import io.ringstream.testkit.CertificateAuthority.Issued;
import io.ringstream.testkit.TlsServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Runs an application on three TLS nodes, with the library versions that Spring Boot manages. */
class ShopTest {
    private static final HttpClient http = HttpClient.newHttpClient();

    @TempDir
    static Path directory;

    private static List<TlsServer> servers;
    private static ConfigurableApplicationContext context;

    @BeforeAll
    static void startApplication() throws Exception {
        var authority = CertificateAuthority.create(directory);
        Issued localhost = authority.issue("DNS:localhost");
        servers = Stream.generate(() -> TlsServer.start(localhost, authority, "--requirepass", "secret"))
                .limit(3)
                .toList();
        Path identity = writeIdentityFile(authority.issue("DNS:shop"));
        context = new SpringApplicationBuilder(Shop.class)
                .properties(
                        "ringstream.redis="
                                + String.join(
                                        ", ",
                                        servers.stream().map(TlsServer::uri).toList()),
                        "ringstream.password=secret",
                        "ringstream.ssl.bundle=redis",
                        "ringstream.metrics.interval=200ms",
                        "ringstream.streams.orders.partitions=8",
                        "ringstream.streams.shipments.partitions=1",
                        "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + authority.certificate(),
                        "spring.ssl.bundle.pem.redis.keystore.certificate=file:" + identity,
                        "spring.ssl.bundle.pem.redis.keystore.private-key=file:" + identity,
                        "spring.ssl.bundle.pem.redis.reload-on-update=true",
                        "spring.ssl.bundle.watch.file.quiet-period=100ms",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "management.endpoints.web.exposure.include=health,metrics",
                        "management.endpoint.health.show-details=always",
                        "management.endpoint.health.probes.enabled=true",
                        "management.endpoint.health.group.readiness.include=readinessState,ringstream",
                        "management.health.diskspace.enabled=false",
                        "management.health.ssl.enabled=false")
                .run();
    }

    @AfterAll
    static void stopApplication() {
        if (context != null) {
            context.getBean(Shipping.class).slowCallRelease.countDown();
            context.close();
        }
        servers.forEach(TlsServer::close);
    }

    @Test
    void listenerRunsInRequestTraceAndUpdatesMetrics() throws Exception {
        assertBilled("tea");

        fetchBody("/actuator/metrics/ringstream.publish?tag=stream:orders&tag=outcome:stored");
        await().untilAsserted(
                        () -> assertContains(fetchBody("/actuator/metrics/ringstream.lag.records"), "\"value\":0.0"));
    }

    @Test
    void failingAndSlowListenerCallsDoNotBlockPartition() {
        Shipping shipping = context.getBean(Shipping.class);
        RecordStream shipments = context.getBean(Ringstream.class).stream("shipments");
        TypedStream<StringValue> items =
                shipments.as(context.getBean(RingstreamCodecs.class).of(StringValue.class));
        List<String> names = Stream.concat(
                        Stream.of(Shipping.SLOW_ITEM, Shipping.FAILING_ITEM),
                        IntStream.range(0, 20).mapToObj(index -> "item-" + index))
                .toList();

        names.forEach(name -> items.add(name, StringValue.of(name)));

        // A lag of 1 is a commit that lists the slow record as unfinished, below its position.
        await().untilAsserted(() -> {
            assertEquals(names.size() - 1, shipping.shippedItems.size());
            assertEquals(1, shipments.group("shipping").describe().lag());
        });
        shipping.slowCallRelease.countDown();
        await().untilAsserted(() ->
                assertEquals(0, shipments.group("shipping").describe().lag()));
        assertEquals(Set.copyOf(names), shipping.shippedItems);
        assertTrue(shipping.failingItemAttempts.get() > Shipping.FAILURE_COUNT);
    }

    @Test
    void largeRecordsAreStagedWithManagedLettuceVersion() {
        awaitFullReplication();
        RecordStream scans = context.getBean(Ringstream.class).stream(
                "scans", StreamOptions.defaults().withPartitions(1));
        servers.forEach(server -> server.server().call("CONFIG", "RESETSTAT"));

        for (int i = 1; i <= 50; i++) {
            assertEquals(i, scans.add("key", Map.of("scan", new byte[20_000])).offset());
        }

        assertEquals(50, scans.range().count());
        assertTrue(servers.stream()
                .map(server -> server.server().call("INFO", "commandstats"))
                .anyMatch(commandStats -> commandStats.contains("cmdstat_renamenx")));
        scans.delete();
    }

    @Test
    void nodeFailureReportsDegradedAndKeepsReadiness() throws Exception {
        awaitFullReplication();

        servers.get(0).server().kill();
        await().untilAsserted(
                        () -> assertContains(fetchBody("/actuator/health/ringstream"), "\"status\":\"DEGRADED\""));

        assertContains(
                fetchBody("/actuator/health/ringstream"),
                "localhost:" + servers.get(0).port());
        assertTrue(fetchBody("/actuator/health/readiness").matches("\\{\"status\":\"UP\".*|.*\"status\":\"UP\"}"));
        fetchBody("/actuator/health");
        assertBilled("rice");
        servers.get(0).server().restart();
        awaitFullReplication();
    }

    @Test
    void renewedClientCertificateIsUsedWithoutRestart() throws Exception {
        var newAuthority = CertificateAuthority.create(directory);
        Issued renewed = newAuthority.issue("DNS:shop");
        TlsServer server = servers.get(1);
        String originalAuthority =
                server.server().callForList("CONFIG", "GET", "tls-ca-cert-file").get(1);
        Path identity = directory.resolve("mounted/identity.pem");
        awaitFullReplication();

        // The other tests need the original authority and certificate, so both are restored afterwards.
        String originalIdentity = Files.readString(identity);
        writeIdentityFile(renewed);
        trustOnly(newAuthority.certificate().toString());
        assertBilled("milk");
        Files.writeString(identity, originalIdentity);
        trustOnly(originalAuthority);
        awaitFullReplication();
    }

    private static void trustOnly(String authority) {
        for (TlsServer server : servers) {
            server.server().call("CONFIG", "SET", "tls-ca-cert-file", authority);
            server.server().call("CLIENT", "KILL", "TYPE", "normal");
        }
    }

    private static Path writeIdentityFile(Issued identity) throws Exception {
        return Files.writeString(
                Files.createDirectories(directory.resolve("mounted")).resolve("identity.pem"),
                Files.readString(identity.certificate()) + Files.readString(identity.key()));
    }

    private static void assertBilled(String item) throws Exception {
        var expected = new Bill(new Order(item, Shop.DAY), fetchBody("/buy/" + item), Set.of("value"));
        await().untilAsserted(
                        () -> assertContains(context.getBean(Shop.class).bills.toString(), expected.toString()));
    }

    private static void awaitFullReplication() {
        await().ignoreExceptions().untilAsserted(() -> {
            assertContains(fetchBody("/actuator/health/ringstream"), "\"status\":\"UP\"");
            assertEquals(0, context.getBean(Ringstream.class).status().underReplicated());
        });
    }

    /** Sends a GET request, asserts status 200, and returns the body. */
    private static String fetchBody(String path) throws Exception {
        var uri = URI.create("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path);
        HttpResponse<String> response =
                http.send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
        assertEquals(200, response.statusCode(), response::body);
        return response.body();
    }

    private static void assertContains(String text, String expectedPart) {
        assertTrue(text.contains(expectedPart), text);
    }

    private static ConditionFactory await() {
        return Awaitility.await().atMost(Duration.ofSeconds(60));
    }
}
