package io.ringstream.cli.cluster;

import static io.ringstream.cli.ClusterTestBase.assertFails;
import static io.ringstream.cli.ClusterTestBase.assertSucceeds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.ringstream.cli.CommandResult;
import io.ringstream.testkit.CertificateAuthority;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.RedisServers;
import io.ringstream.testkit.TlsServer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ClusterOptionsTest {
    @RegisterExtension
    final RedisServers servers = RedisServers.start(0);

    @Test
    void unreachableServerIsReportedAndPreventsClusterCreation() {
        RedisServer live = servers.add();
        RedisServer dead = servers.add();
        dead.kill();
        assertFails(1, dead.address(), CommandResult.execute("status", "--redis", dead.uri()));
        assertFails(1, dead.address(), createStream("--redis", live.uri() + " , " + dead.uri()));
        assertEquals("0", live.call("DBSIZE"));
    }

    @Test
    void invalidOptionsAreUsageErrorsWithPasswordRedacted() {
        Map<List<String>, String> expectedErrors = Map.of(
                List.of(), "--redis or RINGSTREAM_REDIS",
                List.of("--redis", " , "), "Redis address",
                List.of("--redis", "http://:hunter2@localhost"), "redis://",
                List.of("--redis", "redis://:hunter2@localhost:99999"), "[user:password@]host:port",
                List.of("--rediss", "app:hunter2@localhost:1"), "--rediss",
                List.of("--redis", "localhost:1", "--preset", "redis://:hunter2@localhost"), "--preset",
                List.of("--redis", "localhost:1", "--gossip", "7946"), "HOST:PORT",
                List.of("--redis", "localhost:1", "--cluster", "a b"), "cluster's name",
                List.of("--seeds", "localhost:1"), "RINGSTREAM_GOSSIP_KEY",
                List.of("--redis", "localhost:1", "--tls-key", "k.pem"), "requires --tls-cert");
        expectedErrors.forEach((options, expectedError) -> {
            CommandResult result = createStream(options.toArray(String[]::new));
            assertFails(2, expectedError, result);
            assertFalse(result.err().contains("hunter2"), result.err());
        });
    }

    @Test
    void credentialsComeFromUriOrEnvironmentAndAreNotPrinted() {
        RedisServer server = servers.add(RedisServer.builder().password("p@ss w#rd"));

        CommandResult wrongPassword = createStream("--redis", "redis://:hunter2@" + server.address());
        assertFails(1, "password", wrongPassword);
        assertFalse(wrongPassword.err().contains("hunter2"));
        assertFails(1, server.address(), createStream("--redis", server.address()));

        assertSucceeds(createStream("--redis", server.uri()));
        var environment = Map.of("RINGSTREAM_REDIS", server.address(), "RINGSTREAM_REDIS_PASSWORD", "p@ss w#rd\r\n");
        assertSucceeds(CommandResult.executeWithEnvironment(environment, new byte[0], "streams", "describe", "orders"));
    }

    @Test
    void unsuitableServersAreRejectedWithCause() {
        RedisServer primary = servers.add();
        RedisServer replica = servers.add("--replicaof", "127.0.0.1", "" + primary.port());
        assertFails(1, "replica", createStream("--redis", replica.uri()));
        assertFails(
                1,
                "maxmemory-policy",
                createStream(
                        "--redis",
                        servers.add("--maxmemory", "64mb", "--maxmemory-policy", "allkeys-lru")
                                .uri()));
        RedisServer clustered = servers.add("--cluster-enabled", "yes");
        assertFails(1, "Redis Cluster", createStream("--redis", clustered.uri()));

        assertSucceeds(createStream("--redis", primary.uri()));
        assertFails(
                1, "Redis Cluster", CommandResult.execute("nodes", "add", clustered.uri(), "--redis", primary.uri()));
    }

    @Test
    void clustersWithDifferentNamesShareAServer() {
        RedisServer server = servers.add();
        assertSucceeds(createStream("--node-list", server.uri(), "--cluster", "one", "--preset", "WAN"));
        assertFails(
                1, "no cluster 'two'", CommandResult.execute("status", "--redis", server.uri(), "--cluster", "two"));
        assertSucceeds(createStream("--redis", server.uri(), "--cluster", "two", "--partitions", "2"));
    }

    @Test
    void pemFilesConfigureMutualTls(@TempDir Path directory) {
        CertificateAuthority authority = CertificateAuthority.create(directory);
        CertificateAuthority.Issued client = authority.issue("DNS:client");
        try (TlsServer server = TlsServer.start(authority.issue("DNS:localhost"), authority)) {
            String ca = "--tls-ca=" + authority.certificate();
            assertFails(1, "TLS handshake", createStream("--redis", server.uri()));
            assertFails(1, "certificate", createStream("--redis", server.uri(), ca));
            assertFails(
                    2,
                    "missing.pem",
                    createStream("--redis", server.uri(), "--tls-ca=" + directory.resolve("missing.pem")));
            assertSucceeds(createStream(
                    "--redis", server.uri(), ca, "--tls-cert=" + client.certificate(), "--tls-key=" + client.key()));
        }
    }

    private static CommandResult createStream(String... options) {
        return CommandResult.execute(Stream.concat(Stream.of("streams", "create", "orders"), Stream.of(options))
                .toArray(String[]::new));
    }
}
