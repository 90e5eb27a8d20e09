package io.ringstream.spring;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Ringstream;
import io.ringstream.testkit.CertificateAuthority;
import io.ringstream.testkit.TlsServer;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;

/** The server accepts one protocol and one cipher suite, both of which the JVM offers by default. */
class SslBundleTest {
    private static CertificateAuthority authority;
    private static TlsServer server;

    @RegisterExtension
    final TestApplications applications = new TestApplications(server.server());

    @BeforeAll
    static void startServer(@TempDir Path directory) {
        authority = CertificateAuthority.create(directory);
        server = TlsServer.start(
                authority.issue("DNS:localhost"),
                authority,
                "--tls-auth-clients no --tls-protocols TLSv1.3 --tls-ciphersuites TLS_AES_128_GCM_SHA256".split(" "));
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    @Test
    void matchingProtocolAndCipherConnect() {
        Ringstream client = applications
                .start(
                        SslAutoConfiguration.class,
                        createProperties("options.enabled-protocols=TLSv1.3", "options.ciphers=TLS_AES_128_GCM_SHA256"))
                .getBean(Ringstream.class);

        assertEquals(1, client.stream("orders").add("key", Map.of("a", "b")).offset());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"options.enabled-protocols=TLSv1.2", "protocol=TLSv1.2", "options.ciphers=TLS_AES_256_GCM_SHA384"
            })
    void excludedProtocolOrCipherFailsTheHandshake(String bundleProperty) {
        String trace = applications.startAndGetStackTrace(SslAutoConfiguration.class, createProperties(bundleProperty));

        assertTrue(trace.contains("failed the TLS handshake"), trace);
    }

    @Test
    void unknownCipherFailsStartupWithCipherName() {
        String trace = applications.startAndGetStackTrace(
                SslAutoConfiguration.class, createProperties("options.ciphers=AES256-SHA"));

        assertTrue(trace.contains("does not support the TLS cipher suite 'AES256-SHA'"), trace);
    }

    private static String[] createProperties(String... bundleProperties) {
        return Stream.concat(
                        Stream.of("ringstream.redis=" + server.uri(), "ringstream.ssl.bundle=redis"),
                        Stream.concat(
                                        Stream.of("truststore.certificate=file:" + authority.certificate()),
                                        Stream.of(bundleProperties))
                                .map(property -> "spring.ssl.bundle.pem.redis." + property))
                .toArray(String[]::new);
    }
}
