package io.ringstream.it.security;

import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ringstream.Pem;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.CertificateAuthority;
import io.ringstream.testkit.CertificateAuthority.Issued;
import io.ringstream.testkit.TlsServer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsTest extends ClusterTest {
    private static final String[] NO_CLIENT_CERTIFICATE = {"--tls-auth-clients", "no"};

    private static CertificateAuthority trustedAuthority;
    private static CertificateAuthority untrustedAuthority;
    private static Issued serverIdentity;
    private static Issued clientIdentity;

    private final List<TlsServer> servers = new ArrayList<>();

    @BeforeAll
    static void createCertificates(@TempDir Path directory) {
        trustedAuthority = CertificateAuthority.create(directory);
        untrustedAuthority = CertificateAuthority.create(directory);
        serverIdentity = trustedAuthority.issue("DNS:localhost");
        clientIdentity = trustedAuthority.issue("DNS:client");
    }

    @AfterEach
    void stopServers() {
        servers.forEach(TlsServer::close);
    }

    @Test
    void mutualTlsClusterSurvivesNodeRestart() {
        try (Ringstream client = createMutualTlsBuilder(clientIdentity)
                .redis(
                        startServer(serverIdentity).uri(),
                        startServer(serverIdentity).uri(),
                        startServer(serverIdentity).uri())
                .connect()) {
            workload.consume(client, GROUP);
            workload.publishFrom(client).awaitProgress();
            servers.get(0).server().restartEmpty();
            workload.awaitProgress();
            awaitFullReplication(client, 3);

            workload.assertAllStoredAndDelivered();
        }
    }

    @Test
    void tlsSettingsApplyToAddressWithoutScheme() {
        TlsServer server = startServer(trustedAuthority.issue("IP:127.0.0.1"), NO_CLIENT_CERTIFICATE);

        try (Ringstream client =
                createTlsBuilder().redis("127.0.0.1:" + server.port()).connect()) {
            assertEquals(1, client.stream(STREAM).add("key", Map.of("a", "b")).offset());
        }
    }

    @Test
    void defaultTrustStoreRejectsPrivateAuthority() {
        String uri = startServer(serverIdentity, NO_CLIENT_CERTIFICATE).uri();

        assertFails(Reason.DENIED, () -> Ringstream.connect(uri), "TLS", "not trusted");
    }

    @Test
    void certificateFromUntrustedAuthorityIsRejected() {
        String uri = startServer(untrustedAuthority.issue("DNS:localhost"), NO_CLIENT_CERTIFICATE)
                .uri();

        assertFails(Reason.DENIED, createTlsBuilder().redis(uri)::connect, "TLS", "not trusted");
    }

    @Test
    void certificateForAnotherHostIsRejected() {
        String uri = startServer(trustedAuthority.issue("DNS:elsewhere.example"), NO_CLIENT_CERTIFICATE)
                .uri();

        assertFails(Reason.DENIED, createTlsBuilder().redis(uri)::connect, "TLS", "matching localhost");
    }

    @Test
    void dnsCertificateIsRejectedForIpAddress() {
        String uri = "rediss://127.0.0.1:"
                + startServer(serverIdentity, NO_CLIENT_CERTIFICATE).port();

        assertFails(Reason.DENIED, createTlsBuilder().redis(uri)::connect, "TLS", "127.0.0.1");
    }

    @Test
    void missingOrUntrustedClientCertificateIsReported() {
        String uri = startServer(serverIdentity).uri();

        // The reason depends on whether the server's TLS alert or its TCP reset arrives first.
        for (var builder :
                List.of(createTlsBuilder(), createMutualTlsBuilder(untrustedAuthority.issue("DNS:client")))) {
            assertContains(
                    assertThrows(RingstreamException.class, builder.redis(uri)::connect), "TLS", "client certificate");
        }
    }

    @Test
    void plaintextConnectionToTlsPortSuggestsRediss() {
        String uri = "redis://localhost:" + startServer(serverIdentity).port();

        assertFails(Reason.UNREACHABLE, () -> Ringstream.connect(uri), "rediss://");
        assertFails(Reason.UNREACHABLE, () -> Ringstream.connect(uri.replace("//", "//:password@")), "rediss://");
    }

    @Test
    void tlsConnectionToPlaintextPortIsReported() {
        String uri = "rediss://" + cluster.addServer().address();

        assertFails(Reason.UNREACHABLE, createTlsBuilder().redis(uri)::connect, "TLS");
    }

    private TlsServer startServer(Issued identity, String... options) {
        TlsServer server = TlsServer.start(identity, trustedAuthority, options);
        servers.add(server);
        return server;
    }

    private static Ringstream.Builder createTlsBuilder() {
        return Ringstream.builder().tls(Pem.trust(trustedAuthority.certificate()), null);
    }

    private static Ringstream.Builder createMutualTlsBuilder(Issued identity) {
        return Ringstream.builder()
                .tls(Pem.trust(trustedAuthority.certificate()), Pem.identity(identity.certificate(), identity.key()));
    }
}
